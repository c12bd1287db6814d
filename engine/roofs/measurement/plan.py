"""Roofs in true metres. A vector on the ground is a complex number, east + i north, with true north."""

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS

from ...arrays import Array
from ...frames import matrix
from ...io.raster.geodesy import Ruler
from ...io.raster.georeference import converter
from ..graph import RoofGraph
from .columns import Layers, numbers

NORTH_STEP = 1e-5


def downhill_of(aspect: Array) -> Array:
    """Degrees clockwise from north, as unit vectors."""
    return np.asarray(np.exp(1j * np.radians(90 - aspect)))


def aspect_of(downhill: Array) -> Array:
    return np.asarray((90 - np.angle(downhill, deg=True)).round(1) % 360).round(1)


def dot(a: Array, b: Array) -> Array:
    return np.asarray((a * np.conj(b)).real)


def move_steps(transform: Affine, steps: Array) -> Array:
    """Transforms (n, 2) differences between points."""
    return np.asarray(steps @ matrix(transform)[:2, :2].T)


def map_axes(crs: CRS, points: Array) -> Array:
    """(n, 2) the vectors on the ground of a step along the map's x and y. A map that is not on Earth has north up."""
    axes = Ruler(crs).scales(points).transpose(0, 2, 1) @ (1, -1j)
    if crs.geodetic_crs and not crs.is_geographic:
        angles = converter(crs, crs.geodetic_crs)
        longitude, latitude = angles.transform(*points.T)
        here, there = (
            np.column_stack(angles.transform(longitude, latitude + step, direction="INVERSE"))
            for step in (0, NORTH_STEP)
        )
        north = ((there - here) * axes).sum(1)
        axes *= (1j * abs(north) / north)[:, None]
    return np.asarray(axes)


def centres(shapes: Array) -> Array:
    """(n, 2) centroids, NaN where there is no shape."""
    return np.asarray(shapely.bounds(shapely.centroid(shapes)).reshape(-1, 4)[:, :2])


class Plan:
    """The graph of some buildings' layers, measured where each roof stands.

    Attributes:
        ids: the `building_id` of each roof.
        origins: (roofs, 2) a point of each roof on the map.
        areas: of the faces, in square metres.
        centres: of the faces, on the map.
        vectors: from each edge's first point to its last.
        outward: (edges, 2) the unit normals that point out of the left and the right face.
    """

    def __init__(self, layers: Layers, crs: CRS) -> None:
        tables = [layers[name] for name in ("buildings", "faces", "edges")]
        ids = np.concatenate([np.nan_to_num(numbers(table, "building_id"), nan=-1) for table in tables])
        self.ids, roofs = np.unique(ids.astype(int), return_inverse=True)
        self.roof_of_building, of_face, of_edge = np.split(roofs, np.cumsum([len(t.geometry) for t in tables[:2]]))
        self.graph = RoofGraph.of_tables(tables[1], tables[2], of_face, of_edge)
        self.centres = centres(tables[1].geometry)
        self.origins = np.full((len(self.ids), 2), np.nan)
        np.fmax.at(self.origins, roofs, np.concatenate([centres(tables[0].geometry), self.centres, self.middles]))
        self.axes = np.full((len(self.ids), 2), np.nan, complex)
        if (placed := np.isfinite(self.origins).all(1)).any():
            self.axes[placed] = map_axes(crs, self.origins[placed])
        self.areas = self.area(tables[1].geometry, of_face)
        self.vectors = self.on_ground(self.graph.ends[:, 1] - self.graph.ends[:, 0], of_edge)
        self.outward = np.exp(1j * np.angle(self.vectors))[:, None] * [-1j, 1j]

    @property
    def middles(self) -> Array:
        return np.asarray(self.graph.ends.mean(1))

    def on_ground(self, steps: Array, roofs: Array) -> Array:
        """(n, 2) steps on the map, each at one of the roofs, as vectors."""
        return np.asarray((steps * self.axes[roofs]).sum(-1))

    def area(self, shapes: Array, roofs: Array) -> Array:
        x, y = self.axes[roofs].T
        return np.asarray(shapely.area(shapes) * abs((x.conj() * y).imag))

    def lengths(self) -> Array:
        """Of the edges, along all their vertices."""
        points, edge = shapely.get_coordinates(self.graph.edges.geometry, return_index=True)
        steps = abs(self.on_ground(np.diff(points, axis=0), self.graph.roof_of_edge[edge[1:]]))
        return np.bincount(edge[1:], steps * (edge[1:] == edge[:-1]), len(self.vectors)).astype(float)

    def face_totals(self, values: Array) -> Array:
        """For each roof, the sum of a value of its faces."""
        totals = np.zeros(len(self.ids), np.result_type(values, float))
        np.add.at(totals, self.graph.roof_of_face, values)
        return totals

    def edge_totals(self, values: Array) -> Array:
        return np.bincount(self.graph.roof_of_edge, values, len(self.ids))
