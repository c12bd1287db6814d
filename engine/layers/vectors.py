"""Reads the user's polygons: footprints and areas."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyogrio
import pyogrio.raw
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from ..arrays import Array
from ..errors import InputError
from ..frames import polygons_in

Vector = str | os.PathLike[str]
"""`PATH` or `PATH:LAYER`."""
Area: TypeAlias = Vector | Sequence[float] | shapely.Geometry
"""A vector, or (west, south, east, north) or a shape in the raster's CRS."""


@dataclass(frozen=True)
class Polygons:
    shapes: Array
    """Valid, flat, single polygons."""
    rows: Array
    """The feature that each came from."""
    columns: dict[str, Array]
    """The features' attributes, NULL where masked."""
    features: int


def _path_and_layer(vector: Vector) -> tuple[str, str]:
    path, layer = os.fspath(vector), ""
    if not os.path.exists(path) and os.path.exists(path.rpartition(":")[0]):
        path, _, layer = path.rpartition(":")
    if not os.path.exists(path):
        raise InputError(f"There is no file {path}.")
    check_vector_path(path)
    layers = dict(pyogrio.list_layers(path).tolist())
    likely = [name for name, kind in layers.items() if kind and "Point" not in kind and "Line" not in kind]
    if layer and layer not in layers:
        raise InputError(f"{path} has no layer {layer!r}. It has: {', '.join(layers)}.")
    if not layer and not likely:
        raise InputError(f"{path} has no layer of polygons.")
    if not layer and len(likely) > 1:
        raise InputError(f"{path} has several layers of polygons: {', '.join(likely)}. Name one, as {path}:{likely[0]}")
    return path, layer or likely[0]


def vector_file(vector: Vector) -> str:
    path = os.fspath(vector)
    return path if os.path.exists(path) else path.rpartition(":")[0]


def _column(values: Array, kind: str) -> Array:
    """Restores the type of a column that arrives as something else."""
    if kind.startswith("list"):
        return np.array([None if value is None else ", ".join(map(str, value)) for value in values], object)
    # numpy's times have no zone, so those that have one stay text.
    if kind.startswith("datetime") and not any(re.search("T.*[Z+-]", text) for text in values if text):
        return values.astype(kind)
    if values.dtype.kind == "f" and np.dtype(kind).kind in "ib":
        return np.ma.array(np.nan_to_num(values).astype(kind), mask=np.isnan(values))
    return values


def _features(path: str, layer: str, box: tuple[float, ...] | None) -> tuple[Array, dict[str, Array]]:
    """WKB geometries and attributes."""
    meta, ids, packed, values = pyogrio.raw.read(
        path, layer=layer, bbox=box, force_2d=True, return_fids=True, datetime_as_string=True
    )
    columns = {name: _column(*column) for name, *column in zip(meta["fields"], values, meta["dtypes"], strict=True)}
    for name, column in columns.items():
        # With a NULL among them, whole numbers arrive as floats, which round the long ones.
        if np.ma.is_masked(column) and column.dtype == np.int64 and (known := ~np.ma.getmaskarray(column)).any():
            column[known] = pyogrio.raw.read(path, layer=layer, columns=[name], fids=ids[known], read_geometry=False)[
                3
            ][0]
    return packed, columns


def check_vector_path(path: Vector) -> None:
    if "!" in os.fspath(path):
        raise InputError(f"The path {path} has a !, which GDAL would take for an archive. Use a path without one.")


def read_polygons(vector: Vector, crs: CRS, near: shapely.Geometry | None = None) -> Polygons:
    """A layer's polygons in `crs`; with `near`, only the features that reach into its box."""
    try:
        path, layer = _path_and_layer(vector)
        if not (own := pyogrio.read_info(path, layer=layer)["crs"]):
            raise InputError(f"{vector} has no CRS. Assign one, as with Vector > Data Management > Define Projection.")
        to_crs = Transformer.from_crs(own, crs, always_xy=True)
        box = Transformer.from_crs(crs, own, always_xy=True).transform_bounds(*near.bounds) if near else None
        packed, columns = _features(path, layer, box)
    except (DataSourceError, DataLayerError) as error:
        raise InputError(f"{vector} cannot be read as a vector layer: {error}") from error
    except ProjError as error:
        raise InputError(f"The CRS of {vector} cannot be converted to the raster's, {crs.name}.") from error
    shapes = shapely.transform(shapely.from_wkb(packed, on_invalid="fix"), to_crs.transform, interleaved=False)
    shapes[~np.isfinite(shapely.bounds(shapes)).all(1)] = None
    parts = [polygons_in(shape) for shape in shapely.make_valid(shapes, method="structure")]
    rows = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return Polygons(np.concatenate([np.empty(0, object), *parts]), rows, columns, len(shapes))


def read_area(area: Area, crs: CRS) -> shapely.Geometry:
    if isinstance(area, shapely.Geometry):
        return shapely.union_all(polygons_in(shapely.make_valid(area)))
    if isinstance(area, str | os.PathLike):
        if not len(shapes := read_polygons(area, crs).shapes):
            raise InputError(f"The area {area} has no polygon.")
        return shapely.union_all(shapes)
    if len(area) != 4 or not (np.isfinite(area).all() and area[0] < area[2] and area[1] < area[3]):
        raise InputError("An area is four numbers, west,south,east,north, with west below east and south below north.")
    return shapely.box(*area)
