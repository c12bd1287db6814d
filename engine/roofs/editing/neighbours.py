"""Where a corrected roof overlaps a neighbour, it keeps the overlap, unless a person has reviewed that one too."""

import numpy as np
import shapely

from ...errors import InputError
from ...formatting import counted
from ...frames import polygons_in
from .draft import Building, Draft
from .faces import SNAP_M, is_narrower, tiled, valid

SMALLEST_M2, SMALLEST_REST_M2 = 1.0, 4.0
STRIP_M, MARGIN_M = 0.6, 2.0
"""What is left of a neighbour goes where it is narrower than a strip, or than a margin if most of it was covered."""


def _overlapping(draft: Draft, building: Building) -> list[Building]:
    outline = building.outline
    others = (other for other in draft.near(outline) if other is not building)
    return [other for other in others if not is_narrower(other.outline.intersection(outline), 2 * SNAP_M)]


def _rest(building: Building, others: list[Building]) -> shapely.Geometry:
    rests = polygons_in(building.outline.difference(shapely.union_all([other.outline for other in others])))
    return max(rests, key=shapely.area, default=shapely.Polygon())


def keep_clear(draft: Draft, building: Building, but: Building) -> None:
    """For a neighbour whose wall has moved along."""
    others = [other for other in _overlapping(draft, building) if other is not but]
    if others and (rest := _rest(building, others)):
        building.reshape(tiled(building.faces, rest))


def _clip_to_reviewed(draft: Draft, building: Building, others: list[Building]) -> None:
    outline, rest = building.outline, _rest(building, others)
    if rest.area < max(SMALLEST_M2, outline.area / 4):
        raise InputError("A roof that has been reviewed is in the way. Edit or reject that one first.")
    if rest.area < 0.9 * outline.area:
        draft.remarks.append(f"{outline.area - rest.area:,.0f} m² were cut off where a reviewed roof is in the way.")
    building.reshape(tiled(building.faces, rest))


def _cut(draft: Draft, other: Building, winner: Building) -> bool:
    """Returns whether anything is left of it."""
    outline = other.outline
    rest = outline.difference(winner.outline)
    radius = (STRIP_M if rest.area > outline.area / 2 else MARGIN_M) / 2
    opened = rest.buffer(-radius, join_style="mitre").buffer(radius + SNAP_M / 2, join_style="mitre")
    rests = [each for each in valid(rest.intersection(opened)) if each.area >= min(SMALLEST_REST_M2, outline.area / 2)]
    draft.buildings.remove(other)
    draft.buildings += [Building(tiled(other.faces, each), list(other.parents)) for each in rests]
    return bool(rests)


def resolve_overlaps(draft: Draft, building: Building) -> None:
    """A neighbour of which nothing is left passes its id and its user's values on to the building."""
    if reviewed := [other for other in _overlapping(draft, building) if other.is_reviewed]:
        _clip_to_reviewed(draft, building, reviewed)
    others = [other for other in _overlapping(draft, building) if not other.is_reviewed]
    others = [others[index] for index in np.argsort([-other.outline.area for other in others])]
    if gone := [other for other in others if not _cut(draft, other, building)]:
        building.parents += [row for other in gone for row in other.parents]
        draft.remarks.append(f"It replaces {counted(len(gone), 'unreviewed roof')}.")
