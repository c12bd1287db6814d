"""From photos to the layers of a GeoPackage."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

import numpy as np
import shapely

from ..layers import geopackage
from ..layers.schema import WINDOW_LAYERS, Table
from .detector import LONGEST_PX, Detector
from .exif import Capture
from .exports import path_from
from .facing import DEGREES, Walls
from .photos import Photo, PhotoError, read_photo
from .structure import number_windows
from .survey import Row
from .tally import Tally

Item = TypeVar("Item")
Result = TypeVar("Result")
PHOTOS_PER_WRITE = 100


def ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, but the next result is made in a thread while this one is in use."""
    with ThreadPoolExecutor(1) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 1:
                yield pending.popleft().result()
        yield from (last.result() for last in pending)


def _as_text(name: str) -> str:
    return name.encode(errors="replace").decode()


def _read(path: Path) -> Photo | PhotoError:
    try:
        return read_photo(path, LONGEST_PX)
    except PhotoError as error:
        # A new one, whose traceback holds no pixels.
        return PhotoError(path, error.status, error.problem, error.capture)


def _windows(photo: Photo, detector: Detector) -> list[Row]:
    """In reading order: by wall, storey and column."""
    quads, confidence = detector.detect(photo.image)
    quads = (quads * np.divide(photo.size, photo.image.shape[1::-1])).clip(0, photo.size).round(2)
    numbers = number_windows(quads, photo.size, photo.capture.field_of_view)
    return [
        {"geometry": shapely.Polygon(quads[at]), "confidence": round(float(confidence[at]), 3)}
        | {name: column[at] for name, column in numbers._asdict().items()}
        | {"condition": "unassessed", "source": "model"}
        for at in np.lexsort(numbers[::-1])
    ]


def write_layers(
    paths: list[Path], draft: Path, folder: Path, detector: Detector, walls: Walls, tally: Tally
) -> Iterator[Path]:
    """Yields each photo's path when it has been read. The paths in the file start from `folder`."""
    rows: dict[str, list[Row]] = {"photos": [], "windows": []}
    captures: dict[int, Capture] = {}
    for number, (path, photo) in enumerate(zip(paths, ahead(_read, paths), strict=True), 1):
        if (name := path_from(folder, path)) != _as_text(name):
            photo = PhotoError(path, "unreadable", "its name is not UTF-8, so rename it", photo.capture)
        row = {"photo_id": number, "path": _as_text(name), "reviewed": 0, **asdict(photo.capture)}
        row["geometry"] = shapely.Point(*photo.capture.position or ())
        if isinstance(photo, PhotoError):
            row |= {"status": photo.status, "problem": _as_text(photo.problem)}
        else:
            windows, captures[number] = _windows(photo, detector), photo.capture
            rows["windows"] += [window | {"photo_id": number} for window in windows]
            row |= {"status": "ok", "width": photo.size[0], "height": photo.size[1], "windows": len(windows)}
            row |= {"storeys": max((window["storey"] for window in windows), default=0)}
            row |= {"intact": 0, "damaged": 0, "missing": 0}
        rows["photos"].append(row)
        tally.count(row)
        if number % PHOTOS_PER_WRITE == 0 or number == len(paths):
            tables = {layer: Table.of_dicts(WINDOW_LAYERS[layer][1], some) for layer, some in rows.items()}
            tables["facades"] = walls.table(captures)
            geopackage.append(draft, WINDOW_LAYERS, tables, DEGREES, in_pixels="windows")
            if tally.tied is not None:
                tally.tied += len(tables["facades"].geometry)
            rows, captures = {"photos": [], "windows": []}, {}
        yield path
