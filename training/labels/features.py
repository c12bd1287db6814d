"""Reads a vector layer of labels: polygons or lines, in any format and CRS."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyproj import CRS

from ...engine.arrays import Array
from ...engine.errors import InputError
from ...engine.io.vector.reading import VectorFile

MOST_FEATURES = 500_000


@dataclass(frozen=True)
class Features:
    name: str
    shapes: Array
    """Flat, perhaps invalid, and None where a feature has no place in the CRS."""
    columns: dict[str, Array]
    """By their names in lower case. A number that is NULL is NaN."""


class Layers(VectorFile):
    def fields(self, layer: str) -> set[str]:
        return {name.lower() for name in self.info(layer)["fields"]} if layer in self.kinds else set()

    def features(self, layer: str, crs: CRS | None = None) -> Features:
        """In `crs`, or as the layer has them."""
        source, info = Path(self.path).name + f":{layer}" * (len(self.kinds) > 1), self.info(layer)
        if (count := info["features"]) > MOST_FEATURES:
            raise InputError(f"{source} has {count:,} features, and at most {MOST_FEATURES:,} are read. Clip it.")
        table = self.read_in(layer, crs) if crs else self.read(layer)
        columns = {
            name.lower(): np.ma.filled(column.astype(float), np.nan) if np.ma.isMaskedArray(column) else column
            for name, column in table.columns.items()
        }
        return Features(layer, table.geometry, columns)
