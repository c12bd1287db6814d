"""Draws the edges of a roofs GeoPackage over its imagery, coloured by role."""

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

COLOURS = {"eave": (255, 255, 255), "rake": (125, 70, 235), "ridge": (255, 40, 40), "hip": (255, 90, 230)}
COLOURS |= {"valley": (40, 140, 255)}
OTHER = 255, 214, 0


def draw_overlay(raster: str | PathLike[str], roofs: Path, picture: Path, longer_side: int = 1600) -> None:
    with open_mosaic([raster]) as mosaic:
        low, high = np.reshape(mosaic.extent.bounds, (2, 2))
        pixel = (high - low).max() / longer_side
        width, height = np.round((high - low) / pixel).astype(int).tolist()
        ground_from_picture = Affine.translation(*low) @ Affine.scale(pixel)
        image, _ = mosaic.read(ground_from_picture, (width, height))
    _, _, packed, (roles,) = pyogrio.raw.read(roofs, layer="edges", columns=["role"])
    ends = shapely.get_coordinates(shapely.from_wkb(packed)).reshape(-1, 2, 2)
    lines = fixed_point(move_points(~ground_from_picture @ mosaic.ground_from_map, ends))
    for role in dict.fromkeys(roles):
        cv2.polylines(image, list(lines[roles == role]), False, COLOURS.get(role, OTHER), 2, cv2.LINE_AA, 4)
    PIL.Image.fromarray(image).save(picture)
