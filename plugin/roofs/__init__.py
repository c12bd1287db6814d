"""The Roofs tab: runs, corrections and review."""
