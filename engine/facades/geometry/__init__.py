"""The geometry of windows and walls, in a photo and on the map."""
