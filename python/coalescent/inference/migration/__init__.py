"""Sizes, migration and split times of several populations."""
