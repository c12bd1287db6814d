"""The layers of the GeoPackages, and the table in which their features travel."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...arrays import Array

Schema = dict[str, tuple[str, dict[str, str]]]
"""For each layer, its geometry type and its fields' numpy types."""


def renamed(columns: dict[str, Array], reserved: set[str]) -> dict[str, Array]:
    """Prefixes the names of a footprint's fields that clash with ours or each other. A GeoPackage ignores case."""
    taken, free = set(reserved), {}
    for name, values in columns.items():
        while name.lower() in taken:
            name = f"footprint_{name}"
        taken.add(name.lower())
        free[name] = values
    return free


@dataclass
class Table:
    geometry: Array
    columns: dict[str, Array] = field(default_factory=dict)
    """A masked array's masked values are NULL."""

    @classmethod
    def of_dicts(cls, fields: dict[str, str], rows: list[dict[str, Any]]) -> "Table":
        """Each row has a `geometry`. A field that it lacks, or that is None, is NULL."""
        table = cls(np.array([row["geometry"] for row in rows], object))
        for name, kind in fields.items():
            values = np.array([row.get(name) for row in rows], object)
            is_null = np.array([value is None for value in values], bool)
            table.columns[name] = np.ma.array(np.where(is_null, 0, values).astype(kind), mask=is_null)
        return table

    def row(self, at: int) -> dict[str, Any]:
        """As `of_dicts` takes it, in plain values. An empty geometry is None too."""
        values = {name: column[at : at + 1].tolist()[0] for name, column in self.columns.items()}
        return {name: None if value != value else value for name, value in values.items()} | {
            "geometry": self.geometry[at] or None
        }
