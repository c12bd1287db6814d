"""Corrections to which buildings there are."""

import numpy as np
import shapely

from ...arrays import Array
from ...errors import InputError
from ...frames import as_complex, as_points, polygons_in
from ..measurement.columns import Layers
from .draft import DRAWN, Building, Draft
from .faces import SNAP_M, cells, is_narrower, outline_of, tiled, valid, vertices, without_straight_corners
from .moves import STRAIGHT_DEGREES, WALL_M
from .neighbours import SMALLEST_M2, resolve_overlaps

GAP_M = 2.0
"""The widest gap that a merge closes."""
REACH_M = 1.5
"""A roof that is read again is pulled onto its outline from this far."""


def draw(draft: Draft, polygon: shapely.Geometry) -> None:
    if len(outlines := valid(polygon)) != 1 or outlines[0].area < SMALLEST_M2:
        raise InputError(f"A roof's outline must not cross itself, and must enclose {SMALLEST_M2:g} m² or more.")
    building = Building(tiled(outlines, outlines[0]), [], DRAWN)
    draft.buildings.append(building)
    resolve_overlaps(draft, building)


def _pulled(faces: Array, outline: shapely.Geometry) -> Array:
    """Each corner of the faces' own outline goes to the new one's corner that it is nearest to, or else to its side."""
    own, corners = vertices(outline_of(faces)), vertices(outline)
    lines = shapely.shortest_line(shapely.points(as_points(own)), outline.boundary)
    targets, apart = as_complex(shapely.get_coordinates(lines)[1::2]), abs(own[:, None] - corners)
    is_mutual = (apart.argmin(0)[apart.argmin(1)] == np.arange(len(own))) & (apart.min(1) < REACH_M)
    targets[is_mutual] = corners[apart.argmin(1)[is_mutual]]
    moves = {old: new for old, new in zip(own, targets, strict=True) if abs(new - old) < REACH_M}
    return valid(shapely.transform(faces, lambda at: as_points(np.array([moves.get(z, z) for z in as_complex(at)]))))


def place(draft: Draft, _: shapely.Geometry, roof: Layers, building_id: int | None = None) -> None:
    """Adds a roof that the model read where a person pointed. With an id, it gives that building its faces instead."""
    faces, read = valid(draft.on_ground(roof["faces"].geometry)), roof["buildings"].row(0)
    draft.evidence, values = roof, {"source": read["source"], "confidence": read["confidence"]}
    if building_id is None:
        building = Building(tiled(faces, outline_of(faces)), [], {**values, "review": "accepted"})
        draft.buildings.append(building)
        resolve_overlaps(draft, building)
    else:
        building = draft.numbered(building_id)
        faces = tiled(_pulled(faces, outline := building.outline), outline)
        building.correct(without_straight_corners(faces, np.setdiff1d(vertices(faces), vertices(outline)), 0.1))


def merge(draft: Draft, points: shapely.Geometry) -> None:
    """The larger one keeps its id. Two roofs of one face each become one face."""
    kept, other = sorted(map(draft.at, points.geoms), key=lambda each: -each.outline.area)
    if kept is other:
        raise InputError("Click two different buildings.")
    joining = valid(shapely.snap(other.faces, shapely.extract_unique_points(kept.outline), WALL_M))
    faces = np.concatenate(
        [valid(shapely.snap(kept.faces, shapely.multipoints(as_points(vertices(joining))), WALL_M)), joining]
    )
    outline = outline_of(faces)
    closed = outline.buffer(GAP_M / 2, join_style="mitre").buffer(-GAP_M / 2, join_style="mitre")
    gaps = valid(closed.difference(outline.buffer(SNAP_M / 2, join_style="mitre")))
    gaps = gaps[shapely.dwithin(gaps, kept.outline, WALL_M) & shapely.dwithin(gaps, other.outline, WALL_M)]
    gaps = gaps[~is_narrower(gaps, SNAP_M)]
    bridged = shapely.union_all([outline, *shapely.buffer(gaps, SNAP_M, join_style="mitre")])
    outlines = valid(shapely.snap(bridged, shapely.extract_unique_points(outline), 5 * SNAP_M))
    if len(outlines) != 1:
        raise InputError(f"Those buildings are not side by side within {GAP_M:g} m. Drag a wall closer first.")
    faces = outlines if len(faces) == 2 else tiled(faces, outlines[0])
    seam = faces[shapely.dwithin(faces, other.outline, SNAP_M)]
    kept.correct(without_straight_corners(faces, vertices(seam), STRAIGHT_DEGREES / 8))
    kept.parents += other.parents
    draft.buildings.remove(other)
    resolve_overlaps(draft, kept)


def _prolonged(path: shapely.Geometry, outline: shapely.Geometry) -> shapely.Geometry:
    """An end that lies within the outline goes straight on to its side."""
    points = as_complex(shapely.get_coordinates(shapely.remove_repeated_points(path)))
    for end, before in (0, 1), (-1, -2):
        start, step = shapely.Point(as_points(points[end])), points[end] - points[before]
        if outline.contains(start) and outline.boundary.distance(start) > SNAP_M:
            ray = shapely.LineString(as_points(points[end] + np.array([0, outline.length * step / abs(step)])))
            crossings = vertices(ray.intersection(outline.boundary))
            points[end] = crossings[abs(crossings - points[end]).argmin()]
    return shapely.LineString(as_points(points))


def split(draft: Draft, path: shapely.Geometry) -> None:
    """Cuts the building that most of the path lies on. The largest part keeps its id."""
    if not path.length or not (crossed := draft.near(path)):
        raise InputError("Draw the line across a roof.")
    building = max(crossed, key=lambda each: each.outline.intersection(path).length)
    parts = cells(building.outline, [_prolonged(path, building.outline)])
    if len(parts := polygons_in(parts[shapely.area(parts) >= SMALLEST_M2])) < 2:
        raise InputError("That line cuts nothing off. Draw it right across the roof.")
    draft.buildings.remove(building)
    draft.buildings += [Building(tiled(building.faces, part), building.parents, {"review": "edited"}) for part in parts]
