"""Clause files: DIMACS CNF and WCNF, SHD's edge list, and PACE's hitting-set format."""
