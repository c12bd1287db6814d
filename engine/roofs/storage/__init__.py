"""The GeoPackage of roofs: its schema, how roofs become its features, and how it is read again."""
