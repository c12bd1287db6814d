"""Finds the row of each photo in a survey, or adds one, and puts the predictions there."""

import os
from contextlib import suppress
from pathlib import Path

import shapely

from ..errors import InputError
from ..io.photos.copies import look_alike, originals
from ..io.photos.reading import PhotoError
from .predictions import PhotoPrediction
from .survey.layers import GEOMETRY, Feature
from .survey.reading import Survey
from .survey.updating import replace_windows


def path_from(folder: Path, file: Path) -> str:
    """A file's path from a folder, with forward slashes. It is absolute only on another drive."""
    try:
        path = os.path.relpath(file, folder)
        # `..` from a linked folder leads out of the link's target.
        if os.path.realpath(folder / path) != os.path.realpath(file):
            path = os.path.relpath(os.path.realpath(file), os.path.realpath(folder))
    except ValueError:
        path = os.path.abspath(file)
    return Path(path).as_posix()


def _as_text(name: str) -> str:
    return name.encode(errors="replace").decode()


def _bytes_in(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_size
    return None


def _is_same_picture(photo: Feature, found: PhotoPrediction) -> bool:
    """Perhaps resized, or with other tags. Of a photo of 0.3.0 only the proportions are known."""
    is_alike = not photo["fingerprint"] or look_alike(photo["fingerprint"], found.fingerprint)
    return is_alike and bool(abs(photo["width"] * found.size[1] / (photo["height"] * found.size[0]) - 1) < 0.01)


class Intake:
    def __init__(self, survey: Survey, model: str) -> None:
        self._survey, self._model, self._next_id = survey, model, survey.next_id("photo_id")
        self._known = {os.path.realpath(survey.file(photo)): photo for photo in survey.photos.features}
        self._lost = [photo for photo in survey.usable_photos() if not os.path.exists(survey.file(photo))]
        self._windows, self._dropped = survey.windows_by_photo(), list[Feature]()
        self.reshaped: set[int] = set()

    def is_current(self, path: Path) -> bool:
        """Whether this model has read this file before."""
        photo = self._known.get(os.path.realpath(path))
        return photo is not None and (photo["model"], photo["file_bytes"]) == (self._model, _bytes_in(path))

    def _moved(self, path: Path, found: PhotoPrediction) -> Feature | None:
        """The row of a photo whose file is gone, and which this one is by its looks, or else by its name."""
        for at, photo in enumerate(self._lost):
            is_named_alike = self._survey.file(photo).name == path.name and photo["taken"] == found.capture.taken
            if (photo["fingerprint"] == found.fingerprint or is_named_alike) and _is_same_picture(photo, found):
                return self._lost.pop(at)
        return None

    def take(self, path: Path, found: PhotoPrediction | PhotoError | None) -> Feature:
        if found and (name := path_from(self._survey.folder, path)) != _as_text(name):
            found = PhotoError(path, "unreadable", "its name is not UTF-8, so rename it", found.capture)
        name = _as_text(path_from(self._survey.folder, path))
        photo = self._known.get(os.path.realpath(_as_text(str(path))))
        if photo is None and isinstance(found, PhotoPrediction) and (photo := self._moved(path, found)):
            photo.set(path=name)
        if photo is None:
            values = {GEOMETRY: shapely.Point(), "photo_id": self._next_id, "path": name, "reviewed": 0}
            photo, self._next_id = self._survey.photos.add(values), self._next_id + 1
        if isinstance(found, PhotoPrediction):
            self._predicted(photo, path, found)
        elif found and not photo["width"]:
            photo.set(status=found.status, problem=_as_text(found.problem))
        return photo

    def _predicted(self, photo: Feature, path: Path, found: PhotoPrediction) -> None:
        windows, rows = self._windows[number := photo["photo_id"]], found.windows()
        if photo["width"] and not _is_same_picture(photo, found):
            raise InputError(
                f"{path} is not the picture that is photo {number} of the survey. Give the new one another name, "
                f"or delete photo {number} from the layer photos."
            )
        size = (photo["width"], photo["height"]) if photo["width"] else found.size
        for row in rows if size != found.size else ():
            row["geometry"] = shapely.transform(row["geometry"], lambda points: (points * size / found.size).round(2))
        if not photo["reviewed"]:
            now, dropped = replace_windows(self._survey, photo, windows, rows)
            if windows and (dropped or any(each.fid is None or each.before.get(GEOMETRY) for each in now)):
                self.reshaped.add(number)
            self._dropped += dropped
        photo.set(status="ok", width=size[0], height=size[1], model=self._model)
        photo.set(fingerprint=found.fingerprint, file_bytes=_bytes_in(path))

    def finish(self) -> None:
        self._survey.windows.remove(self._dropped)
        photos = self._survey.usable_photos()
        for photo, at in zip(photos, originals([photo["fingerprint"] for photo in photos]), strict=True):
            photo.set(copy_of=None if at is None else photos[at]["photo_id"])
