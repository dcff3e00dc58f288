"""Certificates: proofs of a lower bound that can be checked without trusting the search.

The files here write one. `checker/` defines the format and judges it, and uses none of them.
"""
