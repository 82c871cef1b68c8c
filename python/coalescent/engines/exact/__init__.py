"""The likelihood without Monte Carlo error."""
