"""Teaches and scores the window network."""
