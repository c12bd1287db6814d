"""Fits each roof in among those already placed, so that no two overlap."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely import Polygon

from ...arrays import Array
from ...frames import polygons_in
from ..types import Detection, Roof, RoofCandidate
from .assembly import GRID_M, Room, finish
from .regularize import regular_outline

CLEARANCE_M = 3 * GRID_M
REACH_M = 60.0
"""No roof lies further than this from its prompt."""
FALLBACK_TOLERANCE_M, FALLBACK_CONFIDENCE = 0.7, 0.1
SMALLEST_M2, SMALLEST_PART_M2 = 1.0, 6.0
REST_WIDTH_M, REST_M2 = 3.0, 80.0
LEAST_COVER, LEAST_LEFT = 0.5, 0.25


def _without_courtyards(candidate: RoofCandidate, prompt: Polygon) -> RoofCandidate:
    """A courtyard is enclosed by edges just as a face is. Only the prompt tells them apart."""
    yards = shapely.union_all([Polygon(ring) for ring in prompt.interiors])
    is_yard = shapely.area(shapely.intersection(candidate.faces, yards)) > 0.5 * shapely.area(candidate.faces)
    return replace(candidate, faces=candidate.faces[~is_yard])


class Neighbourhood:
    """The outlines placed so far, in the ground frame."""

    def __init__(self, extent: shapely.Geometry, placed: Sequence[Polygon] = ()) -> None:
        self._extent = extent
        self._outlines, self._bounds = np.empty(0, object), np.empty((0, 4))
        self._add(placed)

    def _add(self, outlines: Sequence[Polygon]) -> None:
        added = np.array(outlines, object)
        self._outlines = np.concatenate([self._outlines, added])
        self._bounds = np.concatenate([self._bounds, shapely.bounds(added)])

    def _close(self, bounds: Array) -> Array:
        return self._outlines[((self._bounds[:, :2] < bounds[2:]) & (self._bounds[:, 2:] > bounds[:2])).all(1)]

    def _room(self, near: Sequence[Polygon]) -> Room:
        bounds = shapely.total_bounds(near) + (-1, -1, 1, 1)
        taken = shapely.union_all(shapely.buffer(self._close(bounds), CLEARANCE_M, join_style="mitre"))
        imagery = shapely.box(*bounds).intersection(self._extent)
        return Room(imagery, taken, imagery.difference(taken))

    def _options(self, found: Detection, candidate: RoofCandidate | None) -> Iterator[tuple[RoofCandidate, float]]:
        """What a building may become, best first, each with the share of the free prompt that it must cover."""
        if candidate:
            yield _without_courtyards(candidate, found.prompt) if found.prompt.interiors else candidate, LEAST_COVER
        outline = regular_outline(found.prompt, FALLBACK_TOLERANCE_M)
        yield RoofCandidate(np.array([outline]), FALLBACK_CONFIDENCE, np.empty(0, object), np.empty(0)), 0

    def place(self, found: Detection, candidate: RoofCandidate | None) -> list[Roof]:
        """The roofs of one building: as read, or else its prompt's outline. None if other roofs already cover it."""
        room = self._room([found.prompt, *(candidate.faces if candidate else [])])
        free = found.prompt.intersection(room.free)
        if free.area < LEAST_LEFT * found.prompt.area and found.footprint is None:
            return []
        for option, cover in self._options(found, candidate):
            roofs = finish(option, room, found.confidence, found.footprint)
            if found.footprint is None:
                roofs[1:] = [roof for roof in roofs[1:] if roof.outline.area >= SMALLEST_PART_M2]
            else:
                del roofs[1:]
            outlines = [roof.outline for roof in roofs]
            large_enough = roofs and outlines[0].area >= min(SMALLEST_M2, found.prompt.area / 2)
            if large_enough and shapely.area(shapely.intersection(outlines, free)).sum() >= cover * free.area:
                self._add(outlines)
                return roofs
        return []

    def admit(self, roofs: Sequence[Roof]) -> list[list[Roof]]:
        """What is left of each of some roofs that are clear of one another, though not of those placed before."""
        outlines = np.array([roof.outline for roof in roofs], object)
        clear = np.ones(len(roofs), bool)
        clear[shapely.STRtree(self._outlines).query(outlines, "dwithin", CLEARANCE_M - GRID_M)[0]] = False
        self._add(list(outlines[clear]))
        return [
            [roof] if is_clear else self.place(Detection(roof.outline, footprint=roof.footprint), roof.candidate())
            for roof, is_clear in zip(roofs, clear, strict=True)
        ]

    def rest_of(self, found: Detection) -> list[Detection]:
        """The parts of a prompt that no roof covers and that could hold a building."""
        if (
            found.prompt.area - shapely.area(found.prompt.intersection(self._close(shapely.bounds(found.prompt)))).sum()
            < REST_M2
        ):
            return []
        free = found.prompt.intersection(self._room([found.prompt]).free)
        wide = free.buffer(-REST_WIDTH_M / 2, quad_segs=2).buffer(REST_WIDTH_M / 2, join_style="mitre", mitre_limit=1.5)
        return [replace(found, prompt=part) for part in polygons_in(wide) if part.area >= REST_M2]

    def forget_far_from(self, ahead: Array) -> None:
        """Keeps memory bounded: drops the outlines that no building which touches one of these shapes can reach."""
        reach = shapely.box(*(shapely.bounds(ahead) + np.multiply(REACH_M, (-1, -1, 1, 1))).T)
        near = np.unique(shapely.STRtree(self._outlines).query(reach)[1])
        self._outlines, self._bounds = self._outlines[near], self._bounds[near]
