"""The back ends, and the portfolio that chooses among them. They see a problem, and no table or criterion."""
