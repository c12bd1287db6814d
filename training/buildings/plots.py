"""Teaches the finder that a rectangle is not yet a building."""

import cv2
import numpy as np
from numpy.random import Generator

from ...engine.arrays import Array, Image


def with_plots(image: Image, buildings: Array, rng: Generator) -> Image:
    """Tints rectangles of the open ground and edges them, as fields, yards and courts are. Buildings are spared."""
    side, angle = len(image), rng.uniform(0, 90)
    ground = image.astype(np.float32)
    for _ in range(rng.integers(2, 12)):
        corners = cv2.boxPoints(
            (rng.uniform(0, side, 2), rng.lognormal(3.9, 0.35, 2), angle + rng.normal(0, 3))
        ).astype(np.int32)
        inside = cv2.fillPoly(np.zeros((side, side), np.uint8), [corners], 1) > 0
        texture = image[inside] * rng.lognormal(0, 0.25) * rng.lognormal(0, 0.06, 3)
        if inside.any():
            ground[inside] = texture + (texture.mean(0) - texture) * rng.uniform(0, 0.6)
        if rng.random() < 0.6:
            cv2.polylines(
                ground,
                [corners],
                True,
                (np.mean(cv2.mean(image)[:3]) * rng.lognormal(0, 0.5),) * 3,
                int(rng.integers(1, 3)),
            )
    kept = cv2.dilate(buildings, np.ones((3, 3)))[..., None]
    return (kept * image + (1 - kept) * cv2.GaussianBlur(ground, (0, 0), 0.5)).clip(0, 255).astype(np.uint8)
