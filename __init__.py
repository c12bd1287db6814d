"""Mansard: vector roofs from imagery."""
