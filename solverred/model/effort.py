"""Effort: work counted in steps of about a nanosecond.

Budgets and every choice between methods follow from effort, never from time. So the same input gives the same answer on
any machine, under any load. The estimates need be right only within a factor of two or three.
"""

CALL = 2e4
"""A small step in Python: a few NumPy calls, or one call of a kernel with its preparation."""
MILLISECOND = 1e6
SECOND = 1e9
