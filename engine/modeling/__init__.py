"""The networks, and the files that store them."""
