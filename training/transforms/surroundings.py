"""Gives a tightly cropped roof the surroundings that it would have in a scene. Each function paints in place."""

import cv2
import numpy as np
import shapely
from affine import Affine
from numpy.random import Generator

from ...engine.arrays import Image
from ...engine.frames import move_shapes, paint, warp
from ..datasets.roofs import Example
from .augment import recolour, turn
from .roof_surfaces import blend, cast_shadow, coverage


def backdrop(ground: Example, like: Image, pixels_per_metre: float, rng: Generator) -> Image:
    """Bare ground and what stands round it, at the size and scale of a crop."""
    height, width = like.shape[:2]
    scale = ground.metres_per_pixel * pixels_per_metre * rng.lognormal(-0.1, 0.15)
    crop_from_ground = (
        Affine.translation(*rng.uniform(0.35, 0.65, 2) * (width, height))
        @ turn(scale, rng)
        @ Affine.translation(*-shapely.get_coordinates(ground.outline.centroid)[0])
    )
    return recolour(warp(ground.image, crop_from_ground, (width, height), cv2.BORDER_REFLECT), rng, 0.6)


def transplant(
    image: Image,
    own: shapely.Geometry,
    outline: shapely.Geometry,
    ground: Image,
    pixels_per_metre: float,
    rng: Generator,
) -> None:
    """Puts `ground` wherever the image is not its `own`, or all round the roof, with a shadow and perhaps a wall."""
    if rng.random() < 0.6:
        own &= outline.buffer(rng.uniform(0, 0.8) ** 2 * pixels_per_metre, 1)
        cast_shadow(ground, outline, rng.normal(0, 2, 2) * pixels_per_metre, rng)
        if rng.random() < 0.45:
            foot = move_shapes(Affine.translation(*rng.normal(0, 0.9, 2) * pixels_per_metre), outline)
            part, share, _ = coverage(ground, foot.buffer(-0.3 * pixels_per_metre, join_style="mitre") | outline)
            blend(part, rng.uniform(70, 255) + 0.3 * (part - np.float32(128)), share)
    blend(image, ground, 1 - cv2.blur(paint(own, (image.shape[1], image.shape[0])), (3, 3))[..., None])


def overhang(image: Image, outline: shapely.Geometry, ground: Image, pixels_per_metre: float, rng: Generator) -> None:
    """A ragged crown of leaves over part of the roof's border. The roof goes on beneath it."""
    height, width = image.shape[:2]
    x, y = shapely.get_coordinates(outline.boundary.interpolate(rng.random(), normalized=True))[0]
    rows, columns = np.ogrid[:height, :width]
    radius = min(rng.uniform(1.2, 3.5) * pixels_per_metre, 0.3 * outline.area**0.5) + 1
    noise = [cv2.resize(rng.standard_normal((height // n, width // n), np.float32), (width, height)) for n in (10, 3)]
    share = (4 * (1 - np.hypot(columns - x, rows - y) / radius + 0.2 * noise[0] + 0.12 * noise[1])).clip(0, 1)
    leaves = np.array([0.75, 1, 0.55]) * rng.uniform(45, 140) * rng.lognormal(0, 0.08, 3)
    light = 1 + 0.15 * noise[0] + 0.25 * noise[1] + (ground[..., 1] - ground[..., 1].mean()) / 200
    blend(image, leaves * light[..., None], share[..., None])
