"""The heights of a made-up neighbourhood, as a surface model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rasterio
import shapely
from affine import Affine

from ..arrays import Array
from ..frames import move_points
from .houses import House
from .scene import CRS

GROUND_M, GROUND_SLOPE = 100, (0.03, -0.02)


def heights_at(houses: Sequence[House], pitches: Sequence[float], places: Array, seed: int | None = None) -> Array:
    """The elevation at (n, 2) places, on ground that slopes away from the first house.

    Each house's eaves are its `height` above the ground at its middle. With a `seed`, each has a chimney, and a tree
    over one corner.
    """
    rng, origin = np.random.default_rng(seed), houses[0].outline.centroid.coords[0]
    heights = GROUND_M + (places - origin) @ GROUND_SLOPE
    for house, pitch in zip(houses, pitches, strict=True):
        middle, corners = np.array(house.outline.centroid.coords[0]), shapely.get_coordinates(house.outline)
        (near,) = np.nonzero((abs(places[:, 0] - middle[0]) < 20) & (abs(places[:, 1] - middle[1]) < 20))
        eaves = GROUND_M + (middle - origin) @ GROUND_SLOPE + house.height
        for face, downhill in zip(house.faces, house.slopes, strict=True):
            on = near[shapely.intersects_xy(face, *places[near].T)]
            from_eave = (shapely.get_coordinates(face) @ downhill).max() - places[on] @ downhill
            heights[on] = eaves + from_eave * np.tan(np.radians(pitch))
        if seed is not None:
            heights[near[(abs(places[near] - middle - rng.uniform(-2, 2, 2)) < 0.5).all(1)]] += 1.5
            crown = 1 - ((places[near] - rng.choice(corners)) ** 2).sum(1) / rng.uniform(2, 4) ** 2
            under, crown = near[crown > 0], crown[crown > 0]
            heights[under] = np.maximum(heights[under], eaves + 3 + 3 * np.sqrt(crown) + rng.normal(0, 0.3, len(crown)))
    return np.asarray(heights)


def render_surface(
    path: Path,
    houses: Sequence[House],
    pitches: Sequence[float],
    cell: float = 0.3,
    shift: tuple[float, float] = (0, 0),
    noise: float = 0.05,
    outliers: float = 0.01,
    seed: int = 0,
) -> None:
    """Writes a GeoTIFF of houses in map coordinates, with chimneys and trees, moved by `shift` metres."""
    west, south, east, north = shapely.total_bounds([house.outline.buffer(15) for house in houses])
    width, height = int((east - west) / cell), int((north - south) / cell)
    transform, rng = Affine(cell, 0, west, 0, -cell, north), np.random.default_rng(seed)
    places = move_points(transform, np.mgrid[:height, :width][::-1].reshape(2, -1).T + 0.5)
    heights = heights_at(houses, pitches, places - shift, seed) + rng.normal(0, noise, len(places))
    heights += (rng.random(len(places)) < outliers) * rng.uniform(-5, 5, len(places))
    with rasterio.open(path, "w", "GTiff", width, height, 1, CRS, transform, "float32", tiled=True) as raster:
        raster.write(heights.reshape(height, width), 1)
