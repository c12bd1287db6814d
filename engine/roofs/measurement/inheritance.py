"""What the faces and edges of an edited roof take over from those that they replace."""

import numpy as np
import shapely
from pyproj import CRS

from ...arrays import Array
from ...io.vector.table import Table
from .columns import ELEVATION, IMAGERY, USER, Layers, changed, numbers, source_of, words
from .plan import Plan, centres, dot
from .planes import of_roofs, stored_downhill, stored_planes

SAME, ALIKE, PART = 0.99, 0.7, 0.25
"""Overlaps at which a face is its predecessor, resembles it, and has a fair part in it."""
ON_LINE_M, MOVED_M, PARALLEL = 0.05, 3.0, np.cos(np.radians(30))


def _best(count: int, new: Array, old: Array, scores: Array) -> Array:
    """For each of `count` new rows, the old row of its pair with the highest positive score, or -1."""
    order = np.flatnonzero(scores > 0)
    order = order[scores[order].argsort()]
    best = np.full(count, -1)
    best[new[order]] = old[order]
    return best


def _taken(values: Array, rows: Array) -> Array:
    """NULL at the row -1."""
    return np.asarray(np.append(values, np.array([None]).astype(values.dtype))[rows])


def _overlaps(table: Table, before: Table) -> tuple[Array, Array, Array, Array]:
    """The pairs of a new and an old polygon that meet, with the share of each that the other covers."""
    shapes, earlier = shapely.make_valid(table.geometry), shapely.make_valid(before.geometry)
    new, old = shapely.STRtree(earlier).query(shapes, "intersects")
    shared = shapely.area(shapely.intersection(shapes[new], earlier[old]))
    new, old, shared = new[shared > 0], old[shared > 0], shared[shared > 0]
    return new, old, shared / shapely.area(shapes[new]), shared / shapely.area(earlier[old])


def _faces(faces: Table, before: Layers, plan: Plan) -> tuple[Table, Array]:
    earlier, count = before["faces"], len(faces.geometry)
    new, old, of_new, of_old = _overlaps(faces, earlier)
    mutual = np.minimum(of_new, of_old)
    is_part = (of_new > PART) | (of_old > ALIKE) & (of_new > PART / 2)
    columns = {"face_id": _taken(numbers(earlier, "face_id"), _best(count, new, old, mutual * (mutual > 0.5)))}
    for name in "aspect", "pitch":
        source = source_of(earlier, name)
        scores = np.select(
            [source[old] == USER, source[old] == ELEVATION, source[old] == IMAGERY],
            [(1 + of_new) * is_part, of_new * (of_new > ALIKE), mutual > SAME],
        )
        rows = _best(count, new, old, scores)
        columns |= {name: _taken(numbers(earlier, name), rows), f"{name}_source": _taken(source, rows)}
    heights, rows = np.full(count, np.nan), _best(count, new, old, of_new * (of_new > ALIKE))
    heights[rows >= 0] = stored_planes(plan, before).heights(rows[rows >= 0], centres(faces.geometry[rows >= 0]))
    # A face that was only reshaped still falls much as it did, so its old aspect is the evidence for the new one.
    downhill, (x, y) = stored_downhill(before), plan.axes[plan.graph.roof_of_face].T
    on_map = np.column_stack([dot(downhill, 1j * y) / dot(x, 1j * y), dot(downhill, 1j * x) / dot(y, 1j * x)])
    slopes = np.vstack([np.column_stack([on_map, downhill == 0]), [np.nan] * 3])
    alike = _best(count, new, old, mutual * (mutual > ALIKE))
    return changed(faces, height_m=heights.round(2), **columns), slopes[alike]


def _edges(edges: Table, before: Table, plan: Plan, new_plan: Plan) -> Table:
    """A corrected role goes to the edges that lie along the old one, or else to the one that it was moved to."""
    (corrected,) = np.nonzero(words(before, "role_source") == USER)
    new, old = (pairs.ravel() for pairs in np.meshgrid(np.arange(len(edges.geometry)), corrected))
    metres = abs(plan.axes[plan.graph.roof_of_edge[old]]).mean(1)
    cosines = abs(dot(new_plan.outward[new, 0], plan.outward[old, 0]))
    apart = metres * np.minimum(
        shapely.distance(shapely.centroid(edges.geometry[new]), before.geometry[old]),
        shapely.distance(edges.geometry[new], shapely.centroid(before.geometry[old])),
    )
    rows = _best(len(edges.geometry), new, old, ((apart < ON_LINE_M) & (cosines > PARALLEL)) * cosines)
    is_new = ~np.isin(
        shapely.to_wkb(shapely.normalize(edges.geometry)), shapely.to_wkb(shapely.normalize(before.geometry))
    )
    moved = MOVED_M - metres * shapely.hausdorff_distance(edges.geometry[new], before.geometry[old])
    heirs = _best(len(before.geometry), old, new, moved * (is_new[new] & ~np.isin(old, rows) & (rows[new] < 0)))
    rows[heirs[heirs >= 0]] = np.flatnonzero(heirs >= 0)
    return changed(edges, **{name: _taken(words(before, name), rows) for name in ("role", "role_source")})


def inherit(layers: Layers, before: Layers, crs: CRS) -> tuple[Layers, Array]:
    """The layers with the values that carry over, and the evidence for the aspects that do not."""
    plan, buildings = Plan(before, crs), layers["buildings"]
    faces, slopes = _faces(layers["faces"], before, plan)
    new, old, share, _ = _overlaps(buildings, before["buildings"])
    rows = _best(len(buildings.geometry), new, old, share)
    was_measured = plan.face_totals(np.isfinite(numbers(before["faces"], "height_m"))) > 0
    typed_eaves = np.where(was_measured, np.nan, of_roofs(plan, before, "eave_height_m"))[plan.roof_of_building]
    return layers | {
        "buildings": changed(
            buildings,
            eave_height_m=_taken(typed_eaves, rows),
            ground_elevation_m=_taken(numbers(before["buildings"], "ground_elevation_m"), rows),
        ),
        "faces": faces,
        "edges": _edges(layers["edges"], before["edges"], plan, Plan(layers, crs)),
    }, slopes
