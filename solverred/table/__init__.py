"""The decision table in memory: its typed columns, their roles, and discretisation."""
