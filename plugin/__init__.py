"""Runs inside QGIS, on Python 3.9 or later, and imports only qgis, osgeo and the standard library."""
