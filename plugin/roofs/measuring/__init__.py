"""Pitches, heights, and corrections of aspects and roles."""
