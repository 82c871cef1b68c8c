"""Posteriors, model choice and checks, from a reference table."""
