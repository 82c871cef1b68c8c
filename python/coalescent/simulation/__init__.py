"""Simulated samples, and the statistics that they share with observed ones."""
