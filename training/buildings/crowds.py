"""Teaches the finder to tell attached buildings apart. Most labelled sets merge them, or show few."""

import numpy as np

from ...engine.arrays import Array, Image


def with_neighbours(image: Image, labels: Array, other: Image, its_labels: Array) -> tuple[Image, Array]:
    """Sets another place's buildings down on a window, over and against its own."""
    cover = its_labels[0]
    blended = image + cover[..., None] * (other.astype(np.float32) - image)
    mixed = labels + cover * (its_labels - labels)
    mixed[1] = np.maximum(mixed[1], its_labels[1])
    mixed[2, its_labels[1] > 0.05] = 1
    return blended.astype(np.uint8), mixed
