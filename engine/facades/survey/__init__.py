"""The survey GeoPackage."""
