"""Limits that the plugin and the engine both enforce. This needs only Python 3.9."""

MODEL_FILE_MB = 500
"""The size of any one file of a model. The largest preset takes 90."""
