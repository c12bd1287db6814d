"""Reads the user's vector files, and the footprints and areas in them."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyogrio.util import vsi_path
from pyproj import CRS
from pyproj.exceptions import ProjError

from ...arrays import Array
from ...errors import InputError
from ...frames import polygons_in
from ..raster.georeference import converted, converter, parse_crs
from .ogr import OgrLayer, ogr_layers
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
    """The features' attributes, with their key, NULL where masked."""
    features: int
    repeats: int = 0
    """Further features that were left out, since they repeat others."""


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
        # The rest is advice for programmers.
        cause = re.split("; It might help| Set SHAPE_RESTORE_SHX", str(error))[0]
        raise InputError(f"{vector} cannot be read as a vector layer: {cause}") from error
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError(f"The text in {vector} is not in the encoding that it states. Export it as UTF-8.") from None
    except ValueError as error:
        raise InputError(f"A value in {vector}, such as a date, is impossible: {error}. Correct it.") from error


class VectorFile:
    """A file's layers that have geometry, by their `kinds`, and the one that `PATH:LAYER` has `named`.

    `own_crs` takes the place of the CRS that the file states.
    """

    def __init__(self, vector: Vector, own_crs: str | None = None) -> None:
        self.path, self._own_crs = vector_file(vector), own_crs
        if not os.path.exists(self.path):
            raise InputError(f"There is no file {vector}.")
        check_vector_path(self.path)
        with _reading(self.path):
            self._layers = _layers(self.path)
        self.kinds: dict[str, str] = {name: layer.kind for name, layer in self._layers.items()}
        self.named = os.fspath(vector)[len(self.path) + 1 :]
        if self.named and self.named not in self.kinds:
            raise InputError(
                f"{self.path} has no layer {self.named!r} with geometry. It has: {', '.join(self.kinds) or 'none'}."
            )

    def _layer(self, name: str) -> Any:
        return self._layers.get(name) or OgrLayer(self.path, name, "", lacks_encoding=False)

    def info(self, layer: str) -> dict[str, Any]:
        """Its `crs`, its `fields` and its count of `features`, among others."""
        with _reading(self.path):
            return self._layer(layer).info()

    def read(self, layer: str, keyed: bool = False, **selection: Any) -> Table:
        """Flat shapes, perhaps invalid, and their attributes. `selection` is as for pyogrio, such as a `mask`.

        If `keyed`, a primary key or a GeoJSON feature's id is among the attributes.
        """
        with _reading(self.path):
            table = self._layer(layer).read(keyed, **selection)
        return Table(_finite(table.geometry), table.columns)

    def _crs(self, stated: str | None, wanted: CRS) -> CRS:
        """A picture's map is tied to no other, so shapes that have no place on Earth either are taken to be on it."""
        own = parse_crs(text) if (text := self._own_crs or stated) else None
        # A GeoPackage that was given no CRS states one of two that are named so.
        if own and own.name.lower().startswith("undefined"):
            own = None
        if wanted.is_engineering and (not own or own.is_engineering):
            return wanted
        if not own:
            raise InputError(
                f"{self.path} has no CRS. Name that of footprints, as with --footprints-crs EPSG:32631, or assign "
                "one with Vector > Data Management > Define Projection."
            )
        return own

    def read_in(
        self, layer: str, crs: CRS, near: shapely.Geometry | None = None, is_area: bool = False, keyed: bool = False
    ) -> Table:
        """As `read`, in `crs`. With `near`, only the features that reach into its box."""
        own = self._crs((info := self.info(layer))["crs"], crs)
        try:
            boxes = _boxes_in(own, near, crs, info["total_bounds"]) if near else None
            shapes = (table := self.read(layer, keyed, mask=boxes, columns=[] if is_area else None)).geometry
            if is_area and own is not crs:
                shapes = _followed(shapes, boxes)
            if boxes and own.is_geographic:
                # This joins the halves of a shape that was cut at 180 degrees.
                shapes = converted(shapes, own, own, boxes.point_on_surface().x)
            if own is not crs:
                shapes = _finite(converted(shapes, own, crs, near.envelope.centroid.x if near else None))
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
        """The one that is named, or else the only one, or the buildings of a GeoPackage of roofs."""
        if not self.named and {"buildings", "coverage"} <= set(self.kinds):
            return "buildings"
        if not (likely := [self.named] if self.named else list(filter(self._has_polygons, self.kinds))):
            raise InputError(f"{self.path} has no layer of polygons.")
        if len(likely) > 1:
            names = ", ".join(likely)
            raise InputError(
                f"{self.path} has several layers of polygons: {names}. Name one, as {self.path}:{likely[0]}"
            )
        return likely[0]


def _layers(path: str) -> Mapping[str, Any]:
    if not path.lower().endswith((".parquet", ".geoparquet", ".pq", ".gpq")):
        return ogr_layers(path)
    # pyarrow is slow to import.
    from .parquet import ParquetLayer

    return {Path(path).stem: ParquetLayer(path)}


def _boxes_in(own: CRS, near: shapely.Geometry, crs: CRS, layer_bounds: Sequence[float] | None) -> shapely.Geometry:
    """The box round `near` in a layer's CRS. Longitudes may be counted on past 180, so it has copies a turn apart."""
    bounds = near.bounds if own is crs else converter(crs, own).transform_bounds(*near.bounds)
    west, south, east, north = np.clip(bounds, -1e12, 1e12)
    if not own.is_geographic:
        return shapely.box(west, south, east, north)
    turns = np.array([0, -360, 360])
    boxes = shapely.box(west + turns, south, east + 360 * (east < west) + turns, north)
    needed = shapely.intersects(boxes, shapely.box(*layer_bounds)) if layer_bounds else turns == turns
    return shapely.union_all(boxes[needed]) if needed.any() else boxes[0]


def _finite(shapes: Array) -> Array:
    return np.where(np.isfinite(shapely.bounds(shapes)).all(1), shapes, None)  # type: ignore[call-overload]


def _followed(shapes: Array, boxes: shapely.Geometry | None) -> Array:
    """Outlines with points enough to bend as another CRS bends them, and cut off well beyond some boxes."""
    shapes = shapely.make_valid(shapes, method="structure")
    if boxes:
        shapes = shapely.intersection(shapes, boxes.buffer(boxes.bounds[3] - boxes.bounds[1], join_style="mitre"))
    shapes = polygons_in(shapes)
    return np.asarray(shapely.segmentize(shapes, shapely.length(shapes) / AREA_PIECES))


def _read(file: VectorFile, crs: CRS, near: shapely.Geometry | None, is_area: bool) -> tuple[Array, dict[str, Array]]:
    """Valid shapes in `crs`, and their attributes."""
    table = file.read_in(file.polygon_layer(), crs, near, is_area, keyed=not is_area)
    return shapely.make_valid(table.geometry, method="structure"), table.columns


def _storable(column: Array) -> Array:
    """A GeoPackage's date-times are in UTC, so those whose zone is not known become text."""
    if column.dtype.kind != "M" or column.dtype == "datetime64[D]":
        return column
    return np.array([time and time.isoformat() for time in column.astype("datetime64[ms]").tolist()], object)


def _is_rejected(columns: dict[str, Array], count: int) -> Array:
    """Which features are buildings of Mansard's that a person has rejected."""
    if not {"building_id", "review"} <= set(columns):
        return np.zeros(count, bool)
    return np.array([str(verdict).strip().lower() == "rejected" for verdict in columns["review"]], bool)


def read_polygons(
    vector: Vector, crs: CRS, near: shapely.Geometry | None = None, own_crs: str | None = None
) -> Polygons:
    """A layer's polygons in `crs`, less rejected buildings. With `near`, only those that reach into its box."""
    shapes, columns = _read(VectorFile(vector, own_crs), crs, near, is_area=False)
    is_kept = ~_is_rejected(columns, len(shapes))
    shapes, columns = shapes[is_kept], {name: _storable(column[is_kept]) for name, column in columns.items()}
    members, rows = shapely.get_parts(shapes, return_index=True)
    parts, member = shapely.get_parts(members, return_index=True)
    is_polygon = shapely.area(parts) > 0
    return Polygons(parts[is_polygon], rows[member[is_polygon]], columns, len(shapes))


def read_area(area: Area, crs: CRS, near: shapely.Geometry | None = None) -> shapely.Geometry:
    """With `near`, it is only right there, but may be larger than `crs` can hold."""
    if isinstance(area, shapely.Geometry):
        return shapely.union_all(polygons_in(shapely.make_valid(area)))
    if isinstance(area, str | os.PathLike):
        if not len(shapes := polygons_in(_read(VectorFile(area), crs, near, is_area=True)[0])):
            raise InputError(f"The area {area} has no polygon, or is outside the imagery. Is its CRS right?")
        return shapely.union_all(shapes)
    if len(area) != 4 or not (np.isfinite(area).all() and area[0] < area[2] and area[1] < area[3]):
        raise InputError("An area is four numbers, west,south,east,north, with west below east and south below north.")
    return shapely.box(*area)
