"""The open files of a mosaic, shared by its threads so that they share what GDAL has decoded."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import RLock
from typing import Any
from uuid import uuid4

import rasterio
from rasterio.errors import NodataShadowWarning, NotGeoreferencedWarning, RasterioError

from ..errors import InputError

CACHE_BYTES, OPEN_FILES = 256 * 2**20, 64
PLAIN_FORMATS = "GTiff", "VRT", "JP2OpenJPEG", "PNG", "JPEG", "WEBP", "HFA"
"""Those for which GDAL lists the files that hold the pixels, as it does not for a tile index or a web service."""


def _open(path: str) -> Any:
    try:
        return rasterio.open(path)
    except RasterioError as error:
        if not os.path.exists(path) and ":" not in path[2:] and not path.startswith("/vsi"):
            raise InputError(f"There is no file {path}.") from error
        raise InputError(f"{path} cannot be read as a raster. Save it as a GeoTIFF. GDAL says: {error}") from error


class Files:
    """`scratch` is a folder for copies of rasters, if any may be made."""

    def __init__(self, scratch: Path | None) -> None:
        self.scratch, self._turn = scratch, RLock()
        # A dataset closes when the cache lets go of it. A city's tiles are more files than a process may have open.
        self._opened = lru_cache(OPEN_FILES)(_open)

    @contextmanager
    def reading(self, path: str) -> Iterator[Any]:
        """The dataset, for this thread alone: GDAL allows no more."""
        with self._turn, warnings.catch_warnings():
            for harmless in NotGeoreferencedWarning, NodataShadowWarning:
                warnings.simplefilter("ignore", harmless)
            try:
                yield self._opened(path)
            except RasterioError as error:
                raise InputError(
                    f"{path} cannot be read: it is cut short or damaged, or lacks a part. Copy or export it again. "
                    f"GDAL says: {error.__cause__ or error}"
                ) from error

    def versions(self, path: str) -> Iterator[object]:
        """Values that change when a file of the raster does. Where that cannot be told, they always change."""
        with self.reading(path) as dataset:
            names = dataset.files if dataset.driver in PLAIN_FORMATS else []
        if not names:
            yield uuid4()
        # QGIS writes statistics to the .aux.xml of any raster that it shows.
        for name in (name for name in names if not name.endswith(".aux.xml")):
            if name != names[0] and name.lower().endswith(".vrt"):
                yield from self.versions(name)
            elif os.path.exists(name):
                yield os.path.abspath(name), (status := os.stat(name)).st_size, status.st_mtime_ns, status.st_ctime_ns
            else:
                yield uuid4()

    def close(self) -> None:
        self._opened.cache_clear()
