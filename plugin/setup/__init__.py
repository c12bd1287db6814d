"""Finds, installs and checks the engine's environment."""
