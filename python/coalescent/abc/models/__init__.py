"""How data arise, and the priors of the parameters."""
