"""The ways to compute a likelihood or to draw genealogies, and the choice among them."""
