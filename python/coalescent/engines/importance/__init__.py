"""Importance sampling: how long to draw, where to draw afresh, and when to trust the result."""
