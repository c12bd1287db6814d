"""The imagery under a plan."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path

import numpy as np
import PIL.Image
from affine import Affine
from pyproj import CRS

from ....errors import InputError
from ....frames import move_points
from ....io.outputs import File
from ....io.provenance import read_options
from ....io.raster.georeference import converted_points
from ....io.raster.mosaic import Mosaic, open_mosaic
from .drawing import SIDE, View

PICTURE_PX = 560


def _found(folder: Path, name: str) -> Path | None:
    """A raster where it was, or else beside the GeoPackage."""
    return next(filter(Path.is_file, [folder / name, folder / Path(name).name]), None)


@contextmanager
def open_imagery(
    roofs: Path, folder: Path, imagery: File | Sequence[File] | None, bands: Sequence[int] | None, scratch: Path
) -> Iterator[Mosaic | None]:
    """The given rasters, or else those that the roofs were read from, whose paths start from `folder`."""
    stored = read_options(roofs).get("rasters", {})
    options = bands or stored.get("bands"), stored.get("crs"), stored.get("pixel_size"), scratch, stored.get("stretch")
    with ExitStack() as stack:
        mosaic = None
        if imagery is not None:
            paths = [imagery] if isinstance(imagery, str | PathLike) else list(imagery)
            mosaic = stack.enter_context(open_mosaic(paths, *options)) if paths else None
        elif paths := [path for name in stored.get("paths", ()) if (path := _found(folder, name))]:
            with suppress(InputError):
                mosaic = stack.enter_context(open_mosaic(paths, *options))
        yield mosaic


def picture(mosaic: Mosaic, view: View, crs: CRS) -> str | None:
    """The view as a JPEG in base 64, or None where there is no imagery."""
    size, map_from_picture = (PICTURE_PX, PICTURE_PX), ~view.page_from_map @ Affine.scale(SIDE / PICTURE_PX)
    if crs != mosaic.crs and not (crs.is_engineering or mosaic.crs.is_engineering):
        corners = move_points(map_from_picture, np.array([[0, 0], [PICTURE_PX, 0], [0, PICTURE_PX]]))
        origin, right, down = converted_points(corners, crs, mosaic.crs)
        map_from_picture = Affine(*np.c_[(right - origin) / PICTURE_PX, (down - origin) / PICTURE_PX, origin].ravel())
    image, has_data = mosaic.read(mosaic.ground_from_map @ map_from_picture, size)
    if not has_data.any():
        return None
    PIL.Image.fromarray(image).save(packed := io.BytesIO(), "JPEG", quality=78)
    return base64.b64encode(packed.getvalue()).decode()
