"""Turns what analysts already have into labels, for roofs and for windows."""
