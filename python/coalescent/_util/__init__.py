"""Small helpers that know nothing of genetics."""
