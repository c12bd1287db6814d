"""Writes to a GeoPackage from QGIS, straight to the file."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qgis.core import QgsFeature, QgsField, QgsGeometry, QgsVectorLayer

from ..common import PluginError
from ..files import open_layer, unwritable
from ..geometry import from_hex

Features = dict[str, list[QgsFeature]]
"""By the name of their layer."""


class Writer:
    """Works on layers of its own, which filters on the project's layers do not touch."""

    def __init__(self, path: Path, roles: Iterable[str]) -> None:
        self.path = path
        self.layers = {role: open_layer(path, role) for role in roles}

    def shown(self) -> list[QgsVectorLayer]:
        """The file's layers in the project."""
        raise NotImplementedError

    def feature(self, role: str, geometry: QgsGeometry, /, **values: Any) -> QgsFeature:
        feature = QgsFeature(self.layers[role].fields())
        feature.setGeometry(geometry)
        for name, value in values.items():
            feature[name] = value
        return feature

    def unpack(self, layers: dict[str, Any]) -> Features:
        """Features as the engine sends them, with the fields that the file has."""
        unpacked: Features = {}
        for role, table in layers.items():
            names = self.layers[role].fields().names()
            columns = {name: values for name, values in table["columns"].items() if name in names}
            unpacked[role] = [
                self.feature(role, from_hex(geometry), **dict(zip(columns, values)))
                for geometry, *values in zip(table["geometry"], *columns.values())
            ]
        return unpacked

    def check(self, role: str, is_written: bool) -> None:
        if not is_written:
            raise unwritable(Path(self.path.name), "\n".join(self.layers[role].dataProvider().errors()))

    def check_not_in_edit_mode(self) -> None:
        if any(layer.isEditable() for layer in self.shown()):
            raise PluginError(
                "Leave QGIS's own edit mode on these layers first, so that neither undoes the other's work."
            )

    def add_fields(self, role: str, fields: list[QgsField]) -> None:
        self.check(role, self.layers[role].dataProvider().addAttributes(fields))
        for layer in self.layers[role], *self.shown():
            layer.reload()
            layer.updateFields()

    def delete(self, role: str, ids: Iterable[int]) -> None:
        self.check(role, not (ids := list(ids)) or self.layers[role].dataProvider().deleteFeatures(ids))

    def add(self, features: Features) -> None:
        for role, some in features.items():
            self.check(role, not some or self.layers[role].dataProvider().addFeatures(some)[0])

    def refresh(self) -> None:
        for layer in self.shown():
            if not layer.isEditable():
                layer.reload()
            layer.updateExtents()
            layer.triggerRepaint()
