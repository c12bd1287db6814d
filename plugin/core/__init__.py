"""Talks to the engine and keeps its results. No widgets."""
