"""CAD and 3D programs take coordinates for lengths, which they are not in degrees or in Web Mercator."""

from dataclasses import replace

import numpy as np
import shapely
from pyproj import CRS

from ...arrays import Array
from ...io.raster.geodesy import Ruler
from ...io.raster.georeference import DEGREES, converted
from ..measurement.plan import centres
from .selection import Roofs

MOST_SCALE_ERROR = 0.005
LOCAL_METRES = CRS('LOCAL_CS["Picture",UNIT["metre",1]]')


def metres_per_unit(crs: CRS) -> float:
    return float(crs.axis_info[0].unit_conversion_factor)


def crs_in_words(crs: CRS) -> str:
    """A file's own name for its CRS may be anything, so a known one goes by the registry's."""
    if crs.is_engineering:
        return "the picture's metres"
    return f"{CRS.from_epsg(code).name} (EPSG:{code})" if (code := crs.to_epsg()) else str(crs.name)


def locations(shapes: Array, crs: CRS) -> dict[str, Array]:
    """The `longitude` and `latitude` of a point on each shape, or its `x` and `y` in a picture."""
    points = shapely.point_on_surface(shapes)
    if crs.is_engineering:
        return dict(zip("xy", centres(points).round(2).T, strict=True))
    return dict(zip(("longitude", "latitude"), centres(converted(points, crs, DEGREES)).round(7).T, strict=True))


def true_to_scale(roofs: Roofs, in_metres: bool) -> Roofs:
    """In their own CRS if it will do, and otherwise in their UTM zone. A picture's units become metres."""
    crs, unit, places = roofs.crs, metres_per_unit(roofs.crs), centres(roofs.buildings.geometry)
    if not len(place := places[np.isfinite(places).all(1)][:1]):
        return roofs
    if crs.is_projected and (unit == 1 or not in_metres):
        steps = Ruler(crs).scales(place)[0] / unit
        if abs(np.linalg.svd(steps, compute_uv=False) - 1).max() < MOST_SCALE_ERROR:
            return roofs
    if crs.is_engineering:
        target = LOCAL_METRES
        shapes = [shapely.transform(table.geometry, lambda points: points * unit) for table in roofs.layers.values()]
    else:
        point = converted(shapely.Point(*place), crs, DEGREES)
        target = CRS.from_epsg((32601 if point.y >= 0 else 32701) + int((point.x + 180) // 6) % 60)
        shapes = [converted(table.geometry, crs, target) for table in roofs.layers.values()]
    moved = zip(roofs.layers.items(), shapes, strict=True)
    return Roofs({name: replace(table, geometry=geometry) for (name, table), geometry in moved}, target)
