"""Labelled façades, from indexes of photos with window masks."""

from dataclasses import dataclass

import shapely

from ...engine.arrays import Array, Image
from ...engine.frames import polygons_in, trace
from .indexes import Row

WINDOW, UNLABELLED = 1, 255
SMALLEST_PX2 = 16


@dataclass(frozen=True)
class Facade:
    image: Image
    windows: Array
    """Polygons in the image's pixels."""
    unknown: Array | None = None
    """True where the photo is not labelled."""


def labelled_windows(row: Row, mask: Array) -> Array:
    """The row's own polygons, which keep touching windows apart, or else the mask's regions."""
    windows = row.polygons() if row.fields.get("polygons") else trace(mask == WINDOW)
    return windows[shapely.area(windows) >= SMALLEST_PX2]


def facades_of(rows: list[Row]) -> list[Facade]:
    facades = []
    for row in rows:
        mask = row.mask()
        unknown = mask == UNLABELLED
        windows = shapely.simplify(polygons_in(labelled_windows(row, mask)), 0.4)
        facades.append(Facade(row.image(), windows, unknown if unknown.any() else None))
    return facades
