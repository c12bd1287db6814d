"""The map tools that correct roofs."""
