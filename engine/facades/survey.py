"""A windows GeoPackage read back, with whatever has been edited and assessed in it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio.raw
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ..errors import InputError
from ..layers.schema import WINDOW_LAYERS
from .photos import Photo, read_again

Row = dict[str, Any]
CONDITIONS = "unassessed", "intact", "damaged", "missing"


class _Layer:
    def __init__(self, path: Path, name: str) -> None:
        try:
            meta, _, self._shapes, values = pyogrio.raw.read(path, layer=name, force_2d=True, datetime_as_string=True)
        except (DataSourceError, DataLayerError) as error:
            raise InputError(f"{path} is not a GeoPackage of windows: {error}") from error
        self._columns = dict(zip(meta["fields"], zip(values, meta["dtypes"], strict=True), strict=True))
        if lacking := [field for field in WINDOW_LAYERS[name][1] if field not in self._columns]:
            raise InputError(f"The layer {name} of {path} lacks the fields {', '.join(lacking)}.")
        self.photo_ids = self._columns["photo_id"][0]

    def row(self, at: int) -> Row:
        row: Row = {"geometry": shapely.from_wkb(self._shapes[at]) or None}
        for name, (values, kind) in self._columns.items():
            value = values.item(at)
            # With a NULL among them, whole numbers arrive as floats.
            row[name] = None if value != value else int(value) if kind.startswith("int") else value
        return row

    def of_photo(self, number: int) -> list[Row]:
        return [row for row in map(self.row, np.flatnonzero(self.photo_ids == number).tolist()) if row["geometry"]]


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
        self._folder = folder
        self._photos, self._windows, self._facades = (_Layer(path, name) for name in ("photos", "windows", "facades"))

    def __len__(self) -> int:
        return len(self._photos.photo_ids)

    def __iter__(self) -> Iterator[Entry]:
        for photo in map(self._photos.row, np.argsort(self._photos.photo_ids)):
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
