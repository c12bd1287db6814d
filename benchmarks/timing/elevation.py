"""Elevation data that fits the roofs of a tile: faces pitched at 30 degrees, on level ground, with noise."""

from itertools import product
from pathlib import Path

import laspy
import numpy as np
import rasterio
import rasterio.features
from mansard.engine.frames import move_points
from mansard.engine.roofs.export.selection import read_roofs
from mansard.engine.roofs.measurement.planes import face_planes
from mansard.engine.roofs.storage.reading import StoredRoofs
from pyproj import CRS

GROUND_M, NOISE_M, POINTS_PER_M2 = 1800, 0.05, 4


def surface_model(tile: Path, roofs: Path) -> Path:
    """On the tile's grid."""
    measured = read_roofs(StoredRoofs(roofs), 0)[0].measured(30, 4)
    with rasterio.open(tile) as source:
        profile, shape, transform = source.meta | {"count": 1, "dtype": "float32"}, source.shape, source.transform
    shapes = ((face, row) for row, face in enumerate(measured.layers["faces"].geometry))
    faces = rasterio.features.rasterize(shapes, shape, -1, transform=transform, dtype="int32")
    points = move_points(transform, np.stack(np.indices(shape)[::-1], -1) + 0.5)
    on_roofs = np.nan_to_num(face_planes(measured.layers, measured.crs).heights(faces, points), nan=4)
    with rasterio.open(path := tile.with_stem("dsm"), "w", **profile) as raster:
        raster.write(np.random.default_rng(0).normal(GROUND_M, NOISE_M, shape) + on_roofs * (faces >= 0), 1)
    return path


def point_cloud(surface: Path, km2: float) -> Path:
    """A folder of LAZ tiles, each sampled from the surface model, that repeats it over a square."""
    with rasterio.open(surface) as source:
        heights, transform, crs = source.read(1), source.transform, CRS(source.crs.to_wkt())
        side_m = source.width * source.res[0]
    pixels = np.random.default_rng(0).uniform(0, len(heights), (round(POINTS_PER_M2 * side_m**2), 2))
    (folder := surface.with_name(f"laz-{km2:g}")).mkdir()
    for east, south in product(np.arange(0, km2**0.5 * 1000, side_m), repeat=2):
        (cloud := laspy.create(point_format=6, file_version="1.4")).header.add_crs(crs)
        cloud.header.offsets = [*transform @ (0, 0), 0]
        cloud.x, cloud.y = (move_points(transform, pixels) + np.array([east, -south])).T
        cloud.z = heights[*pixels.astype(int).T[::-1]]
        cloud.write(folder / f"{east:.0f}_{south:.0f}.laz")
    return folder
