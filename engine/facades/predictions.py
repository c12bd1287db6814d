"""Runs the model over photos, and keeps its predictions, so that a run that was stopped can go on."""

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
from ..io.photos.capture import Capture
from ..io.photos.copies import fingerprint
from ..io.photos.reading import Photo, PhotoError, read_photo
from ..io.photos.tags import sidecars
from ..modeling.cards import model_files
from ..modeling.model_files import folder_with
from ..runtime.cache import ResultCache, method_digest
from .geometry.window_grid import Numbers, number_windows
from .predictor import LONGEST_PX, WindowPredictor
from .survey.reading import Row

Item = TypeVar("Item")
Result = TypeVar("Result")


def prefetched(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, but the next result is made in a thread while this one is in use."""
    with ThreadPoolExecutor(1) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 1:
                yield pending.popleft().result()
        yield from (last.result() for last in pending)


@dataclass(frozen=True)
class PhotoPrediction:
    """What the model found in a photo, in the full upright photo's pixels."""

    size: Size
    capture: Capture
    quads: Array
    confidence: Array
    numbers: Array
    """(3, n): walls, storeys and columns, with 0 where unsure."""
    fingerprint: str
    """By which its copies are known."""

    def windows(self) -> list[Row]:
        """In reading order: by wall, storey and column."""
        return [
            {"geometry": shapely.Polygon(self.quads[at]), "confidence": round(float(self.confidence[at]), 3)}
            | {name: int(number) or None for name, number in zip(Numbers._fields, self.numbers[:, at], strict=True)}
            | {"condition": "unassessed", "source": "model"}
            for at in np.lexsort(self.numbers[::-1])
        ]


def open_cache(kept: Path, model: str | Path | None, predictor: WindowPredictor) -> ResultCache:
    """It holds only what this code has predicted with this model on this device."""
    folder = folder_with("windows", None if model is None else Path(model))
    digest = hashlib.sha256(repr([predictor.device, method_digest(model_files(folder))]).encode())
    return ResultCache(kept, digest.hexdigest(), (Capture, PhotoPrediction))


def _version(path: Path) -> list[tuple[int, int]] | None:
    with suppress(OSError):
        return [(facts.st_size, facts.st_mtime_ns) for facts in map(os.stat, [path, *sidecars(path)])]
    return None


def _predict(photo: Photo, predictor: WindowPredictor) -> PhotoPrediction:
    quads, confidence = predictor.windows_of(photo)
    numbers = np.array(number_windows(quads := quads.round(2), photo.size, photo.capture.field_of_view))
    return PhotoPrediction(
        photo.size, photo.capture, quads, confidence, numbers, fingerprint(photo.image, photo.capture)
    )


def photo_predictions(
    paths: list[Path], predictor: WindowPredictor, cache: ResultCache
) -> Iterator[tuple[Path, PhotoPrediction | PhotoError]]:
    """A photo that is in the result cache, and has not changed since, is not read again."""

    def read(path: Path) -> tuple[Path, PhotoPrediction | Photo | PhotoError]:
        entry = cache.entry([os.path.realpath(path), _version(path)])
        try:
            return entry, cache.recall(entry) or read_photo(path, LONGEST_PX)
        except PhotoError as error:
            # A new one, whose traceback holds no pixels.
            return entry, PhotoError(path, error.status, error.problem, error.capture)

    for path, (entry, photo) in zip(paths, prefetched(read, paths), strict=True):
        if isinstance(photo, Photo) and photo.is_rectified:
            problem = "it is a view that Mansard made of a wall in another photo"
            photo = PhotoError(path, "rectified view", problem, photo.capture)
        elif isinstance(photo, Photo):
            cache.keep(entry, photo := _predict(photo, predictor))
        yield path, photo
