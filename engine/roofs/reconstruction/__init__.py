"""From a detection to a roof: crop, predict, polygonize, regularize and resolve overlaps."""
