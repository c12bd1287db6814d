"""Reads and writes a survey from QGIS. Every change goes straight to the file, and a person's can be undone."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from osgeo import ogr, osr
from qgis.core import QgsFeature, QgsFeatureRequest, QgsGeometry

from ..common import PluginError
from ..editing.features import Features, value
from ..editing.transaction import transaction
from ..editing.writer import Step, Writer
from ..files import open_layer

MAY_LACK = {"facades": ogr.wkbLineString, "buildings": ogr.wkbPolygon}
"""Until the engine has brought the file up to date."""


def is_placed(photo: QgsFeature) -> bool:
    return not photo.geometry().isEmpty()


def word(feature: QgsFeature, name: str) -> str:
    """A condition or a grade, however it was typed."""
    return str(value(feature, name) or "").strip().lower()


def _create(path: Path, name: str) -> None:
    """With no fields yet."""
    with transaction(path) as file:
        layer = file.CreateLayer(name, osr.SpatialReference(osr.SRS_WKT_WGS84_LAT_LONG), MAY_LACK[name])
        if layer is None or layer.SyncToDisk():
            raise RuntimeError(f"The layer {name} cannot be created.")


class Survey(Writer):
    def __init__(self, path: Path) -> None:
        super().__init__(path, ("photos", "windows"))
        self.reload_fields()

    def reload_fields(self) -> None:
        for role in set(MAY_LACK) - set(self.layers):
            with suppress(PluginError):
                self.layers[role] = open_layer(self.path, role)
        super().reload_fields()

    @property
    def has_buildings(self) -> bool:
        """False for a survey of 0.3.0, in which a layer of that name is the user's."""
        return "buildings" in self.layers and "along_m" in self.layers["windows"].fields().names()

    def find(self, role: str, expression: str = "") -> list[QgsFeature]:
        if role not in self.layers or (role == "buildings" and not self.has_buildings):
            return []
        request = QgsFeatureRequest().setFilterExpression(expression) if expression else QgsFeatureRequest()
        return sorted(self.layers[role].getFeatures(request), key=QgsFeature.id)

    def highest(self, role: str, name: str) -> int:
        request = QgsFeatureRequest().setFilterExpression(f"{name} IS NOT NULL")
        return int(max((feature[name] for feature in self.layers[role].getFeatures(request)), default=0))

    def photos(self) -> list[QgsFeature]:
        return sorted(self.find("photos", "photo_id IS NOT NULL"), key=lambda photo: photo["photo_id"])

    def read(self, number: int) -> Features:
        """A photo and its windows."""
        features = {role: self.find(role, f"photo_id = {int(number)}") for role in ("photos", "windows")}
        if not features["photos"]:
            raise PluginError(f"Photo {number} is no longer in {self.path.name}.")
        if len(features["photos"]) > 1:
            raise PluginError(f"{self.path.name} has several photos with the photo_id {number}. Were two appended?")
        return features

    def buildings(self, numbers: Iterable[int | None]) -> list[QgsFeature]:
        listed = ", ".join(str(int(number)) for number in set(numbers) if number is not None)
        return self.find("buildings", f"building_id IN ({listed})") if listed else []

    def building_at(self, point: QgsGeometry) -> QgsFeature | None:
        """The smallest one at a point in the CRS of `buildings`."""
        if not self.has_buildings:
            return None
        near = self.layers["buildings"].getFeatures(point.boundingBox())
        hit = [building for building in near if building.geometry().intersects(point)]
        return min(hit, key=lambda building: building.geometry().area(), default=None)

    def photos_of(self, building: int) -> list[int]:
        """Those in which it is the main building come first. A deleted photo leaves its windows behind."""
        own = f"building_id = {int(building)}"
        features = [*self.find("photos", own), *self.find("facades", f"{own} AND distance_m IS NOT NULL")]
        numbers = dict.fromkeys(value(feature, "photo_id") or 0 for feature in [*features, *self.find("windows", own)])
        return [number for number in numbers if self.find("photos", f"photo_id = {int(number)}")]

    def file(self, photo: QgsFeature) -> Path:
        return self.path.parent / str(photo["path"]).replace("\\", "/")

    def photo_folder(self) -> str:
        """The lowest that holds all the photos, if any does."""
        with suppress(ValueError):
            return os.path.commonpath([os.path.abspath(self.file(photo).parent) for photo in self.photos()])
        return ""

    def apply(self, layers: dict[str, Any], joins: Step | None = None) -> Step | None:
        """The engine's edits are no step to undo: what follows from a person's work is worked out again."""
        for name in MAY_LACK.keys() - self.layers.keys():
            self.check_not_in_edit_mode()
            _create(self.path, name)
        super().apply(layers, made := joins or Step([]))
        # Undo asks before it removes a feature whose values have changed. It need not ask about these.
        derived = {(edit.layer, edit.fid): edit.before or {} for edit in made.edits}
        for step in *self.done, *self.undone:
            for edit in step.edits:
                if edit.before and edit.after is None:
                    edit.before.update(derived.get((edit.layer, edit.fid), {}))
        return joins
