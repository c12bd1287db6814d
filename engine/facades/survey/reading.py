"""A windows GeoPackage read back, with whatever has been edited and assessed in it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ...errors import InputError
from ...io.photos.reading import Photo, read_again
from ...io.vector.reading import VectorFile
from .schema import WINDOW_LAYERS

Row = dict[str, Any]
CONDITIONS = "unassessed", "intact", "damaged", "missing"


class _Layer:
    def __init__(self, file: VectorFile, name: str) -> None:
        if name not in file.kinds:
            raise InputError(f"{file.path} is not a GeoPackage of windows: it has no layer {name}.")
        self.table = file.read(name)
        if lacking := [field for field in WINDOW_LAYERS[name][1] if field not in self.table.columns]:
            raise InputError(f"The layer {name} of {file.path} lacks the fields {', '.join(lacking)}.")
        self._by_photo = defaultdict[int | None, list[int]](list)
        for at, number in enumerate(self.table.columns["photo_id"].tolist()):
            self._by_photo[number].append(at)

    def of_photo(self, number: int | None) -> list[Row]:
        return [row for row in map(self.table.row, self._by_photo[number]) if row["geometry"]]


@dataclass(frozen=True)
class Entry:
    """One photo."""

    file: Path
    photo: Row
    """Its fields, with `longitude`, `latitude`, `unassessed` and `share_damaged`, counted afresh from its windows."""
    windows: list[Row]
    """Each with its `corners`, (n, 2)."""
    facade: Row | None

    def read(self, longest_px: int) -> Photo:
        return read_again(self.file, longest_px, (self.photo["width"], self.photo["height"]))


def share_damaged(counts: Row) -> float | None:
    """The damaged and missing windows among those assessed."""
    assessed = counts["intact"] + counts["damaged"] + counts["missing"]
    return round(1 - counts["intact"] / assessed, 3) if assessed else None


class Survey:
    def __init__(self, path: Path, folder: Path) -> None:
        """The photos' paths start from `folder`."""
        self._folder, file = folder, VectorFile(path)
        photos, self._windows, self._facades = (_Layer(file, name) for name in WINDOW_LAYERS)
        self._photos = photos.table

    def __len__(self) -> int:
        return len(self._photos.geometry)

    def __iter__(self) -> Iterator[Entry]:
        for photo in map(self._photos.row, np.argsort(self._photos.columns["photo_id"])):
            windows, place = self._windows.of_photo(photo["photo_id"]), photo["geometry"]
            for window in windows:
                window["corners"] = shapely.get_coordinates(window.pop("geometry"))[:-1]
                window["condition"] = window["condition"] if window["condition"] in CONDITIONS else "unassessed"
            counts = Counter(window["condition"] for window in windows)
            photo["longitude"], photo["latitude"] = (round(place.x, 7), round(place.y, 7)) if place else (None, None)
            photo |= {name: counts[name] if photo["status"] == "ok" else None for name in CONDITIONS}
            photo["windows"] = len(windows) if photo["status"] == "ok" else None
            photo["share_damaged"] = share_damaged({name: counts[name] for name in CONDITIONS})
            facade = next(iter(self._facades.of_photo(photo["photo_id"])), None)
            yield Entry(self._folder / (photo["path"] or ""), photo, windows, facade)
