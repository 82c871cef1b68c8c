"""Reference tables: simulating, storing and reading them."""
