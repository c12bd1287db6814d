"""Reads and writes the user's files: rasters, vectors and photos."""
