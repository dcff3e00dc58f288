"""Decision rules: the local reducts of each row, the fewest rules that cover a table, and classifying by rules."""
