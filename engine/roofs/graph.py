"""A roof as corners joined by edges, and roofs as faces that meet along edges."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely
from affine import Affine

from ..arrays import Array
from ..frames import as_complex, as_points, move_points
from ..io.vector.table import Table

STRAIGHT = np.cos(np.radians(172))
PROBE = 0.002
"""How far beside an edge, as a share of its length, its faces are looked for."""


@dataclass(frozen=True)
class Graph:
    corners: Array
    """(n, 2) coordinates."""
    edges: Array
    """(m, 2) corner indices."""

    @classmethod
    def of_polygons(cls, polygons: Any) -> "Graph":
        """The sides of polygons that meet corner to corner, each side once."""
        points, ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(polygons)), return_index=True)
        # Pairs sort far faster as complex numbers than as rows.
        corners, index = np.unique(as_complex(points), return_inverse=True)
        sides = np.sort(np.column_stack([index[:-1], index[1:]])[(ring[:-1] == ring[1:]) & (index[:-1] != index[1:])])
        edges = as_points(np.unique(as_complex(sides))).astype(int)
        return cls(as_points(corners), edges)

    def moved(self, transform: Affine) -> "Graph":
        return replace(self, corners=move_points(transform, self.corners))

    def lines(self) -> Array:
        return np.asarray(shapely.linestrings(self.corners[self.edges]))

    def faces(self) -> Array:
        """The polygons that the edges enclose, courtyards included."""
        return np.asarray(shapely.get_parts(shapely.polygonize([shapely.union_all(self.lines())])))

    def neighbours(self) -> list[set[int]]:
        joined: list[set[int]] = [set() for _ in self.corners]
        for a, b in self.edges.tolist():
            if a != b:
                joined[a].add(b)
                joined[b].add(a)
        return joined

    def without_straight_corners(self) -> "Graph":
        """Drops the corners that only sit in the middle of an edge."""
        joined, points = self.neighbours(), as_complex(self.corners)
        kept = np.ones(len(points), bool)
        for corner, others in enumerate(joined):
            if len(others) == 2:
                a, b = others
                turn = (points[a] - points[corner]) * (points[b] - points[corner]).conjugate()
                if b not in joined[a] and turn.real <= STRAIGHT * abs(turn):
                    joined[a] ^= {corner, b}
                    joined[b] ^= {corner, a}
                    others.clear()
                    kept[corner] = False
        edges = np.array([(a, b) for a, others in enumerate(joined) for b in others if a < b], int).reshape(-1, 2)
        return Graph(self.corners[kept], (np.cumsum(kept) - 1)[edges])


@dataclass(frozen=True)
class RoofGraph:
    """The faces and edges of any number of roofs, with their attributes, and which faces meet along each edge.

    Faces are matched to edges by position, so the two need not share their vertices. A shape may be missing.
    """

    faces: Table
    edges: Table
    roof_of_face: Array
    roof_of_edge: Array
    ends: Array
    """(edges, 2, 2) each edge's first and last point."""
    sides: Array
    """(edges, 2) the rows of the roof's faces to the left and to the right, with y up. -1 where there is none."""

    @classmethod
    def of_tables(cls, faces: Table, edges: Table, roof_of_face: Array, roof_of_edge: Array) -> "RoofGraph":
        points, edge = shapely.get_coordinates(edges.geometry, return_index=True)
        drawn, first, count = np.unique(edge, return_index=True, return_counts=True)
        ends = np.full((len(edges.geometry), 2, 2), np.nan)
        ends[drawn] = points[np.column_stack([first, first + count - 1])]
        start, end = as_complex(ends[drawn]).T
        probes = ((start + end) / 2)[:, None] + (end - start)[:, None] * [PROBE * 1j, -PROBE * 1j]
        probe, face = shapely.STRtree(faces.geometry).query(shapely.points(as_points(probes.ravel())), "intersects")
        own = roof_of_face[face] == roof_of_edge[drawn[probe // 2]]
        sides = np.full((len(ends), 2), -1)
        sides[drawn[probe[own] // 2], probe[own] % 2] = face[own]
        return cls(faces, edges, roof_of_face, roof_of_edge, ends, sides)

    @property
    def is_inner(self) -> Array:
        """The edges along which two faces meet."""
        return np.asarray((self.sides >= 0).all(1))

    def beside(self, values: Array, outside: Any = np.nan) -> Array:
        """(edges, 2) of a value that each face has, those to the left and to the right of each edge."""
        return np.asarray(np.append(values, outside)[self.sides])
