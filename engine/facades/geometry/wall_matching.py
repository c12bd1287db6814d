"""Ties a photo to the wall that it faces."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely

from ...frames import move_points, move_shapes, rings
from ...io.photos.exif import Capture
from ...io.raster.geodesy import Ruler
from ...io.raster.georeference import DEGREES
from ...io.vector.reading import Polygons, Vector, VectorFile, read_polygons
from ...io.vector.table import Table, renamed
from ..survey.schema import WINDOW_LAYERS

REACH_M, STRAIGHT_M, PARTY_WALL_M = 100, 0.3, 0.3
METRES_PER_DEGREE = 111_320
WORLD = shapely.box(-180, -90, 180, 90)
"""For photos so far apart that their box may mean nothing in the footprints' own CRS."""


def ground_in_view(captures: Iterable[Capture]) -> shapely.Geometry | None:
    """A box in degrees that holds every wall that these photos may face."""
    if not (positions := [capture.position for capture in captures if capture.position]):
        return None
    low, high = np.min(positions, 0), np.max(positions, 0)
    margin = 1.1 * REACH_M / METRES_PER_DEGREE / np.array([math.cos(math.radians(min(max(-low[1], high[1]), 89))), 1])
    return WORLD if (high - low).max() > 1 else shapely.box(*low - margin, *high + margin)


class Walls:
    """The walls of the footprints in a box. With no box there are none, but a wrong file is still refused."""

    def __init__(self, footprints: Vector | None, box: shapely.Geometry | None) -> None:
        if footprints and not box:
            VectorFile(footprints).polygon_layer()
        near = None if box is WORLD else box
        none = Polygons(np.empty(0, object), np.empty(0, int), {}, 0)
        self._footprints = read_polygons(footprints, DEGREES, near) if footprints and box else none
        self._tree, self._ruler = shapely.STRtree(self._footprints.shapes), Ruler(DEGREES)

    def _faced(self, position: tuple[float, float], heading: float) -> tuple[int, dict[str, Any]] | None:
        """The first outside of a wall along the heading, so that a fix inside the house behind does no harm."""
        ground_from_map = self._ruler.ground_from_map(*position)
        ahead = np.array([math.sin(math.radians(heading)), -math.cos(math.radians(heading))])
        ray = move_shapes(~ground_from_map, shapely.LineString([(0, 0), REACH_M * ahead]))
        crossed = self._tree.query(ray, "intersects")
        shapes = move_shapes(ground_from_map, self._footprints.shapes[crossed])
        hits = []
        for index, shape in zip(crossed, shapely.orient_polygons(shapely.simplify(shapes, STRAIGHT_M)), strict=True):
            for ring in rings(shape):
                aside, depth = ring @ (-ahead[1], ahead[0]), ring @ ahead
                for at in np.flatnonzero((aside[:-1] >= 0) & (aside[1:] < 0)):
                    metres = depth[at] + (depth[at + 1] - depth[at]) * aside[at] / (aside[at] - aside[at + 1])
                    before = (metres - STRAIGHT_M - PARTY_WALL_M) * ahead
                    if 0 < metres <= REACH_M and not shapely.intersects_xy(shapes[crossed != index], *before).any():
                        hits.append((metres, index, ring[[at + 1, at]]))
        if not hits:
            return None
        metres, index, ends = min(hits, key=lambda hit: hit[0])
        east, south = ends[1] - ends[0]
        return self._footprints.rows[index], {
            "geometry": shapely.LineString(move_points(~ground_from_map, ends)),
            "distance_m": round(metres, 1),
            "length_m": round(math.hypot(east, south), 1),
            "aspect": round(math.degrees(math.atan2(east, -south)) + 90) % 360,
        }

    def table(self, captures: dict[int, Capture]) -> Table:
        """The `facades` of photos by their numbers, each with its footprint's attributes."""
        features, rows, fields = [], [], WINDOW_LAYERS["facades"][1]
        for number, capture in captures.items():
            position, heading = capture.position, capture.heading
            if position and heading is not None and (faced := self._faced(position, heading)):
                features.append(faced[0])
                rows.append({"photo_id": number, **faced[1]})
        table = Table.of_dicts(fields, rows)
        attributes = renamed(self._footprints.columns, {"fid", "geom", *fields})
        table.columns |= {name: values[features] for name, values in attributes.items()}
        return table
