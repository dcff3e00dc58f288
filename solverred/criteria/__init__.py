"""Criteria: what a subset of the attributes must preserve. Each file has one definition, its options and their flags.

The command's help reads these files, and must load no heavy library. So each imports its oracle only when it is bound.
"""
