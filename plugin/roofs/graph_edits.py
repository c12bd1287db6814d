"""Corrects a roof as a graph. Its faces, outline and corners are rebuilt from the edges after every change."""

from __future__ import annotations

import cmath
import math
from collections import Counter
from collections.abc import Iterable, Sequence

from qgis.core import QgsGeometry, QgsPointXY

from ..common import PluginError
from ..geometry import polygons_in, ruler
from .layers import reveal
from .store import Building, Store

Point = tuple[float, float]
Edge = tuple[Point, Point]
SMALLEST_FACE_M2, STRAIGHT_DEGREES = 0.01, 8


def line(points: Iterable[Point]) -> QgsGeometry:
    return QgsGeometry.fromPolylineXY([QgsPointXY(*point) for point in points])


def sides(geometry: QgsGeometry) -> list[Edge]:
    paths = [
        [(p.x(), p.y()) for p in path]
        for path in (geometry.asPolygon() if geometry.area() > 0 else [geometry.asPolyline()])
    ]
    return [(min(a, b), max(a, b)) for path in paths for a, b in zip(path, path[1:]) if a != b]


def edges_of(building: Building) -> list[Edge]:
    return [edge for feature in building["edges"] for edge in sides(feature.geometry())]


def with_corner_moved(edges: list[Edge], corner: Point, to: Point) -> list[Edge]:
    moved = [(to if a == corner else a, to if b == corner else b) for a, b in edges]
    return [(a, b) for a, b in moved if a != b]


def with_path(edges: list[Edge], path: Sequence[Point]) -> list[Edge]:
    """Adds edges along a path whose ends lie on the roof's edges, which are split there."""
    for end in path[0], path[-1]:
        if not any(end in edge for edge in edges):
            point = QgsGeometry.fromPointXY(QgsPointXY(*end))
            split = min(edges, key=lambda edge: line(edge).distance(point))
            edges = [edge for edge in edges if edge != split] + [(split[0], end), (end, split[1])]
    return edges + list(zip(path, path[1:]))


def without_edge(edges: list[Edge], gone: Edge) -> list[Edge]:
    """Removes an edge, and the corners at its ends if they are left in the middle of a straight line."""
    edges = [edge for edge in edges if edge != gone]
    for corner in gone:
        ends = [a if b == corner else b for a, b in edges if corner in (a, b)]
        if len(ends) == 2:
            one, other = (complex(*end) - complex(*corner) for end in ends)
            if abs(cmath.phase(-one / other)) < math.radians(STRAIGHT_DEGREES):
                edges = [edge for edge in edges if corner not in edge] + [(ends[0], ends[1])]
    return edges


def _cells(edges: Iterable[Edge]) -> list[QgsGeometry]:
    return polygons_in(QgsGeometry.polygonize([QgsGeometry.unaryUnion([line(edge) for edge in edges])]))


def _faces(store: Store, edges: list[Edge], old: Building) -> list[QgsGeometry]:
    """What the edges enclose, less the building's courtyards and its neighbours."""
    faces, outline = _cells(edges), old["buildings"][0] if old else None
    for ring in outline.geometry().asPolygon()[1:] if outline else []:
        yard = QgsGeometry.fromPolygonXY([ring])
        faces = [face for face in faces if face.intersection(yard).area() < face.area() / 2]
    whole = QgsGeometry.unaryUnion(faces)
    others = [each for each in store.outlines(whole.boundingBox()) if not outline or each.id() != outline.id()]
    others = [other for other in others if faces and other.geometry().intersects(whole)]
    if others:
        reveal(store.path, others)
        taken = QgsGeometry.unaryUnion([other.geometry() for other in others])
        borders = [side for part in polygons_in(taken) for side in sides(part)]
        room, measure = whole.difference(taken), ruler(store.crs)
        cells = _cells(edges + borders)
        faces = [
            cell
            for cell in cells
            if room.contains(cell.pointOnSurface()) and measure.measureArea(cell) > SMALLEST_FACE_M2
        ]
    return faces


def redraw(store: Store, number: int | None, edges: list[Edge]) -> int:
    """Gives a building these edges, or makes a new building of them. Returns its number."""
    store.allow_verdicts()
    old = {} if number is None else store.building(number)
    faces = _faces(store, edges, old)
    outlines = polygons_in(QgsGeometry.unaryUnion(faces))
    if len(outlines) != 1:
        raise PluginError(
            "That would split the building."
            if outlines
            else "That would leave no roof of its own. To remove a building, reject it."
        )
    number, measure = store.next_number() if number is None else number, ruler(store.crs)
    values = {
        "building_id": number,
        "area_m2": round(measure.measureArea(outlines[0]), 2),
        "faces": len(faces),
        "review": "edited",
    }
    if old:
        outline = store.copy("buildings", old["buildings"][0], **values)
        outline.setGeometry(outlines[0])
    else:
        outline = store.feature("buildings", outlines[0], confidence=1.0, source="drawn", **values)
    uses = Counter(side for face in faces for side in sides(face))
    known = {side: edge["confidence"] for edge in old.get("edges", []) for side in sides(edge.geometry())}
    new = {
        "buildings": [outline],
        "faces": [
            store.feature("faces", face, building_id=number, area_m2=round(measure.measureArea(face), 2))
            for face in faces
        ],
        "edges": [
            store.feature(
                "edges",
                line(side),
                building_id=number,
                kind="outline" if count == 1 else "inner",
                length_m=round(measure.measureLength(line(side)), 2),
                confidence=known.get(side, 1.0),
            )
            for side, count in uses.items()
        ],
        "corners": [
            store.feature("corners", QgsGeometry.fromPointXY(QgsPointXY(*corner)), building_id=number)
            for corner in sorted({corner for side in uses for corner in side})
        ],
    }
    store.change(old, new)
    return number
