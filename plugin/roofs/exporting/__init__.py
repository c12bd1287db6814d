"""Exports, the roof report and the 3D view."""
