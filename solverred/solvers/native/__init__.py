"""The native back end: numba kernels over bitsets, and the sharing out of their subtrees."""
