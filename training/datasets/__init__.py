"""Training examples, from data set indexes."""
