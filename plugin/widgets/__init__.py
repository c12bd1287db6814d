"""The widgets that several tabs have."""
