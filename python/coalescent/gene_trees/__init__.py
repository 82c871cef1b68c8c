"""The infinite-sites view of a sample: its gene tree, and the sites that break it."""
