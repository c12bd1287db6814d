"""The open files of a mosaic, shared by its threads so that they share what GDAL has decoded."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from threading import RLock
from typing import Any
from uuid import uuid4

import numpy as np
import rasterio
from rasterio.errors import NodataShadowWarning, NotGeoreferencedWarning, RasterioError

from ...errors import InputError
from ..archives import located, outer_file, size_of

CACHE_BYTES, OPEN_FILES = 256 * 2**20, 64
PLAIN_FORMATS = "GTiff", "VRT", "JP2OpenJPEG", "PNG", "JPEG", "WEBP", "HFA"
"""Those for which GDAL lists the files that hold the pixels, as it does not for a tile index or a web service."""
ENVI_DATA = "", ".dat", ".raw", ".bin", ".img", ".bsq", ".bil", ".bip"
"""The endings of a file of bare pixels, which an ENVI header describes."""


class NotImageryError(InputError):
    """A sound file of another kind, such as a surface model or a thumbnail. A folder may hold it beside the imagery."""


def _check_whole(dataset: Any) -> None:
    """GDAL reads what an ENVI file lacks as zeros, also through a VRT."""
    for name in dataset.files[1:] if dataset.driver == "VRT" else []:
        if Path(name).suffix.lower() in (*ENVI_DATA, ".vrt"):
            with suppress(RasterioError), rasterio.open(name) as part:
                _check_whole(part)
    header = dataset.tags(ns="ENVI") if dataset.driver == "ENVI" else {}
    if header and header.get("file_compression", "0") == "0" and (file := located(dataset.name)).is_file():
        pixel_bytes = dataset.count * dataset.width * dataset.height * np.dtype(dataset.dtypes[0]).itemsize
        if size_of(file) < int(header.get("header_offset", 0)) + pixel_bytes:
            raise InputError(f"{dataset.name} cannot be read: it is cut short. Copy or export it again.")


def _open(path: str) -> Any:
    try:
        dataset = rasterio.open(path)
    except UnicodeEncodeError:
        raise InputError(f"The path {path} is not UTF-8, which GDAL needs. Rename it.") from None
    except RasterioError as error:
        if not os.path.exists(path) and ":" not in path[2:] and not path.startswith("/vsi"):
            raise InputError(f"There is no file {path}.") from error
        raise InputError(f"{path} cannot be read as a raster. Save it as a GeoTIFF. GDAL says: {error}") from error
    _check_whole(dataset)
    return dataset


class Files:
    """`scratch` is a folder for copies of rasters, if any may be made."""

    def __init__(self, scratch: Path | None) -> None:
        self.scratch, self._turn = scratch, RLock()
        # A dataset closes when the cache lets go of it. A city's tiles are more files than a process may have open.
        self._opened = lru_cache(OPEN_FILES)(_open)
        self._in_memory: dict[str, Any] = {}

    def add_vrt(self, name: str, text: bytes) -> str:
        """The path under which it can be read, until the files are closed."""
        file = rasterio.MemoryFile(text, filename=f"{name}.vrt")
        self._in_memory[file.name] = file
        return str(file.name)

    @contextmanager
    def reading(self, path: str) -> Iterator[Any]:
        """The dataset, for this thread alone: GDAL allows no more."""
        with self._turn, warnings.catch_warnings():
            for harmless in NotGeoreferencedWarning, NodataShadowWarning:
                warnings.simplefilter("ignore", harmless)
            try:
                yield self._opened(path)
            except RasterioError as error:
                if re.search("https?://", path + (reason := str(error.__cause__ or error))):
                    cause = "its server failed a request. Try again"
                else:
                    cause = "it is cut short or damaged, or lacks a part. Copy or export it again"
                raise InputError(f"{path} cannot be read: {cause}. GDAL says: {reason}") from error

    def parts(self, path: str) -> Iterator[str]:
        """The files that a raster is made of, through any number of VRTs."""
        with self.reading(path) as dataset:
            names = dataset.files
        for name in names:
            if name != names[0] and name.lower().endswith(".vrt"):
                yield from self.parts(name)
            elif name not in self._in_memory:
                yield outer_file(name)

    def versions(self, path: str) -> Iterator[object]:
        """Values that change when a file of the raster does. Where that cannot be told, they always change."""
        with self.reading(path) as dataset:
            # QGIS writes statistics to the .aux.xml of any raster that it shows.
            names = [name for name in self.parts(path) if not name.endswith(".aux.xml")]
            if dataset.driver not in PLAIN_FORMATS or not names or not all(map(os.path.exists, names)):
                return iter([uuid4()])
        facts = zip(map(os.path.abspath, names), map(os.stat, names), strict=True)
        return ((name, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for name, status in facts)

    def close(self) -> None:
        self._opened.cache_clear()
        for file in self._in_memory.values():
            file.close()
