"""Any number of surface models and point clouds, read as one set of heights in metres."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Transformer

from ...arrays import Array
from ...errors import InputError
from ...frames import move_points
from ..raster.files import Files
from ..raster.georeference import converter, parse_crs
from .cloud import PointCloud
from .surface import SurfaceModel
from .types import HeightFile, Samples

CLOUDS, SURFACES = (".las", ".laz"), (".tif", ".tiff", ".asc", ".img")
LOWEST_M, HIGHEST_M = -500, 9000
"""Values beyond these stand for no data, whatever the file declares."""


def _tiles(paths: Sequence[str | PathLike[str]]) -> dict[str, str]:
    """The files, each with the CRS that `PATH|crs=CRS` gives it, if any. A folder stands for its tiles."""
    files: dict[str, str] = {}
    for path, _, crs in (fspath(each).partition("|crs=") for each in paths):
        tiles = [path]
        if Path(path).is_dir():
            found = (each for each in Path(path).rglob("[!.]*") if each.suffix.lower() in CLOUDS + SURFACES)
            if not (tiles := sorted(map(str, found))):
                raise InputError(f"The folder {path} holds no surface model and no LAS or LAZ file.")
        files |= dict.fromkeys(tiles, crs)
    return files


def elevation_paths(paths: Sequence[str | PathLike[str]]) -> list[str]:
    return list(_tiles(paths))


def _metres_per_height(crs: CRS) -> float:
    """The unit of the vertical axis. Without one, heights are in feet where the map is."""
    if up := [axis for axis in crs.axis_info if axis.direction == "up"]:
        return float(up[0].unit_conversion_factor)
    return float(crs.axis_info[0].unit_conversion_factor) if crs.is_projected else 1.0


class Elevation:
    """A file with no CRS is taken to have the map's, and any file to lie on a map that is not on Earth."""

    def __init__(self, files: Sequence[HeightFile], crs: CRS) -> None:
        @lru_cache
        def to_own(own: CRS | None) -> Transformer:
            if own and own.geodetic_crs and crs.geodetic_crs:
                return converter(crs, own.to_2d())
            return Transformer.from_pipeline("+proj=noop")

        self._files, self._to_own = files, [to_own(file.crs) for file in files]
        self._units = [file.metres_per_height or _metres_per_height(file.crs or crs) for file in files]
        boxes = [
            to.transform_bounds(*file.bounds, direction="INVERSE") for file, to in zip(files, self._to_own, strict=True)
        ]
        self._index = shapely.STRtree(shapely.box(*np.nan_to_num(boxes, posinf=0, neginf=0).T))

    def reaches(self, place: shapely.Geometry) -> bool:
        return bool(len(self._index.query(place, "intersects")))

    def read(self, map_from_frame: Affine, low: Array, high: Array, spacing: float) -> Samples:
        """The samples in a box of a frame in metres, no more than about `spacing` apart if the files allow it.

        The box is small enough for a change of CRS to be affine across it.
        """
        box = np.array([low, (high[0], low[1]), high, (low[0], high[1])])
        on_map, parts = move_points(map_from_frame, box), [(np.empty((0, 3)), np.empty(0, bool))]
        for index in sorted(self._index.query(shapely.Polygon(on_map))):
            corners = np.column_stack(self._to_own[index].transform(*on_map.T))
            (a, d), (b, e) = (corners[[1, 3]] - corners[0]) / (high - low)[:, None]
            own_from_frame = Affine(a, b, corners[0, 0], d, e, corners[0, 1]) @ Affine.translation(*-low)
            own_spacing = spacing * abs(own_from_frame.determinant) ** 0.5
            points, is_ground = self._files[index].read(corners.min(0), corners.max(0), own_spacing)
            places, heights = move_points(~own_from_frame, points[:, :2]), points[:, 2] * self._units[index]
            kept = (heights > LOWEST_M) & (heights < HIGHEST_M)
            parts.append((np.column_stack([places, heights])[kept], is_ground[kept]))
        return Samples(*map(np.concatenate, zip(*parts, strict=True)))


@contextmanager
def open_elevation(
    paths: Sequence[str | PathLike[str]], crs: CRS, place: shapely.Geometry, scratch: Path | None = None
) -> Iterator[Elevation | None]:
    """None if there are no paths. Refuses files that all miss `place`, which is on a map in `crs`.

    Point clouds are sorted in a temporary folder within `scratch`.
    """
    if not paths:
        yield None
        return
    with TemporaryDirectory(prefix="mansard-", dir=scratch) as folder, closing(Files(None)) as rasters:
        files: list[HeightFile] = []
        for number, (path, given) in enumerate(_tiles(paths).items()):
            is_cloud = path.lower().endswith(CLOUDS)
            files.append(PointCloud(path, Path(folder, str(number))) if is_cloud else SurfaceModel(path, rasters, crs))
            if given:
                parse_crs(given)
                files[-1].crs = CRS(given)
        if not (elevation := Elevation(files, crs)).reaches(place):
            own = f"is in {files[0].crs.name}" if files[0].crs else f"has no CRS, so was taken to be in {crs.name}"
            raise InputError(
                f"The elevation lies elsewhere. {files[0].path} {own}. If that is wrong, name its CRS, "
                f"as in '{Path(files[0].path).name}|crs=EPSG:CODE'."
            )
        yield elevation
