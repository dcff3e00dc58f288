"""All that solvers see of a problem: numbered attributes, their costs, and requirements with the oracle behind them."""
