"""Reads the user's vector files, and the footprints and areas in them."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pyogrio
import pyogrio.raw
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyogrio.util import vsi_path
from pyproj import CRS
from pyproj.exceptions import ProjError

from ...arrays import Array
from ...errors import InputError
from ...frames import polygons_in
from ..raster.georeference import converted, converter
from .table import Table

Vector = str | os.PathLike[str]
"""`PATH` or `PATH:LAYER`."""
Area: TypeAlias = Vector | Sequence[float] | shapely.Geometry
"""A vector, or (west, south, east, north) or a shape in the raster's CRS."""
PEEK, AREA_PIECES = 10_000, 400


@dataclass(frozen=True)
class Polygons:
    shapes: Array
    """Valid, flat, single polygons."""
    rows: Array
    """The feature that each came from."""
    columns: dict[str, Array]
    """The features' attributes, NULL where masked."""
    features: int


def vector_file(vector: Vector) -> str:
    """The path alone. Both it and the layer's name may hold colons."""
    pieces = os.fspath(vector).split(":")
    paths = (":".join(pieces[:count]) for count in range(len(pieces), 0, -1))
    return next(filter(os.path.exists, paths), os.fspath(vector))


def check_vector_path(path: Vector) -> None:
    """pyogrio parses a path as a URL, and would open another file than one whose path it takes apart."""
    if (text := os.fspath(path)).encode(errors="replace").decode() != text:
        raise InputError(f"The path {path} is not UTF-8, which GDAL needs. Rename it.")
    if not vsi_path(text).endswith(text):
        raise InputError(f"The path {path} would be taken for a URL or an archive. Use one without ! or ;.")


@contextmanager
def _reading(vector: Vector) -> Iterator[None]:
    try:
        yield
    except (DataSourceError, DataLayerError) as error:
        raise InputError(f"{vector} cannot be read as a vector layer: {error}") from error
    except UnicodeDecodeError:
        raise InputError(f"The text in {vector} is not in the encoding that it states. Export it as UTF-8.") from None
    except ValueError as error:
        raise InputError(f"A value in {vector}, such as a date, is impossible: {error}. Correct it.") from error


def _column(values: Array, kind: str) -> Array:
    """Restores the type of a column that arrives as something else."""
    if kind.startswith("list"):
        return np.array([None if value is None else ", ".join(map(str, value)) for value in values], object)
    if kind == "object" and any(isinstance(value, bytes) for value in values):
        return np.array([None if value is None else value.hex() for value in values], object)
    # numpy's times have no zone, so those that have one stay text.
    if kind.startswith("datetime") and not any(re.search("T.*[Z+-]", text) for text in values if text):
        return values.astype(kind)
    if values.dtype.kind == "f" and np.dtype(kind).kind in "ib":
        return np.ma.array(np.nan_to_num(values).astype(kind), mask=np.isnan(values))
    return values


class VectorFile:
    """A file's layers that have geometry, by their `kinds`, and the one that `PATH:LAYER` has `named`."""

    def __init__(self, vector: Vector) -> None:
        self.path = vector_file(vector)
        if not os.path.exists(self.path):
            raise InputError(f"There is no file {vector}.")
        check_vector_path(self.path)
        with _reading(self.path):
            self.kinds: dict[str, str] = {name: kind for name, kind in pyogrio.list_layers(self.path) if kind}
        self.named = os.fspath(vector)[len(self.path) + 1 :]
        if self.named and self.named not in self.kinds:
            raise InputError(
                f"{self.path} has no layer {self.named!r} with geometry. It has: {', '.join(self.kinds) or 'none'}."
            )

    def info(self, layer: str) -> dict[str, Any]:
        """Its `crs`, its `fields` and its count of `features`, among others."""
        with _reading(self.path):
            return pyogrio.read_info(self.path, layer=layer)

    def read(self, layer: str, **selection: Any) -> Table:
        """Flat shapes, perhaps invalid, and their attributes. `selection` is as for pyogrio, such as a `bbox`."""
        with _reading(self.path):
            read = partial(pyogrio.raw.read, self.path, layer=layer)
            meta, ids, packed, values = read(force_2d=True, return_fids=True, datetime_as_string=True, **selection)
            columns = {name: _column(*each) for name, *each in zip(meta["fields"], values, meta["dtypes"], strict=True)}
            for name, column in columns.items():
                # With a NULL among them, whole numbers arrive as floats, which round the long ones.
                if (
                    np.ma.is_masked(column)
                    and column.dtype == np.int64
                    and (known := ~np.ma.getmaskarray(column)).any()
                ):
                    *_, (column[known],) = read(columns=[name], fids=ids[known], read_geometry=False)
            return Table(_finite(shapely.from_wkb(packed, on_invalid="fix")), columns)

    def _crs(self, layer: str, wanted: CRS) -> CRS:
        """A picture's map is tied to no other, so shapes that have no place on Earth either are taken to be on it."""
        own = self.info(layer)["crs"]
        if wanted.is_engineering and (not own or CRS(own).is_engineering):
            return wanted
        if not own:
            raise InputError(
                f"{self.path} has no CRS. Assign one, as with Vector > Data Management > Define Projection."
            )
        return CRS(own)

    def read_in(self, layer: str, crs: CRS, near: shapely.Geometry | None = None, is_area: bool = False) -> Table:
        """As `read`, in `crs`. With `near`, only the features that reach into its box."""
        own = self._crs(layer, crs)
        try:
            box = _box_in(own, near, crs) if near else None
            shapes = (table := self.read(layer, bbox=box, columns=[] if is_area else None)).geometry
            if own is not crs:
                shapes = _finite(converted(_followed(shapes, box) if is_area else shapes, own, crs))
        except ProjError as error:
            raise InputError(f"The CRS of {self.path} cannot be converted to the raster's, {crs.name}.") from error
        return Table(shapes, table.columns)

    def _has_polygons(self, layer: str) -> bool:
        """A layer of mixed geometry, as each folder of a KML file is, is judged by its first features."""
        if "Point" in (kind := self.kinds[layer]) or "Line" in kind:
            return False
        if "Polygon" in kind or len(self.kinds) == 1:
            return True
        return bool((shapely.get_dimensions(self.read(layer, columns=[], max_features=PEEK).geometry) == 2).any())

    def polygon_layer(self) -> str:
        """The one that is named, or else the only one."""
        if not (likely := [self.named] if self.named else list(filter(self._has_polygons, self.kinds))):
            raise InputError(f"{self.path} has no layer of polygons.")
        if len(likely) > 1:
            names = ", ".join(likely)
            raise InputError(
                f"{self.path} has several layers of polygons: {names}. Name one, as {self.path}:{likely[0]}"
            )
        return likely[0]


def _box_in(own: CRS, near: shapely.Geometry, crs: CRS) -> tuple[float, ...]:
    west, south, east, north = near.bounds if own is crs else converter(crs, own).transform_bounds(*near.bounds)
    return (west, south, east, north) if west <= east else (-180, south, 180, north)


def _finite(shapes: Array) -> Array:
    return np.where(np.isfinite(shapely.bounds(shapes)).all(1), shapes, None)  # type: ignore[call-overload]


def _followed(shapes: Array, box: tuple[float, ...] | None) -> Array:
    """Outlines with points enough to bend as another CRS bends them, and cut off well beyond a box."""
    shapes = shapely.make_valid(shapes, method="structure")
    if box and np.isfinite(box).all():
        shapes = shapely.intersection(shapes, shapely.box(*box).buffer(box[3] - box[1], join_style="mitre"))
    shapes = polygons_in(shapes)
    return np.asarray(shapely.segmentize(shapes, shapely.length(shapes) / AREA_PIECES))


def _read(vector: Vector, crs: CRS, near: shapely.Geometry | None, is_area: bool) -> tuple[Array, dict[str, Array]]:
    """Valid shapes in `crs`, and their attributes."""
    table = (file := VectorFile(vector)).read_in(file.polygon_layer(), crs, near, is_area)
    return shapely.make_valid(table.geometry, method="structure"), table.columns


def read_polygons(vector: Vector, crs: CRS, near: shapely.Geometry | None = None) -> Polygons:
    """A layer's polygons in `crs`; with `near`, only the features that reach into its box."""
    shapes, columns = _read(vector, crs, near, is_area=False)
    members, rows = shapely.get_parts(shapes, return_index=True)
    parts, member = shapely.get_parts(members, return_index=True)
    is_polygon = shapely.area(parts) > 0
    return Polygons(parts[is_polygon], rows[member[is_polygon]], columns, len(shapes))


def read_area(area: Area, crs: CRS, near: shapely.Geometry | None = None) -> shapely.Geometry:
    """With `near`, it is only right there, but may be larger than `crs` can hold."""
    if isinstance(area, shapely.Geometry):
        return shapely.union_all(polygons_in(shapely.make_valid(area)))
    if isinstance(area, str | os.PathLike):
        if not len(shapes := polygons_in(_read(area, crs, near, is_area=True)[0])):
            raise InputError(f"The area {area} has no polygon, or is outside the imagery. Is its CRS right?")
        return shapely.union_all(shapes)
    if len(area) != 4 or not (np.isfinite(area).all() and area[0] < area[2] and area[1] < area[3]):
        raise InputError("An area is four numbers, west,south,east,north, with west below east and south below north.")
    return shapely.box(*area)
