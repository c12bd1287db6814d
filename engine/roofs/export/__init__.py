"""Roofs as layers, files and pictures."""
