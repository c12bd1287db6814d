"""The report's map: buildings and photos in the pixels of a plan with north up."""

import math

import numpy as np
import shapely

from ...arrays import Array
from ...frames import rings
from ..geometry.wall_matching import metres_per_degree
from ..survey.buildings import shapes_of
from ..survey.layers import Feature
from ..survey.reading import Row, position_of
from .sharing import is_surveyed

WIDTH_PX, MOST_HEIGHT_PX, MARGIN_PX, LEAST_M = 900, 560, 45, 40
STRAY = 20
"""A place this many times as far from the middle as nine in ten are is a wrong fix, which would shrink the map."""
SMALL_PX = 5
"""A smaller building is drawn as a dot."""
FONT_SHARE, LEAST_FONT_PX, MOST_FONT_PX = 0.4, 6, 12
"""A building's number is at most this share of its side, so that its colour shows."""


def plan_of(buildings: list[Feature], photos: list[Feature]) -> Row | None:
    """It takes in the photos and the surveyed buildings. The first building is drawn on top."""
    drawn = [(building, shape) for building, shape in zip(buildings, shapes_of(buildings), strict=True) if shape]
    placed = [(photo, place) for photo in photos if (place := position_of(photo))]
    corners = shapely.get_coordinates([shape for building, shape in drawn if is_surveyed(building)])
    if not len(places := np.array([*corners, *(place for _, place in placed)])):
        return None
    middle = np.sort(places, axis=0)[len(places) // 2]

    def metres(degrees: Array) -> Array:
        return np.asarray(((degrees - middle + 180) % 360 - 180) * metres_per_degree(middle[1]) * (1, -1))

    away = np.hypot(*(spots := metres(places)).T)
    spots = spots[away <= STRAY * max(np.quantile(away, 0.9, method="lower"), LEAST_M)]
    spread = np.maximum(np.ptp(spots, axis=0), LEAST_M)
    scale = (np.subtract((WIDTH_PX, MOST_HEIGHT_PX), 2 * MARGIN_PX) / spread).min()
    size = np.array([WIDTH_PX, round(spread[1] * scale) + 2 * MARGIN_PX])

    def pixels(degrees: Array) -> Array:
        return np.asarray(((metres(degrees) - (spots.min(0) + spots.max(0)) / 2) * scale + size / 2).round(1))

    frame, outlines = shapely.box(0, 0, *size), []
    for building, shape in reversed(drawn):
        shape = shapely.transform(shape, pixels)
        if (side := shape.area**0.5) < SMALL_PX and is_surveyed(building):
            shape = shape.envelope.centroid.buffer(SMALL_PX / 1.5, 2)
        if shape.envelope.intersects(frame):
            path = "".join(f"M{' '.join(map(str, ring[:-1].round(1).ravel()))}Z" for ring in rings(shape))
            font = min(FONT_SHARE * side, MOST_FONT_PX)
            outlines.append((building, path, (*shape.centroid.coords[0], font) if font >= LEAST_FONT_PX else None))
    cameras = [(photo, pixels(np.array(place)).tolist()) for photo, place in placed]
    bar = 10 ** math.floor(math.log10(250 / scale))
    inside = [(photo, at) for photo, at in cameras if frame.contains(shapely.Point(at))]
    return {
        "size": size.tolist(),
        "outlines": outlines,
        "cameras": inside,
        "beyond": len(cameras) - len(inside),
        "bar_m": bar,
        "bar_px": round(bar * scale),
    }
