"""Where a raster lies: by its own tags, or by what the user supplies."""

from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError, ProjError
from pyproj.network import set_network_enabled  # type: ignore[attr-defined]

from ...errors import InputError
from ...frames import move_points

DEGREES = CRS.from_epsg(4326)


def _local(metres_per_unit: float) -> CRS:
    unit = f'LENGTHUNIT["{"metre" if metres_per_unit == 1 else "unit"}",{metres_per_unit!r}]'
    return CRS(f'ENGCRS["Picture",EDATUM["Unknown"],CS[Cartesian,2],AXIS["x",east],AXIS["y",north],{unit}]')


def _parsed(crs: Any) -> CRS:
    try:
        parsed = CRS.from_user_input(crs).to_2d()
    except CRSError:
        raise InputError(f"{str(crs)[:80]!r} is not a known CRS. Give a code such as EPSG:32631, or WKT.") from None
    if len(parsed.axis_info) != 2:
        raise InputError(f"{parsed.name} is not the CRS of a map. Give a projected or geographic one.")
    return parsed


def georeference(dataset: Any, crs: str | None, pixel_size: float | None) -> tuple[CRS, Affine]:
    """A raster's CRS and `map_from_pixels`. With `pixel_size`, the map is the one on which QGIS shows the picture."""
    placed = not dataset.transform.is_identity
    if dataset.transform.is_degenerate or not np.isfinite(dataset.transform).all():
        raise InputError(f"The pixels of {dataset.name} have no size. Mend its world file, or georeference it again.")
    if pixel_size is not None:
        if not 0 < pixel_size < np.inf:
            raise InputError(f"--pixel-size takes the metres of a pixel, such as 0.3, not {pixel_size}.")
        if crs or (placed and dataset.crs):
            raise InputError(
                f"--pixel-size is for a picture with no place on Earth, and {dataset.name} is given a CRS."
            )
        map_from_pixels = dataset.transform if placed else Affine.scale(1, -1)
        return _local(pixel_size / abs(map_from_pixels.determinant) ** 0.5), map_from_pixels
    if not placed and (dataset.gcps[0] or dataset.rpcs):
        raise InputError(f"{dataset.name} has only control points. Rectify it, as with Raster > Projections > Warp.")
    if not placed:
        raise InputError(
            f"{dataset.name} is not georeferenced. Georeference it in QGIS, or give --pixel-size in metres."
        )
    if not (crs or dataset.crs):
        raise InputError(f"{dataset.name} has no CRS. Name it, as with --crs EPSG:32631, or give --pixel-size.")
    return _parsed(crs or dataset.crs), dataset.transform


@lru_cache(maxsize=16)
def converter(source: CRS, target: CRS) -> Transformer:
    """Uses only the datum grids that are installed, though a conda environment tells PROJ to fetch the others."""
    set_network_enabled(False)
    return Transformer.from_crs(source, target, always_xy=True)


def converted(shapes: Any, source: CRS, target: CRS) -> Any:
    return shapely.transform(shapes, converter(source, target).transform, interleaved=False)


def tangent(source_from_grid: Affine, size: tuple[int, int], source: CRS, target: CRS) -> Affine:
    """`target_from_grid` about a grid's middle. Over a block, it is within a centimetre or so of the true one."""
    middle = np.divide(size, 2)
    points = move_points(source_from_grid, middle + [[0, 0], [1, 0], [0, 1]])
    (x, x_right, x_down), (y, y_right, y_down) = converter(source, target).transform(*points.T)
    return Affine(x_right - x, x_down - x, x, y_right - y, y_down - y, y) @ Affine.translation(*-middle)


def earth_from_ground(map_from_ground: Affine, crs: CRS, place: tuple[float, float]) -> Affine:
    """About a place on the map. The earth frame is its UTM zone with y down, or on a picture the ground frame."""
    try:
        longitude, _ = converter(crs, DEGREES).transform(*place, errcheck=True)
    except ProjError:
        return Affine.identity()
    zone = CRS.from_epsg(32601 + int((longitude + 180) // 6) % 60)
    ground_from_here = Affine.translation(*~map_from_ground @ place)
    return Affine.scale(1, -1) @ tangent(map_from_ground @ ground_from_here, (0, 0), crs, zone) @ ~ground_from_here
