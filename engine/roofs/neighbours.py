"""Fits each roof in among those already placed, so that no two overlap."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely import Polygon

from ..frames import polygons_in
from .blocks import Found
from .closing import Sketch
from .roof import GRID_M, Roof, finish

CLEARANCE_M = 3 * GRID_M
REACH_M = 60.0
"""No roof lies further than this from its hint."""
FALLBACK_TOLERANCE_M = 0.7
SMALLEST_M2, SMALLEST_PART_M2 = 1.0, 6.0
REST_WIDTH_M, REST_M2 = 3.0, 20.0
LEAST_COVER, LEAST_LEFT = 0.5, 0.25


def _without_courtyards(sketch: Sketch, hint: Polygon) -> Sketch:
    """A courtyard is enclosed by edges just as a face is. Only the hint tells them apart."""
    yards = shapely.union_all([Polygon(ring) for ring in hint.interiors])
    is_yard = shapely.area(shapely.intersection(sketch.faces, yards)) > 0.5 * shapely.area(sketch.faces)
    return replace(sketch, faces=sketch.faces[~is_yard])


class Neighbourhood:
    """The outlines placed so far, in the ground frame."""

    def __init__(self, extent: shapely.Geometry, placed: Sequence[Polygon] = ()) -> None:
        self._extent = extent
        self._outlines = list(placed)
        self._bounds = shapely.bounds(np.array(placed, object)).reshape(-1, 4)

    def _room(self, near: shapely.Geometry) -> shapely.Geometry:
        box = shapely.box(*near.buffer(1, quad_segs=1).bounds)
        low, high = np.reshape(box.bounds, (2, 2))
        close = np.flatnonzero(((self._bounds[:, :2] < high) & (self._bounds[:, 2:] > low)).all(1))
        taken = shapely.buffer([self._outlines[index] for index in close], CLEARANCE_M, join_style="mitre")
        return box.intersection(self._extent).difference(shapely.union_all(taken))

    def _options(self, found: Found, sketch: Sketch | None) -> Iterator[tuple[Sketch, float]]:
        """What a building may become, best first, each with the share of the free hint that it must cover."""
        if sketch:
            yield _without_courtyards(sketch, found.hint) if found.hint.interiors else sketch, LEAST_COVER
        yield Sketch.fallback(found.hint, FALLBACK_TOLERANCE_M), 0

    def place(self, found: Found, sketch: Sketch | None) -> list[Roof]:
        """The roofs of one building: as read, or else its hint's outline. None if other roofs already cover it."""
        room = self._room(shapely.GeometryCollection([found.hint, *(sketch.faces if sketch else [])]).envelope)
        free = found.hint.intersection(room)
        if free.area < LEAST_LEFT * found.hint.area and found.footprint is None:
            return []
        for option, cover in self._options(found, sketch):
            roofs = finish(option, room, found.confidence, found.footprint)
            if found.footprint is None:
                roofs[1:] = [roof for roof in roofs[1:] if roof.outline.area >= SMALLEST_PART_M2]
            else:
                del roofs[1:]
            outlines = [roof.outline for roof in roofs]
            large_enough = roofs and outlines[0].area >= min(SMALLEST_M2, found.hint.area / 2)
            if large_enough and shapely.area(shapely.intersection(outlines, free)).sum() >= cover * free.area:
                self._outlines += outlines
                self._bounds = np.concatenate([self._bounds, shapely.bounds(outlines)])
                return roofs
        return []

    def rest_of(self, found: Found) -> list[Found]:
        """The parts of a hint that no roof covers and that could hold a building."""
        free = found.hint.intersection(self._room(found.hint))
        wide = free.buffer(-REST_WIDTH_M / 2, quad_segs=2).buffer(REST_WIDTH_M / 2, join_style="mitre", mitre_limit=1.5)
        return [replace(found, hint=part) for part in polygons_in(wide) if part.area >= REST_M2]

    def forget_above(self, frontier: float) -> None:
        """Keeps memory bounded: drops the outlines that no building below `frontier` can reach."""
        near = self._bounds[:, 3] > frontier - REACH_M
        self._outlines = [outline for outline, kept in zip(self._outlines, near, strict=True) if kept]
        self._bounds = self._bounds[near]
