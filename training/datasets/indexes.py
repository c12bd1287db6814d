"""Reads data set indexes: JSON lines, one image a row, with paths relative to the index."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import shapely

from ...engine.arrays import Array, Image
from ...engine.errors import InputError
from ...engine.roofs.graph import Graph
from ...engine.roofs.reconstruction.crops import ASSUMED_METRES

ROOFS, BUILDINGS, WINDOWS = ("corners", "edges"), ("metres_per_pixel", "buildings"), ("mask",)
"""The fields that the rows of each kind of index have, besides `image`, `width` and `height`."""
COARSEST_METRES, LONGEST_PX = 5, 100_000


def _points(values: Any) -> Array:
    return np.asarray_chkfinite(values, float)


@dataclass(frozen=True)
class Row:
    fields: dict[str, Any]
    index: Path
    line: int

    def refusal(self, cause: object) -> InputError:
        return InputError(f"{self.index}, line {self.line}: {cause}.")

    def has(self, names: Iterable[str]) -> bool:
        return all(name in self.fields for name in ("image", "width", "height", *names))

    @property
    def path(self) -> Path:
        """Of the image."""
        return (self.index.parent / str(self.fields["image"])).resolve()

    def _number(self, field: str, most: float) -> float:
        if not isinstance(value := self.fields[field], int | float) or not 0 < value <= most:
            raise self.refusal(f"{field} must be a number above 0 and up to {most:,}")
        return float(value)

    @property
    def size(self) -> tuple[float, float]:
        return self._number("width", LONGEST_PX), self._number("height", LONGEST_PX)

    @property
    def metres_per_pixel(self) -> float:
        if self.fields.get("metres_per_pixel"):
            return self._number("metres_per_pixel", COARSEST_METRES)
        return ASSUMED_METRES / max(self.size)

    def bounds(self) -> Array:
        """West, south, east and north."""
        with suppress(KeyError, ValueError, TypeError):
            if (np.diff(bounds := _points(self.fields["bounds"]).reshape(2, 2), axis=0) > 0).all():
                return bounds.ravel()
        raise self.refusal("bounds must be west, south, east and north")

    def _pixels(self, field: str, mode: str | None) -> Array:
        try:
            with PIL.Image.open(self.index.parent / self.fields[field]) as file:
                if mode and file.mode.startswith(("I", "F")):
                    raise self.refusal(f"its {field} must have 8 bits a band")
                pixels = np.array(file.convert(mode) if mode else file)
        except (OSError, TypeError, PIL.Image.DecompressionBombError) as error:
            raise self.refusal(f"its {field} cannot be read ({error})") from error
        if pixels.shape[1::-1] != self.size:
            raise self.refusal(f"its {field} is {pixels.shape[1]} x {pixels.shape[0]} pixels, not what the row says")
        return pixels

    def image(self) -> Image:
        return self._pixels("image", "RGB")

    def mask(self) -> Array:
        """0 for other things, 1 for windows and 255 where nothing is labelled."""
        mask = self._pixels("mask", None)
        if mask.ndim != 2 or not np.isin(mask, (0, 1, 255)).all():
            raise self.refusal(
                "its mask must have one band, with 0 for other things, 1 for windows and 255 for unlabelled"
            )
        return mask

    def polygons(self) -> Array:
        try:
            shapes = [shapely.Polygon(_points(ring)) for ring in self.fields["polygons"]]
        except (ValueError, TypeError) as error:
            raise self.refusal("each of its polygons must be a list of three or more points") from error
        return np.asarray(shapely.make_valid(np.array(shapes, object)))

    def graph(self) -> Graph:
        try:
            corners = _points(self.fields["corners"]).reshape(-1, 2)
            edges = np.array(self.fields["edges"], int).reshape(-1, 2)
        except (ValueError, TypeError, OverflowError) as error:
            raise self.refusal("corners and edges must be lists of pairs of numbers") from error
        if ((edges < 0) | (edges >= len(corners))).any():
            raise self.refusal(f"an edge names a corner that is not among the {len(corners)}")
        return Graph(corners, edges)

    def buildings(self) -> Array:
        try:
            shapes = [
                shapely.Polygon(_points(outer), list(map(_points, holes))) for outer, *holes in self.fields["buildings"]
            ]
        except (ValueError, TypeError) as error:
            raise self.refusal("each building must be a list of rings of three or more points") from error
        return np.asarray(shapely.make_valid(np.array(shapes, object)))


def read_index(path: Path, *kinds: tuple[str, ...]) -> list[Row]:
    """The rows of an index, which must all be of one of the given kinds."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"The index {path} cannot be read ({error}).") from error
    rows = []
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                rows.append(Row(dict(json.loads(line)), path, number))
            except (ValueError, TypeError) as error:
                raise InputError(f"{path}, line {number}: not a JSON object ({error}).") from error
    if not rows:
        raise InputError(f"The index {path} has no rows.")
    kind = next((kind for kind in kinds if rows[0].has(kind)), kinds[0])
    if lacking := next((row for row in rows if not row.has(kind)), None):
        raise lacking.refusal(f"a row needs image, width, height, {' and '.join(kind)}")
    return rows
