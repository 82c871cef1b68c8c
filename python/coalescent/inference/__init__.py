"""One module for each question that is put to the data, with its result."""
