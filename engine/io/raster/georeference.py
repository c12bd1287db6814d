"""Where a raster lies: by its own tags, or by what the user supplies."""

from collections.abc import Callable
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError, ProjError
from pyproj.network import set_network_enabled  # type: ignore[attr-defined]
from rasterio.transform import GCPTransformer, RPCTransformer

from ...arrays import Array
from ...errors import InputError
from ...frames import move_points
from .files import NotImageryError

DEGREES = CRS.from_epsg(4326)
Conversion = Callable[[Array], Array]
"""Takes (n, 2) points to another frame."""


def _local(metres_per_unit: float) -> CRS:
    unit = f'LENGTHUNIT["{"metre" if metres_per_unit == 1 else "unit"}",{metres_per_unit!r}]'
    return CRS(f'ENGCRS["Picture",EDATUM["Unknown"],CS[Cartesian,2],AXIS["x",east],AXIS["y",north],{unit}]')


def parse_crs(crs: Any) -> CRS:
    try:
        parsed = CRS.from_user_input(crs).to_2d()
    except CRSError:
        raise InputError(f"{str(crs)[:80]!r} is not a known CRS. Give a code such as EPSG:32631, or WKT.") from None
    if len(parsed.axis_info) != 2:
        raise InputError(f"{parsed.name} is not the CRS of a map. Give a projected or geographic one.")
    return parsed


def linearized(convert: Conversion, middle: Array) -> Affine:
    """A conversion as it is about one point."""
    (x, y), (x_right, y_right), (x_down, y_down) = convert(middle + [[0, 0], [1, 0], [0, 1]]).tolist()
    return Affine(x_right - x, x_down - x, x, y_right - y, y_down - y, y) @ Affine.translation(*(-middle).tolist())


class ControlPoints:
    """Places a raster with no geotransform: by a polynomial through its GCPs, or by its RPCs at their mean height."""

    def __init__(self, dataset: Any) -> None:
        self.points, self.crs = dataset.gcps
        self._height, self._turn = 0, Lock()
        if self.points:
            spread = [[point.col, point.row, 1] for point in self.points]
            if np.linalg.matrix_rank(spread) < 3:
                raise InputError(f"{dataset.name} needs three control points that are not in one line. Add some.")
            self._model = GCPTransformer(self.points)
        else:
            self.crs, self._height = DEGREES, dataset.rpcs.height_off
            self._model = RPCTransformer(dataset.rpcs, RPC_PIXEL_ERROR_THRESHOLD=1e-6, RPC_MAX_ITERATIONS=50)

    def to_map(self, pixels: Array) -> Array:
        with self._turn:
            return np.column_stack(self._model.xy(*pixels.T[::-1], self._height, offset="ul"))

    def to_pixels(self, points: Array) -> Array:
        with self._turn:
            return np.column_stack(self._model.rowcol(*points.T, self._height, op=float)[::-1])


def georeference(dataset: Any, crs: str | None, pixel_size: float | None) -> tuple[CRS, Affine, ControlPoints | None]:
    """A raster's CRS and `map_from_pixels`, which is true only at its middle if it has control points instead.

    With `pixel_size`, the map is the one on which QGIS shows the picture.
    """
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
        return _local(pixel_size / abs(map_from_pixels.determinant) ** 0.5), map_from_pixels, None
    if not (placed or dataset.gcps[0] or dataset.rpcs):
        raise NotImageryError(
            f"{dataset.name} is not georeferenced. Georeference it in QGIS, or give --pixel-size in metres."
        )
    control = None if placed else ControlPoints(dataset)
    if not (own := crs or (control or dataset).crs):
        raise InputError(f"{dataset.name} has no CRS. Name it, as with --crs EPSG:32631, or give --pixel-size.")
    if not control:
        return parse_crs(own), dataset.transform, None
    map_from_pixels = linearized(control.to_map, np.divide(dataset.shape[::-1], 2))
    if not np.isfinite(map_from_pixels[:]).all() or not map_from_pixels.determinant:
        raise InputError(f"The control points or RPCs of {dataset.name} give it no place. Georeference it again.")
    return parse_crs(own), map_from_pixels, control


@lru_cache(maxsize=16)
def converter(source: CRS, target: CRS) -> Transformer:
    """Uses only the datum grids that are installed, though a conda environment tells PROJ to fetch the others."""
    set_network_enabled(False)
    return Transformer.from_crs(source, target, always_xy=True)


def converted_points(points: Array, source: CRS, target: CRS, near_x: float | None = None) -> Array:
    """(n, 2) points in another CRS. Longitudes are those nearest to `near_x`, even if that is past 180 degrees."""
    x, y = points.T if source is target else converter(source, target).transform(*points.T)
    if near_x is not None and target.is_geographic:
        turn = round(2 * np.pi / target.axis_info[0].unit_conversion_factor)
        x = x + turn * np.round((near_x - np.nan_to_num(x, posinf=0)) / turn)
    return np.column_stack([x, y])


def converted(shapes: Any, source: CRS, target: CRS, near_x: float | None = None) -> Any:
    return shapely.transform(shapes, lambda points: converted_points(points, source, target, near_x))


def earth_from_ground(map_from_ground: Affine, crs: CRS, place: tuple[float, float]) -> Affine:
    """About a place on the map. The earth frame is its UTM zone with y down, or on a picture the ground frame."""
    try:
        longitude, _ = converter(crs, DEGREES).transform(*place, errcheck=True)
    except ProjError:
        return Affine.identity()
    zone = CRS.from_epsg(32601 + int((longitude + 180) // 6) % 60)
    zone_from_ground = linearized(
        lambda points: converted_points(move_points(map_from_ground, points), crs, zone),
        np.array(~map_from_ground @ place),
    )
    return Affine.scale(1, -1) @ zone_from_ground
