"""Serves the QGIS plugin: JSON lines over standard input and output."""
