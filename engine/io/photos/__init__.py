"""Finds photos, decodes them and reads their tags."""
