"""What surface models and point clouds have in common."""

from typing import NamedTuple, Protocol

from pyproj import CRS

from ...arrays import Array


class Samples(NamedTuple):
    points: Array
    """(n, 3) x, y and height."""
    is_ground: Array
    """Which are classified as ground."""


class HeightFile(Protocol):
    """All in the file's own coordinates and units."""

    path: str
    crs: CRS | None
    bounds: tuple[float, float, float, float]
    metres_per_height: float | None
    """None if the file does not say, or says it through its CRS."""

    def read(self, low: Array, high: Array, spacing: float) -> Samples:
        """The samples between two corners, thinned to about `spacing` if they are denser."""
