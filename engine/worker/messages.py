"""What the operations' messages are made of."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

from ..io.vector.table import Table

Emit = Callable[..., None]

PROGRESS_SECONDS = 0.1


def throttled(report: Callable[..., None], seconds: float = PROGRESS_SECONDS) -> Callable[..., None]:
    """`report`, but skipping the calls that come within `seconds` of the last one, unless they are `final`."""
    last = -seconds

    def call(*arguments: Any, final: bool = False) -> None:
        nonlocal last
        if final or time.monotonic() - last >= seconds:
            report(*arguments)
            last = time.monotonic()

    return call


def _values(column: Any) -> list[Any]:
    if column.dtype.kind == "M":
        return [None if text == "NaT" else text for text in np.datetime_as_string(column).tolist()]
    return [None if value != value or isinstance(value, bytes) else value for value in column.tolist()]


def packed(tables: dict[str, Table]) -> dict[str, Any]:
    return {
        layer: {
            "geometry": shapely.to_wkb(table.geometry, hex=True).tolist(),
            "columns": {name: _values(column) for name, column in table.columns.items()},
        }
        for layer, table in tables.items()
        if len(table.geometry)
    }
