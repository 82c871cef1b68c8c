"""Files to samples and back, with a module for each format."""
