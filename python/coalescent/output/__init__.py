"""Pictures, pages and tables of results."""
