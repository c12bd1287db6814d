"""A roof as corners joined by edges."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely
from affine import Affine

from ..arrays import Array
from ..frames import as_complex, as_points, move_points

STRAIGHT = np.cos(np.radians(172))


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
