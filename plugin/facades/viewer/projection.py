"""Between a photo's own pixels, in which windows are stored, and those of the picture that the viewer shows."""

from __future__ import annotations

import math
from collections.abc import Sequence

from qgis.PyQt.QtGui import QTransform

from ..quads import Quad


def _times(matrix: QTransform, x: float, y: float, z: float) -> tuple[float, float, float]:
    m = matrix
    return (
        m.m11() * x + m.m12() * y + m.m13() * z,
        m.m21() * x + m.m22() * y + m.m23() * z,
        m.m31() * x + m.m32() * y + m.m33() * z,
    )


class Projection:
    """An ordinary photo is shown as it is."""

    def to_view(self, corners: Quad) -> Quad | None:
        """None for a window that is not in the view."""
        return corners

    def from_view(self, corners: Quad) -> Quad:
        return corners


class PanoramaView(Projection):
    """A pinhole view of an equirectangular photo. A ray is (right, down, ahead)."""

    def __init__(self, photo: Sequence[int], view: Sequence[int], ray_from_view: list[list[float]]) -> None:
        self._photo, self._view = photo, view
        self._ray_from_view = QTransform(*(number for line in ray_from_view for number in line))
        self._view_from_ray = self._ray_from_view.inverted()[0]

    def to_view(self, corners: Quad) -> Quad | None:
        points = []
        for x, y in corners:
            right, down = (x / self._photo[0] - 0.5) * math.tau, (y / self._photo[1] - 0.5) * math.pi
            ray = math.sin(right) * math.cos(down), math.sin(down), math.cos(right) * math.cos(down)
            across, below, depth = _times(self._view_from_ray, *ray)
            if depth <= 0:
                return None
            points.append((across / depth, below / depth))
        is_inside = all(0 <= sum(own) / len(own) <= size for own, size in zip(zip(*points), self._view))
        return points if is_inside else None

    def from_view(self, corners: Quad) -> Quad:
        """A window across the place where the panorama's ends join stays in one piece, and passes the right end."""
        (width, height), points = self._photo, []
        for right, down, ahead in (_times(self._ray_from_view, x, y, 1) for x, y in corners):
            share_down = math.atan2(down, math.hypot(right, ahead)) / math.pi
            points.append(((math.atan2(right, ahead) / math.tau + 0.5) * width, (share_down + 0.5) * height))
        last = max(x for x, _ in points)
        return [(x + width * (last - x > width / 2), y) for x, y in points]
