"""Starts the engine, talks to it, and prepares its input. No widgets."""
