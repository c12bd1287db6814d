"""Fits each roof in among those already placed, so that no two overlap."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely import Polygon

from ...arrays import Array
from ..types import Detection, Roof, RoofCandidate
from .assembly import GRID_M, Room, assemble, tiled
from .regularize import regular_outline
from .setback import CLEARANCE_M, GAP_M, against_walls, turned_to

MARGIN_M = 1.5
"""No fitting to its neighbours moves a roof further than this."""
REACH_M = 60.0
"""No roof lies further than this from its prompt."""
FALLBACK_TOLERANCE_M, FALLBACK_CONFIDENCE = 0.7, 0.1
SMALLEST_M2, SMALLEST_PART_M2 = 1.0, 6.0
LEAST_COVER, LEAST_LEFT = 0.5, 0.25


def _without_courtyards(candidate: RoofCandidate, prompt: Polygon) -> RoofCandidate:
    """A courtyard is enclosed by edges just as a face is, or has none at all. Only the prompt tells of it."""
    yards = shapely.union_all([Polygon(ring) for ring in prompt.interiors])
    is_yard = shapely.area(shapely.intersection(candidate.faces, yards)) > 0.5 * shapely.area(candidate.faces)
    faces = candidate.faces[~is_yard]
    if shapely.area(shapely.intersection(faces, yards)).sum() > 0.25 * yards.area:
        faces = shapely.difference(faces, yards)
    faces, source = shapely.get_parts(faces, return_index=True)
    return replace(
        candidate, faces=faces, slopes=None if candidate.slopes is None else candidate.slopes[~is_yard][source]
    )


def _options(detection: Detection, candidate: RoofCandidate | None) -> Iterator[tuple[RoofCandidate, float]]:
    """What a building may become, best first, each with the share of the free prompt that it must cover."""
    if candidate:
        yield _without_courtyards(candidate, detection.prompt) if detection.prompt.interiors else candidate, LEAST_COVER
    outline = (
        regular_outline(detection.prompt, FALLBACK_TOLERANCE_M) if detection.footprint is None else detection.prompt
    )
    yield RoofCandidate(np.array([outline]), FALLBACK_CONFIDENCE, np.empty(0, object), np.empty(0)), 0


class Neighbourhood:
    """The outlines placed so far, in the ground frame."""

    def __init__(self, extent: shapely.Geometry, placed: Sequence[Polygon] = ()) -> None:
        self._extent = extent
        shapely.prepare(extent)
        self._outlines, self._bounds = np.empty(0, object), np.empty((0, 4))
        self._add(placed)

    def _add(self, outlines: Sequence[Polygon]) -> None:
        added = np.array(outlines, object)
        self._outlines = np.concatenate([self._outlines, added])
        self._bounds = np.concatenate([self._bounds, shapely.bounds(added)])

    def _close(self, bounds: Array) -> Array:
        return self._outlines[((self._bounds[:, :2] < bounds[2:]) & (self._bounds[:, 2:] > bounds[:2])).all(1)]

    def _room(self, neighbours: Array, bounds: Array) -> tuple[Room, shapely.Geometry]:
        """The room within a box, and the ground that the neighbours take."""
        taken = shapely.union_all(shapely.buffer(neighbours, CLEARANCE_M, join_style="mitre"))
        imagery = shapely.box(*bounds).intersection(self._extent)
        return Room(imagery, imagery.difference(taken)), taken

    def _fitted(self, detection: Detection, candidate: RoofCandidate) -> tuple[list[Roof], shapely.Geometry]:
        """What is left of a candidate among its neighbours, and what is left of its prompt."""
        faces, prompt = candidate.faces, detection.prompt
        bounds = shapely.total_bounds([prompt, *faces]) + np.multiply(MARGIN_M, (-1, -1, 1, 1))
        neighbours = self._close(bounds)
        distances = shapely.distance(shapely.GeometryCollection([prompt, *faces]), neighbours)
        room, neighbours, distances = None, neighbours[distances < MARGIN_M], distances[distances < MARGIN_M]
        if len(neighbours) or not self._extent.covers(shapely.box(*bounds)):
            room, taken = self._room(neighbours, bounds)
            if len(attached := neighbours[distances < GAP_M]) and len(faces):
                if detection.footprint is None:
                    faces = turned_to(faces, attached[shapely.area(attached).argmax()])
                faces = against_walls(faces, taken)
            prompt = prompt.intersection(room.free)
        return assemble(tiled(faces, room), candidate, detection.confidence, detection.footprint), prompt

    def place(self, detection: Detection, candidate: RoofCandidate | None) -> list[Roof]:
        """The roofs of one building: as predicted, or else its prompt's outline. None if others already cover it."""
        for option, cover in _options(detection, candidate):
            roofs, free = self._fitted(detection, option)
            if detection.footprint is None:
                if free.area < LEAST_LEFT * detection.prompt.area:
                    return []
                roofs[1:] = [roof for roof in roofs[1:] if roof.outline.area >= SMALLEST_PART_M2]
            else:
                del roofs[1:]
            outlines = [roof.outline for roof in roofs]
            large_enough = roofs and outlines[0].area >= min(SMALLEST_M2, detection.prompt.area / 2)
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

    def forget_far_from(self, ahead: Array) -> None:
        """Keeps memory bounded: drops the outlines that no building which touches one of these shapes can reach."""
        reach = shapely.box(*(shapely.bounds(ahead) + np.multiply(REACH_M, (-1, -1, 1, 1))).T)
        near = np.unique(shapely.STRtree(self._outlines).query(reach)[1])
        self._outlines, self._bounds = self._outlines[near], self._bounds[near]
