"""Every cell as it was read, and the rows and columns that are analysed."""
