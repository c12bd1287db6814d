"""Reads georeferenced rasters as 8-bit RGB on a grid of true ground metres."""
