"""Limits that the plugin and the engine both enforce. This needs only Python 3.9."""

MODEL_FILE_MB = 500
"""The size of any one file of a model. The largest preset takes 90."""

REFERENCE_REACH_M = 5000
"""A comparison leaves out the reference's buildings that are further than this from the box round the roofs."""

HIGHEST_EAVE_M = 1000
"""That a user can type."""
