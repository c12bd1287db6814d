"""A window's four corners, in the photo's pixels: top-left, bottom-left, bottom-right, top-right."""

from __future__ import annotations

import cmath
from collections.abc import Sequence

from qgis.core import QgsFeature, QgsGeometry, QgsPointXY

from ..common import PluginError

Quad = Sequence[tuple[float, float]]


def quad_of(window: QgsFeature) -> Quad:
    return [(point.x(), point.y()) for point in window.geometry().vertices()][:-1]


def polygon_of(corners: Quad) -> QgsGeometry:
    """From four corners in any order. They must make a convex shape."""
    points = [complex(round(x, 2), round(y, 2)) for x, y in corners]
    middle = sum(points) / 4
    points.sort(key=lambda point: -cmath.phase(point - middle))
    sides = [points[(at + 1) % 4] - points[at] for at in range(4)]
    if len(points) != 4 or any((sides[at - 1].conjugate() * sides[at]).imag > -1 for at in range(4)):
        raise PluginError("A window needs four separate corners, with none pointing inwards.")
    first = max(range(4), key=lambda at: (sides[at] / abs(sides[at]) - sides[at - 2] / abs(sides[at - 2])).imag)
    return QgsGeometry.fromPolygonXY([[QgsPointXY(p.real, p.imag) for p in points[first:] + points[:first]]])
