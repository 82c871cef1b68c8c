"""What all results share: distributions, timed trees, text and JSON."""
