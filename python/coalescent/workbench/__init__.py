"""Tools for studying methods: the recursion, mean functions and races."""
