"""Merges a new run into stored results, and keeps a person's work."""
