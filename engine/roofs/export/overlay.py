"""Draws a roofs GeoPackage over its imagery."""

from os import PathLike
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pyogrio.raw
import shapely
from affine import Affine

from ...frames import fixed_point, move_points
from ...io.raster.mosaic import open_mosaic

COLOURS = {"inner": (0, 229, 255), "outline": (255, 214, 0)}


def draw_overlay(raster: str | PathLike[str], roofs: Path, picture: Path, longer_side: int = 1600) -> None:
    with open_mosaic([raster]) as mosaic:
        low, high = np.reshape(mosaic.extent.bounds, (2, 2))
        pixel = (high - low).max() / longer_side
        width, height = np.round((high - low) / pixel).astype(int).tolist()
        ground_from_picture = Affine.translation(*low) @ Affine.scale(pixel)
        image, _ = mosaic.read(ground_from_picture, (width, height))
    _, _, packed, (kinds,) = pyogrio.raw.read(roofs, layer="edges", columns=["kind"])
    ends = shapely.get_coordinates(shapely.from_wkb(packed)).reshape(-1, 2, 2)
    lines = fixed_point(move_points(~ground_from_picture @ mosaic.ground_from_map, ends))
    for kind, colour in COLOURS.items():
        cv2.polylines(image, list(lines[kinds == kind]), False, colour, 1, cv2.LINE_AA, 4)
    PIL.Image.fromarray(image).save(picture)
