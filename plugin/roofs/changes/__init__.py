"""Compares roofs with a reference, and reviews what is new, gone or changed."""
