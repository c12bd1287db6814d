"""A person's corrections to stored roofs, worked out as edits that QGIS or the engine then writes."""
