"""True metres on the ground, whatever the map's units.

The ground frame is the map's, scaled so that a unit is a metre near one place, with y down like an image's.
"""

from functools import lru_cache

import numpy as np
from affine import Affine
from pyproj import CRS, Transformer

from ...arrays import Array
from ...errors import InputError


@lru_cache(maxsize=16)
def _to_angles(crs: CRS) -> Transformer:
    return Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)


class Ruler:
    """Measures in a CRS that may be in degrees, feet or Web Mercator's stretched metres."""

    def __init__(self, crs: CRS) -> None:
        self.crs = crs
        self._unit = crs.axis_info[0].unit_conversion_factor if crs.axis_info else 1.0
        self._geod = crs.get_geod()
        if self._geod:
            self._to_angles = _to_angles(crs)
            self._degrees = np.degrees(crs.geodetic_crs.axis_info[0].unit_conversion_factor)  # type: ignore[union-attr]

    def scales(self, points: Array) -> Array:
        """For each of (n, 2) map points, the 2 x 2 matrix that takes a step on the map to one on the ground."""
        along_x, along_y = np.full((2, len(points)), self._unit)
        between = np.full(len(points), np.pi / 2)
        if self._geod:
            step = 1e-5 if self.crs.is_geographic else 1.0
            x, y = (points[:, None] + [[0, 0], [step, 0], [0, step]]).T
            lon, lat = np.multiply(self._to_angles.transform(x, y), self._degrees)
            bearing, _, metres = self._geod.inv(lon[[0, 0]], lat[[0, 0]], lon[1:], lat[1:])
            if not (np.isfinite(metres) & (metres > 0)).all():
                raise InputError(
                    f"The coordinates {x[0, 0]:g}, {y[0, 0]:g} are not on Earth in {self.crs.name}. Is the CRS right?"
                )
            (along_x, along_y), between = metres / step, np.radians(bearing[0] - bearing[1])
        rows = [along_x, along_y * np.cos(between).round(12)], [0 * along_x, -along_y * abs(np.sin(between))]
        return np.moveaxis(np.array(rows), 2, 0)

    def ground_from_map(self, x: float, y: float) -> Affine:
        """The ground frame whose origin is the map point (x, y) and whose x axis is the map's."""
        (a, b), (d, e) = self.scales(np.array([[x, y]]))[0].tolist()
        return Affine(a, b, 0, d, e, 0) @ Affine.translation(-x, -y)
