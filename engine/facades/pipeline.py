"""From photos to the layers of a GeoPackage."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import shapely

from ..io.photos.exif import Capture
from ..io.photos.reading import PhotoError
from ..io.raster.georeference import DEGREES
from ..io.vector import geopackage
from ..io.vector.table import Table
from .export.formats import path_from
from .geometry.wall_matching import Walls
from .predictions import PhotoPrediction
from .progress import Tally
from .survey.reading import Row
from .survey.schema import WINDOW_LAYERS

PHOTOS_PER_WRITE = 100


def _as_text(name: str) -> str:
    return name.encode(errors="replace").decode()


def write_layers(
    seen: Iterable[tuple[Path, PhotoPrediction | PhotoError]], draft: Path, folder: Path, walls: Walls, tally: Tally
) -> None:
    """The paths in the file start from `folder`."""
    rows: dict[str, list[Row]] = {"photos": [], "windows": []}
    captures: dict[int, Capture] = {}
    for number, (path, photo) in enumerate(seen, 1):
        if (name := path_from(folder, path)) != _as_text(name):
            photo = PhotoError(path, "unreadable", "its name is not UTF-8, so rename it", photo.capture)
        row = {"photo_id": number, "path": _as_text(name), "reviewed": 0, **asdict(photo.capture)}
        row["geometry"] = shapely.Point(*photo.capture.position or ())
        if isinstance(photo, PhotoError):
            row |= {"status": photo.status, "problem": _as_text(photo.problem)}
        else:
            windows, captures[number] = photo.windows(), photo.capture
            rows["windows"] += [window | {"photo_id": number} for window in windows]
            row |= {"status": "ok", "width": photo.size[0], "height": photo.size[1], "windows": len(windows)}
            row |= {"storeys": max((window["storey"] for window in windows), default=0)}
            row |= {"intact": 0, "damaged": 0, "missing": 0}
        rows["photos"].append(row)
        tally.count(row)
        if number % PHOTOS_PER_WRITE == 0 or number == tally.photos:
            tables = {layer: Table.of_dicts(WINDOW_LAYERS[layer][1], some) for layer, some in rows.items()}
            tables["facades"] = walls.table(captures)
            geopackage.append(draft, WINDOW_LAYERS, tables, DEGREES, in_pixels="windows")
            if tally.tied is not None:
                tally.tied += len(tables["facades"].geometry)
            rows, captures = {"photos": [], "windows": []}, {}
