"""Pastes the roofs of crop data sets into tiles, so that the segmenter sees pitched roofs from more countries."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from affine import Affine
from numpy.random import Generator

from ...engine.arrays import Array, Image
from ...engine.frames import move_shapes, warp
from ..datasets.tiles import Tile
from .augment import recolour, turn
from .roof_surfaces import blend, cast_shadow, coverage, recoat

RECOATED_SHARE, ROUND_SHARE = 0.35, 0.12
DECOY_SHARE = 0.25
"""So many of the pieces are open ground in a roof's shape, or all that looks pasted would pass for a building."""


def _disc_in(roof: shapely.Polygon) -> shapely.Polygon:
    """The sets have hardly any round roof."""
    radius = shapely.maximum_inscribed_circle(roof, 1)
    return shapely.get_point(radius, 0).buffer(max(radius.length, 2))


def with_cutouts(
    image: Image, taken: Array, cutouts: Sequence[Tile], scale: float, pixels_per_metre: float, rng: Generator
) -> list[shapely.Geometry]:
    """Paints roofs on the ground that the shapes `taken` leave free, and returns their outlines.

    Each comes with a rim of its own surroundings, so that its border is a real one.
    """
    side, placed, ground, sun = len(image), list(taken), image.copy(), rng.normal(0, 2.2, 2) * pixels_per_metre
    outlines: list[shapely.Geometry] = []
    decoys: list[shapely.Geometry] = []
    for _ in range(rng.integers(2, 4 + side**2 // 2500)):
        cutout = cutouts[int(rng.integers(len(cutouts)))]
        centre, size = rng.uniform(0, side, 2), np.array(cutout.image.shape[1::-1])
        is_round, roof = rng.random() < ROUND_SHARE, cutout.buildings[0]
        zoom = rng.lognormal(0.5 if is_round else -0.1, 0.3)
        window_from_cutout = Affine.translation(*centre) @ turn(scale * zoom, rng) @ Affine.translation(*-size / 2)
        outline = move_shapes(window_from_cutout, _disc_in(roof) if is_round else roof)
        if shapely.dwithin(outline, placed + outlines + decoys, 1.2 * pixels_per_metre).any():
            continue
        rim = outline.buffer(rng.uniform(0, 1.5) * pixels_per_metre * (not is_round), 2)
        part, share, corner = coverage(image, rim & move_shapes(window_from_cutout, shapely.box(0, 0, *size)), 2)
        height, width = part.shape[:2]
        if not part.size:
            continue
        if rng.random() < DECOY_SHARE:
            x, y = rng.integers([side - width + 1, side - height + 1])
            if not shapely.intersects(shapely.box(x, y, x + width, y + height), placed).any():
                blend(part, recolour(ground[y : y + height, x : x + width], rng), share)
                decoys.append(outline)
            continue
        if is_round or rng.random() < 0.75:
            cast_shadow(image, outline, sun * rng.uniform(0.5, 1.2), rng)
        coat = warp(
            cutout.image, Affine.translation(*-corner) @ window_from_cutout, (width, height), cv2.BORDER_REFLECT
        )
        blend(part, recolour(coat, rng, 0.7), share)
        if rng.random() < RECOATED_SHARE:
            recoat(image, outline, rng)
        outlines.append(outline)
    return outlines
