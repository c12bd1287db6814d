"""Runs the model over photos, and keeps what it sees, so that a run that was stopped can go on."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import shapely

from ..arrays import Array, Size
from ..cards import model_files
from ..journal import Journal, method_digest
from ..models import folder_with
from .detector import LONGEST_PX, Detector
from .exif import Capture
from .photos import Photo, PhotoError, read_photo
from .structure import Numbers, number_windows
from .survey import Row

Item = TypeVar("Item")
Result = TypeVar("Result")


def ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, but the next result is made in a thread while this one is in use."""
    with ThreadPoolExecutor(1) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 1:
                yield pending.popleft().result()
        yield from (last.result() for last in pending)


@dataclass(frozen=True)
class Sighting:
    """What the model saw in a photo, in the full upright photo's pixels."""

    size: Size
    capture: Capture
    quads: Array
    confidence: Array
    numbers: Array
    """(3, n): walls, storeys and columns."""

    def windows(self) -> list[Row]:
        """In reading order: by wall, storey and column."""
        return [
            {"geometry": shapely.Polygon(self.quads[at]), "confidence": round(float(self.confidence[at]), 3)}
            | dict(zip(Numbers._fields, self.numbers[:, at], strict=True))
            | {"condition": "unassessed", "source": "model"}
            for at in np.lexsort(self.numbers[::-1])
        ]


def open_journal(kept: Path, model: str | Path | None, detector: Detector) -> Journal:
    """It holds only what this code has seen with this model on this device."""
    folder = folder_with("windows", None if model is None else Path(model))
    digest = hashlib.sha256(repr([detector.device, method_digest(model_files(folder))]).encode())
    return Journal(kept, digest.hexdigest(), (Capture, Sighting))


def _version(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return (facts := path.stat()).st_size, facts.st_mtime_ns
    return None


def _sight(photo: Photo, detector: Detector) -> Sighting:
    quads, confidence = detector.detect(photo.image)
    quads = (quads * np.divide(photo.size, photo.image.shape[1::-1])).clip(0, photo.size).round(2)
    numbers = number_windows(quads, photo.size, photo.capture.field_of_view)
    return Sighting(photo.size, photo.capture, quads, confidence, np.array(numbers))


def sightings(paths: list[Path], detector: Detector, journal: Journal) -> Iterator[tuple[Path, Sighting | PhotoError]]:
    """A photo that is in the journal, and has not changed since, is not read again."""

    def read(path: Path) -> tuple[Path, Sighting | Photo | PhotoError]:
        entry = journal.entry([os.path.realpath(path), _version(path)])
        try:
            return entry, journal.recall(entry) or read_photo(path, LONGEST_PX)
        except PhotoError as error:
            # A new one, whose traceback holds no pixels.
            return entry, PhotoError(path, error.status, error.problem, error.capture)

    for path, (entry, photo) in zip(paths, ahead(read, paths), strict=True):
        if isinstance(photo, Photo):
            journal.keep(entry, photo := _sight(photo, detector))
        yield path, photo
