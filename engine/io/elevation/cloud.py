"""A LAS or LAZ point cloud. Its points come in any order, so it is sorted into cells on disk when first needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import laspy
import lazrs
import numpy as np
from pyproj import CRS
from pyproj.exceptions import CRSError

from ...arrays import Array
from ...errors import InputError
from .types import Samples

CHUNK = 250_000
CELL_M, DEGREE_M = 50, 111_000
GROUND, IGNORED = 2, (3, 4, 5, 7, 18)
"""ASPRS classes. The ignored ones are vegetation and noise."""
VERTICAL_CRS_KEY, VERTICAL_UNIT_KEY = 4096, 4099
UNITS = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937}
RECORD = np.dtype([("point", "f4", 3), ("is_ground", "?")])
"""x and y are from the corner of the point's cell."""


def _metres_per_height(header: Any) -> float | None:
    """LAS before 1.4 says it in GeoTIFF keys, which laspy's CRS leaves out."""
    keys = {key.id: key.value_offset for vlr in header.vlrs.get("GeoKeyDirectoryVlr") for key in vlr.geo_keys}
    if (unit := keys.get(VERTICAL_UNIT_KEY)) in UNITS:
        return UNITS[unit]
    try:
        return float(CRS.from_epsg(keys[VERTICAL_CRS_KEY]).axis_info[0].unit_conversion_factor)
    except (KeyError, CRSError):
        return None


class PointCloud:
    """`folder` is its own, and need not exist."""

    def __init__(self, path: str, folder: Path) -> None:
        self.path, self._folder = path, folder
        with self._reading() as reader:
            header = reader.header
            self.crs, self.metres_per_height = header.parse_crs(), _metres_per_height(header)
            self.bounds = (*header.mins[:2], *header.maxs[:2])
            # A download that was cut short is refused now, not hours into the run.
            if header.point_count:
                reader.seek(header.point_count - 1)
                if not len(reader.read_points(1)):
                    raise ValueError("its last point is missing")

    @cached_property
    def _cell(self) -> float:
        return CELL_M / DEGREE_M if self.crs and self.crs.is_geographic else CELL_M

    @contextmanager
    def _reading(self) -> Iterator[Any]:
        try:
            with laspy.open(self.path, laz_backend=laspy.LazBackend.Lazrs) as reader:
                yield reader
        except FileNotFoundError:
            raise InputError(f"There is no file {self.path}.") from None
        except (laspy.LaspyException, lazrs.LazrsError, ValueError, CRSError) as error:
            raise InputError(
                f"{self.path} cannot be read as a point cloud: it is cut short or damaged ({error}). Copy it again."
            ) from error

    def _file(self, column: int, row: int) -> Path:
        return self._folder / f"{column}_{row}"

    def _sort(self) -> None:
        self._folder.mkdir()
        with self._reading() as reader:
            for chunk in reader.chunk_iterator(CHUNK):
                classes = np.asarray(chunk.classification)
                # A pulse that went on to another return did not hit a roof.
                is_last = np.asarray(chunk.return_number) >= np.asarray(chunk.number_of_returns)
                kept = is_last & ~np.isin(classes, IGNORED) & (np.asarray(chunk.withheld) == 0)
                points = np.column_stack([chunk.x, chunk.y, chunk.z])[kept]
                cells, points[:, :2] = np.divmod(points[:, :2], self._cell)
                records = np.empty(len(points), RECORD)
                records["point"], records["is_ground"] = points, classes[kept] == GROUND
                order = np.lexsort(cells.T)
                starts = np.flatnonzero(np.diff(cells[order], axis=0, prepend=np.nan).any(1))
                for cell, some in zip(
                    cells[order[starts]].astype(int), np.split(records[order], starts)[1:], strict=True
                ):
                    with self._file(*cell).open("ab") as file:
                        file.write(some.tobytes())

    def read(self, low: Array, high: Array, spacing: float) -> Samples:
        if not self._folder.exists():
            self._sort()
        parts = [(np.empty((0, 3)), np.empty(0, bool))]
        first, last = (np.array([low, high]) // self._cell).astype(int)
        for cell in product(*map(range, first, last + 1)):
            if (file := self._file(*cell)).exists():
                corner, stored = np.multiply(cell, self._cell, dtype=float), np.memmap(file, RECORD, "r")
                records = np.asarray(stored[:: int(len(stored) * (spacing / self._cell) ** 2) | 1])
                (x, y, _), (west, south), (east, north) = records["point"].T, low - corner, high - corner
                records = records[(x >= west) & (x <= east) & (y >= south) & (y <= north)]
                parts.append((records["point"] + np.append(corner, 0), records["is_ground"]))
        return Samples(*map(np.concatenate, zip(*parts, strict=True)))
