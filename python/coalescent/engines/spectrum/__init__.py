"""The composite likelihood of the frequency spectrum, which needs neither one genealogy nor phase."""
