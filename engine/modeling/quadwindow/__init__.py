"""QuadWindow, one file for each part of the paper. `network` assembles them."""
