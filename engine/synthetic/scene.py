"""Writes a made-up neighbourhood of any size as a GeoTIFF."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from rasterio.windows import Window

from ..frames import move_shapes
from .houses import House, random_house
from .painting import BLOCK_M, paint_block

CRS, WEST, NORTH = "EPSG:32631", 500_000, 6_100_000
"""In the North Sea, so that nobody takes the scene for a real place."""
PLOTS_M = 19.5, 48, 76.5


def render_scene(
    path: Path, blocks: tuple[int, int] = (2, 2), metres_per_pixel: float = 0.15, seed: int = 0
) -> list[House]:
    """Renders (columns, rows) city blocks of 96 m, with nine houses each, and returns the houses in map coordinates.

    The houses depend on the seed alone, not on the resolution. Memory holds one block at a time.
    """
    side = round(BLOCK_M / metres_per_pixel)
    map_from_ground = Affine.translation(WEST, NORTH) @ Affine.scale(1, -1)
    grid = {
        "width": side * blocks[0],
        "height": side * blocks[1],
        "transform": map_from_ground @ Affine.scale(BLOCK_M / side),
    }
    labels = []
    with rasterio.open(
        path, "w", "GTiff", count=3, dtype="uint8", crs=CRS, tiled=True, bigtiff="if_safer", **grid
    ) as raster:
        for row, column in product(range(blocks[1]), range(blocks[0])):
            rng = np.random.default_rng([seed, row, column])
            houses = [
                random_house(plot + rng.uniform(-1.5, 1.5, 2), rng)
                for plot in np.array(list(product(PLOTS_M, repeat=2)))
            ]
            raster.write(
                paint_block(houses, side, rng).transpose(2, 0, 1), window=Window(column * side, row * side, side, side)
            )
            map_from_block = map_from_ground @ Affine.translation(column * BLOCK_M, row * BLOCK_M)
            labels += [
                replace(h, faces=move_shapes(map_from_block, h.faces), slopes=h.slopes * (1, -1)) for h in houses
            ]
    return labels
