"""Oracles: given a set of attributes, they find the requirements that it breaks without listing every pair of rows."""
