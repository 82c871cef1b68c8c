"""How old the sample's ancestors and mutations are, and what its genealogies look like."""
