"""Which building each stored part belongs to, and whether the layers agree on a building's shape."""

from dataclasses import dataclass

import numpy as np
import shapely
from pyproj import CRS

from ...arrays import Array
from ...frames import as_complex
from ...io.raster.geodesy import Ruler
from ..measurement.columns import Layers, numbers
from .stored import PARTS

TOLERANCE_M = 0.005


def owners_of(layers: Layers) -> dict[str, Array]:
    """For each feature, the row of the building with its `building_id`, the nearest one if several have it; or -1."""
    outlines, ids = layers["buildings"].geometry, numbers(layers["buildings"], "building_id")
    order, owners = ids.argsort(kind="stable"), {"buildings": np.arange(len(ids))}
    for layer in PARTS:
        shapes, wanted = layers[layer].geometry, numbers(layers[layer], "building_id")
        first, last = (np.searchsorted(ids[order], wanted, side) for side in ("left", "right"))
        counts = np.where(np.isnan(wanted) | shapely.is_missing(shapes), 0, last - first)
        owner = np.where(counts > 0, np.append(order, -1)[first], -1)
        least = np.full(len(shapes), np.inf)
        for rank in range(counts.max(initial=0) if (counts > 1).any() else 0):
            rows = np.flatnonzero((counts > 1) & (counts > rank))
            candidates = order[first[rows] + rank]
            distances = shapely.distance(shapely.point_on_surface(shapes[rows]), outlines[candidates])
            nearer = distances < least[rows]
            owner[rows[nearer]], least[rows[nearer]] = candidates[nearer], distances[nearer]
        owners[layer] = owner
    return owners


@dataclass(frozen=True)
class Agreement:
    """For each building, whether its faces agree with something else."""

    outline: Array
    edges: Array
    corners: Array
    measures: Array

    @property
    def whole(self) -> Array:
        return np.asarray(self.outline & self.edges & self.corners & self.measures)


def _centres(shapes: Array) -> Array:
    return as_complex(shapely.bounds(shapely.centroid(shapes)).reshape(-1, 4)[:, :2])


def agreement(layers: Layers, owners: dict[str, Array], crs: CRS) -> Agreement:
    """Compares areas, lengths, counts and centres, which is quick, and which no edit by hand leaves all the same."""
    outlines, faces, count = layers["buildings"].geometry, layers["faces"].geometry, len(owners["buildings"])
    origins, square_metres = _centres(outlines), np.full(count, np.nan)
    if (placed := np.isfinite(origins)).any():
        points = np.column_stack([origins.real, origins.imag])[placed]
        square_metres[placed] = abs(np.linalg.det(Ruler(crs).scales(points)))
    tolerance, origin_of = TOLERANCE_M / square_metres**0.5, np.append(origins, 0)

    def total(of: Array, values: Array) -> Array:
        np.add.at(totals := np.zeros(count + 1, values.dtype), of, values)
        return totals[:-1]

    def vertices(layer: str) -> tuple[Array, Array]:
        """How many different ones each building has, and their sum."""
        points, feature = shapely.get_coordinates(layers[layer].geometry, return_index=True)
        of, points = owners[layer][feature], as_complex(points)
        order = np.lexsort([points.imag, points.real, of])
        order = order[(np.diff(of[order], prepend=-2) != 0) | (np.diff(points[order], prepend=np.inf) != 0)]
        return total(of[order], np.ones(len(order))), total(of[order], points[order] - origin_of[of[order]])

    def has_same_vertices(layer: str) -> Array:
        number, middle = vertices(layer)
        return np.asarray((number == of_faces[0]) & (abs(middle - of_faces[1]) < tolerance))

    of_face, of_faces, areas, area = owners["faces"], vertices("faces"), shapely.area(faces), shapely.area(outlines)
    moments = total(of_face, areas * (_centres(faces) - origin_of[of_face]))
    sides = total(of_face, shapely.length(faces)) + shapely.length(outlines)
    misread = abs(areas * np.append(square_metres, 0)[of_face] - numbers(layers["faces"], "area_m2"))
    return Agreement(
        outline=(shapely.get_type_id(outlines) == shapely.GeometryType.POLYGON)
        & (abs(total(of_face, areas) - area) < tolerance * area**0.5)
        & (abs(moments) < tolerance * area),
        edges=has_same_vertices("edges")
        & (abs(2 * total(owners["edges"], shapely.length(layers["edges"].geometry)) - sides) < 4 * tolerance),
        corners=has_same_vertices("corners"),
        measures=total(of_face, 1.0 * ~(misread < 0.02 + 0.005 * numbers(layers["faces"], "area_m2"))) == 0,
    )
