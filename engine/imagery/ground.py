"""True metres on the ground, whatever the map's units.

The ground frame is the map's, scaled so that a unit is a metre near one place, with y down like an image's.
"""

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Transformer

from ..arrays import Array
from ..errors import InputError


class Ruler:
    """Measures in a CRS that may be in degrees, feet or Web Mercator's stretched metres."""

    def __init__(self, crs: CRS) -> None:
        self.crs = crs
        self._unit = crs.axis_info[0].unit_conversion_factor if crs.axis_info else 1.0
        self._geod = crs.get_geod()
        if self._geod:
            degrees = CRS.from_dict({"proj": "longlat", "a": self._geod.a, "b": self._geod.b})
            self._to_degrees = Transformer.from_crs(crs, degrees, always_xy=True)

    def ground_from_map(self, x: float, y: float) -> Affine:
        """The ground frame whose origin is the map point (x, y) and whose x axis is the map's."""
        east, north = np.eye(2) * self._unit
        if self._geod:
            step = 1e-5 if self.crs.is_geographic else 1.0
            lon, lat = self._to_degrees.transform([x, x + step, x], [y, y, y + step])
            bearing, _, metres = self._geod.inv(lon[:1] * 2, lat[:1] * 2, lon[1:], lat[1:])
            if not np.isfinite(metres).all():
                raise InputError(f"The coordinates {x:g}, {y:g} are not on Earth in {self.crs.name}. Is the CRS right?")
            between = np.radians(bearing[0] - bearing[1])
            east = np.array([metres[0] / step, 0])
            north = np.array([np.cos(between), abs(np.sin(between))]) * metres[1] / step
        return Affine(east[0], north[0], 0, 0, -north[1], 0) @ Affine.translation(-x, -y)

    def near(self, shape: shapely.Geometry) -> Affine:
        """`ground_from_map` for measuring one small shape."""
        centre: Array = np.reshape(shape.bounds, (2, 2)).mean(0)
        return self.ground_from_map(*centre)
