"""Measures roofs on a surface model or a point cloud."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS

from ...arrays import Array
from ...frames import move_shapes
from ...io.elevation.source import Elevation
from ..graph import Graph
from ..types import Roof
from .columns import ELEVATION, USER, Layers, changed, numbers, source_of
from .fitting import LOOSE_M, fit_planes, heights_on
from .layers import measure_layers, without_roles
from .plan import Plan, aspect_of, centres, move_steps
from .planes import of_roofs
from .sampling import SampledRoof, face_of, sample_roof
from .segmentation import corrected
from .splitting import HAIR_M

FLAT_DEGREES, BEYOND_M = 3, 2.5
LEAST_SHARE, NEAR_PLANE, ON_PLANE = 0.35, 0.7, 0.7
"""The share of a face's points that lie on its plane; or, on a rough surface, near it, and at most of those on it."""
WALL_M = 3
"""A soft surface smears a wall over this width. A narrower face that seems steeper than 45 degrees is that wall."""
AT_GROUND_CONFIDENCE = 0.1
"""What is left of the confidence of a building that is no higher than the ground."""


def _planes(roof: SampledRoof) -> Array:
    """(faces, 4) the rise along x and along y, the height at the centroid and the ground's elevation, or NaN."""
    fits, sizes = roof.fits, roof.fits.sizes + roof.low_counts
    planes = np.where((fits.is_sound & (fits.support >= LEAST_SHARE * sizes))[:, None], fits.planes, np.nan)
    # A surface from stereo imagery is rough: most of a face's points are near its plane, but few are on it.
    may_be_rough = fits.support < ON_PLANE * fits.sizes
    loose = fit_planes(roof.points, np.where(may_be_rough[roof.labels], roof.labels, -1), len(planes), LOOSE_M)
    is_rough = loose.is_sound & (loose.support >= NEAR_PLANE * sizes) & (fits.support < ON_PLANE * loose.support)
    planes[is_rough] = loose.planes[is_rough]
    if roof.is_soft:
        is_narrow = 4 * shapely.area(roof.faces) < WALL_M * shapely.length(roof.faces)
        planes[is_narrow & (np.hypot(planes[:, 0], planes[:, 1]) > 1)] = np.nan
    # A plane that leaves the roof's points far behind at some corner was fitted to a wall, or to a part of the face.
    corners, face = shapely.get_coordinates(roof.faces, return_index=True)
    at_corners, own = heights_on(planes[face], corners), roof.points[roof.labels >= 0, 2]
    lowest = np.fmax(own.min(initial=np.inf) - BEYOND_M, roof.ground)
    planes[face[(at_corners < lowest) | (at_corners > own.max(initial=-np.inf) + BEYOND_M)]] = np.nan
    heights = heights_on(planes, centres(roof.faces)) - roof.ground
    return np.column_stack([planes[:, :2], heights, np.full(len(planes), roof.ground)])


def _with_faces(roof: Roof, faces: Array) -> Roof:
    """An edge that the heights added is as sure as its roof."""
    # The way to the roof's own frame and back has rounded the corners that it had.
    faces = shapely.snap(faces, shapely.multipoints(roof.graph.corners), HAIR_M / 1000)
    graph, outline = Graph.of_polygons(faces), shapely.union_all(faces)
    middles = shapely.points(graph.corners[graph.edges].mean(1))
    new, old = shapely.STRtree(roof.graph.lines()).query(middles, "dwithin", 0.01)
    confidence = np.full(len(middles), roof.confidence)
    confidence[new] = roof.edge_confidence[old]
    parents = face_of(roof.faces, shapely.get_coordinates(shapely.point_on_surface(faces)))
    on_outline = shapely.dwithin(outline.boundary, middles, HAIR_M)
    roof = replace(roof, outline=outline, faces=faces, graph=graph, on_outline=on_outline)
    return replace(roof, edge_confidence=confidence, slopes=roof.slopes[parents])


def fit_roof(roof: Roof, elevation: Elevation, map_from_ground: Affine, may_redraw: bool) -> tuple[Roof, Array]:
    """A new roof as the heights correct it, and its planes as `with_planes` takes them."""
    ground_from_frame = Affine.translation(*np.round(roof.outline.centroid.coords[0]))
    sampled = sample_roof(move_shapes(~ground_from_frame, roof.faces), elevation, map_from_ground @ ground_from_frame)
    if sampled.is_at_ground:
        roof = replace(roof, confidence=roof.confidence * AT_GROUND_CONFIDENCE)
    elif may_redraw and (redrawn := corrected(sampled)) is not sampled:
        sampled, roof = redrawn, _with_faces(roof, move_shapes(ground_from_frame, redrawn.faces))
    planes = _planes(sampled)
    planes[:, :2] = move_steps(map_from_ground, planes[:, :2])
    return roof, planes


def with_planes(layers: Layers, crs: CRS, planes: Array) -> Layers:
    """Stores the faces' planes where the user has given nothing.

    `planes` is (faces, 4): a step uphill on the map, as long on the ground as the rise in a metre; the height at the
    centroid; and the elevation of the ground. NaN leaves a value as it is.
    """
    plan, faces = Plan(layers, crs), layers["faces"]
    falls = -plan.on_ground(planes[:, :2], plan.graph.roof_of_face)
    pitch = np.degrees(np.arctan(abs(falls))).round(1)
    columns = {"height_m": np.where(np.isnan(pitch), numbers(faces, "height_m"), planes[:, 2].round(2))}
    for name, values in ("pitch", pitch), ("aspect", np.where(pitch < FLAT_DEGREES, np.nan, aspect_of(falls))):
        is_kept = np.isnan(pitch) | ((source := source_of(faces, name)) == USER)
        columns[name] = np.where(is_kept, numbers(faces, name), values)
        columns[f"{name}_source"] = np.where(is_kept, source, ELEVATION)
    ground, is_known = of_roofs(plan, layers, "ground_elevation_m"), np.isfinite(planes[:, 3])
    ground[plan.graph.roof_of_face[is_known]] = planes[is_known, 3].round(2)
    buildings = changed(layers["buildings"], ground_elevation_m=ground[plan.roof_of_building])
    return without_roles(layers | {"buildings": buildings, "faces": changed(faces, **columns)})


def with_heights(
    layers: Layers, crs: CRS, elevation: Elevation, report: Callable[[float], None] = lambda share: None
) -> Layers:
    """Measures stored roofs. Their geometry, their confidence and the user's corrections stay as they are."""
    plan, shapes = Plan(layers, crs), layers["faces"].geometry
    planes, (drawn,) = np.full((len(shapes), 4), np.nan), np.nonzero(plan.areas > 0)
    drawn = drawn[plan.graph.roof_of_face[drawn].argsort(kind="stable")]
    roofs, starts = np.unique(plan.graph.roof_of_face[drawn], return_index=True)
    for done, (roof, rows) in enumerate(zip(roofs, np.split(drawn, starts)[1:], strict=True)):
        report(done / len(roofs))
        if plan.ids[roof] >= 0:
            (x, y), middle = plan.axes[roof], np.average(plan.centres[rows], 0, plan.areas[rows])
            map_from_frame = Affine.translation(*middle) @ ~Affine(x.real, y.real, 0, x.imag, y.imag, 0)
            faces = shapely.make_valid(move_shapes(~map_from_frame, shapes[rows]))
            planes[rows] = _planes(sample_roof(faces, elevation, map_from_frame))
            planes[rows, :2] = move_steps(map_from_frame, planes[rows, :2])
    return measure_layers(with_planes(layers, crs, planes), crs)
