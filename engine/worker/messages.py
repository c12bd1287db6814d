"""What the operations' messages are made of."""

import time
from collections.abc import Callable
from typing import Any

import shapely

from ..io.vector.edits import plain_values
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


def packed(tables: dict[str, Table]) -> dict[str, Any]:
    return {
        layer: {
            "geometry": shapely.to_wkb(table.geometry, hex=True).tolist(),
            "columns": {name: plain_values(column) for name, column in table.columns.items()},
        }
        for layer, table in tables.items()
        if len(table.geometry)
    }
