"""Reads the columns of tables that may lack them, or hold NULL in any of its forms."""

import numpy as np

from ...arrays import Array
from ...io.vector.table import Table

Layers = dict[str, Table]
"""`buildings`, `faces` and `edges` on the map, joined by `building_id`."""

IMAGERY, ELEVATION, USER = "imagery", "elevation", "user"
"""Where a value comes from."""


def words(table: Table, name: str) -> Array:
    """A copy of a column, with None for NULL."""
    column = table.columns.get(name)
    return np.array([None] * len(table.geometry) if column is None else column.tolist(), object)


def numbers(table: Table, name: str) -> Array:
    """A copy of a column, with NaN for NULL."""
    column = table.columns.get(name, np.full(len(table.geometry), np.nan))
    return np.where(np.ma.getmaskarray(column), np.nan, np.ma.getdata(column)).astype(float)


def changed(table: Table, **columns: Array) -> Table:
    return Table(table.geometry, table.columns | columns)


def source_of(faces: Table, name: str) -> Array:
    """Where each `aspect` or `pitch` comes from. A value with no source was typed into the attribute table."""
    source = words(faces, f"{name}_source")
    source[~source.astype(bool)] = None
    source[~source.astype(bool) & np.isfinite(numbers(faces, name))] = USER
    return source
