"""Reads a vector layer of labels: polygons or lines, in any format and CRS."""

import os
from dataclasses import dataclass
from pathlib import Path

import pyogrio
import pyogrio.raw
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS
from pyproj.exceptions import ProjError

from ...engine.arrays import Array
from ...engine.errors import InputError
from ...engine.imagery.georeference import converted
from ...engine.layers.vectors import Vector, _finite, _own_crs, check_vector_path, vector_file

MOST_FEATURES = 500_000


@dataclass(frozen=True)
class Features:
    name: str
    shapes: Array
    """Flat, perhaps invalid, and None where a feature has no place in the CRS."""
    columns: dict[str, Array]
    """By their names in lower case."""


class Layers:
    """The layers of a file that have geometry, and the one that `PATH:LAYER` names."""

    def __init__(self, vector: Vector) -> None:
        self.path = vector_file(vector)
        if not os.path.exists(self.path):
            raise InputError(f"There is no file {vector}.")
        check_vector_path(self.path)
        try:
            self.kinds: dict[str, str] = {name: kind for name, kind in pyogrio.list_layers(self.path) if kind}
        except DataSourceError as error:
            raise InputError(f"{self.path} cannot be read as a vector layer: {error}") from error
        self.named = os.fspath(vector)[len(self.path) + 1 :]
        if self.named and self.named not in self.kinds:
            raise InputError(f"{self.path} has no layer {self.named!r}. It has: {', '.join(self.kinds)}.")

    def fields(self, layer: str) -> set[str]:
        names = pyogrio.read_info(self.path, layer=layer)["fields"] if layer in self.kinds else []
        return {name.lower() for name in names}

    def read(self, layer: str, crs: CRS | None = None) -> Features:
        """In `crs`, or as the layer has them."""
        source = Path(self.path).name + f":{layer}" * (len(self.kinds) > 1)
        try:
            if (count := pyogrio.read_info(self.path, layer=layer)["features"]) > MOST_FEATURES:
                raise InputError(f"{source} has {count:,} features, and at most {MOST_FEATURES:,} are read. Clip it.")
            meta, _, packed, values = pyogrio.raw.read(self.path, layer=layer, force_2d=True, datetime_as_string=True)
            shapes = _finite(shapely.from_wkb(packed, on_invalid="fix"))
            if crs and (own := _own_crs(source, meta["crs"], crs)) is not crs:
                shapes = _finite(converted(shapes, own, crs))
        except (DataSourceError, DataLayerError) as error:
            raise InputError(f"{source} cannot be read as a vector layer: {error}") from error
        except ProjError as error:
            raise InputError(f"The CRS of {source} cannot be converted to the raster's.") from error
        return Features(layer, shapes, {name.lower(): each for name, each in zip(meta["fields"], values, strict=True)})
