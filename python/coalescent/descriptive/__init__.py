"""What can be said of a sample before any model is fitted."""
