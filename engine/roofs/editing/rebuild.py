"""Rebuilds a building whose layers disagree, from the layer that was edited."""

import numpy as np
import shapely
from shapely import Polygon

from ...arrays import Array
from ...frames import as_complex, as_points, polygons_in
from .consistency import Agreement
from .draft import Building, Draft
from .faces import SNAP_M, cells, is_same, outline_of, tiled, valid
from .moves import displacement
from .stored import PARTS

DRAWN_M = 0.3
"""How closely an edge that was drawn without snapping must reach another."""


def _ring(polygon: Polygon) -> Array:
    return as_complex(shapely.get_coordinates(shapely.orient_polygons(polygon).exterior)[:-1])


def _follow_outline(draft: Draft, row: int, old: Polygon, new: Polygon) -> None:
    """Moves a building's parts after its outline: all of them if it moved or turned, or else those at moved corners."""
    if len(before := _ring(old)) != len(after := _ring(new)):
        return
    orders = np.array([np.roll(after, shift) for shift in range(len(after))])
    offsets, centred = before - before.mean(), orders - after.mean()
    turns = centred @ offsets.conj() / (abs(offsets) ** 2).sum()
    if len(fits := np.flatnonzero(abs(centred - turns[:, None] * offsets).max(1) < 5 * SNAP_M)):
        turn = turns[fits[abs(np.angle(turns[fits])).argmin()]]
        draft.move_parts(PARTS, [row], lambda at: as_points((as_complex(at) - before.mean()) * turn + after.mean()))
        draft.moved.append(row)
    elif (abs((after := orders[abs(orders - before).sum(1).argmin()]) - before) < SNAP_M).mean() >= 0.5:
        ends, targets = (np.column_stack([ring, np.roll(ring, -1)]) for ring in (before, after))
        draft.move_parts(PARTS, [row], displacement(ends, targets))


def _from_edges(outline: shapely.Geometry, edges: Array) -> Array | None:
    """The faces that edges cut from an outline, or None if one of them parts nothing."""
    lines = []
    for index, edge in enumerate(edges):
        points, others = shapely.get_coordinates(edge), shapely.union_all(np.delete(edges, index))
        for end in 0, -1:
            if 0 < (reach := shapely.shortest_line(shapely.Point(points[end]), others)).length < DRAWN_M:
                points[end] = shapely.snap(reach, shapely.extract_unique_points(others), DRAWN_M).coords[1]
        lines.append(shapely.LineString(points))
    faces = cells(outline, lines)
    sides = shapely.union_all(shapely.boundary(faces))
    return faces if shapely.dwithin(sides, shapely.centroid(lines), DRAWN_M).all() else None


def _faces_and_outline(draft: Draft, row: int, donors: list[int], agrees: Agreement) -> tuple[Array, shapely.Geometry]:
    """The layer that disagrees with the others is the one that was edited."""
    outline = shapely.union_all(valid(draft.ground["buildings"][row]))
    faces, edges = valid(draft.parts("faces", donors)), draft.parts("edges", donors)
    if not len(faces) or len(donors) > 1:
        return faces, outline
    covered = outline_of(faces)
    if is_same(covered, outline):
        if not agrees.edges[row] and agrees.corners[row] and agrees.measures[row] and len(edges):
            if (cut := _from_edges(outline, edges)) is not None:
                return cut, outline
            draft.remarks.append("Edges that part no face were made anew from the faces.")
        return faces, outline
    if is_same(shapely.union_all(polygons_in(shapely.polygonize([shapely.union_all(edges)]))), _filled(outline)):
        yards = _filled(outline).difference(outline)
        return faces, shapely.union_all(valid(_filled(covered).difference(yards.difference(covered))))
    if isinstance(covered, Polygon) and isinstance(outline, Polygon):
        _follow_outline(draft, row, covered, outline)
    return valid(draft.parts("faces", donors)), outline


def _filled(shape: shapely.Geometry) -> shapely.Geometry:
    return shapely.union_all(shapely.polygons(shapely.get_exterior_ring(polygons_in(shape))))


def rebuild(draft: Draft, row: int, donors: list[int], agrees: Agreement) -> None:
    """`donors` are the rows whose parts it may take: itself, and the other pieces of a building that was split."""
    stored, values = draft.layers["buildings"].row(row), dict[str, object]()
    if not (agrees.outline[row] and agrees.edges[row] and agrees.measures[row]) and stored["review"] != "rejected":
        values["review"] = "edited"
    if stored["source"] is None:
        values |= {"source": "drawn", "confidence": 1.0}
    faces, outline = _faces_and_outline(draft, row, donors, agrees)
    draft.is_loaded[row] = True
    pieces = (tiled(faces, part) for part in polygons_in(outline))
    draft.buildings += [Building(each, [row], values, donors=donors) for each in pieces if len(each)]
