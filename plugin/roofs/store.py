"""Reads and writes a roofs GeoPackage from QGIS. Every change goes straight to the file, and can be undone."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsFeature, QgsFeatureRequest, QgsGeometry

from ..common import PluginError
from ..editing.transaction import change_fields
from ..editing.writer import Writer
from .layers import PARTS, TOP_TO_BOTTOM, is_shown, set_threshold, threshold_of, verdict_of


class Store(Writer):
    def __init__(self, path: Path) -> None:
        super().__init__(path, TOP_TO_BOTTOM)
        self.crs = self.layers["buildings"].crs()
        if others := [role for role in PARTS if self.layers[role].crs() != self.crs]:
            raise PluginError(f"In {path.name}, {others[0]} has another CRS than buildings. Reproject all its layers.")

    def _touched(self, role: str, shape: QgsGeometry) -> list[QgsFeature]:
        near = self.layers[role].getFeatures(QgsFeatureRequest(shape.boundingBox()))
        return [feature for feature in near if feature.geometry().intersects(shape)]

    def buildings(self, shape: QgsGeometry, rejected: bool = False, hidden: bool = False) -> list[QgsFeature]:
        """Those that a shape touches: the standing or the `rejected` ones, and if asked those below the threshold."""
        least = 0.0 if hidden else threshold_of(self.path)
        touched = self._touched("buildings", shape)
        return [each for each in touched if (verdict_of(each) == "rejected") == rejected and is_shown(each, least)]

    def at(self, role: str, shape: QgsGeometry) -> list[QgsFeature]:
        """The features that a shape touches, of the standing buildings that show."""
        numbers = [each["building_id"] for each in self.buildings(shape)]
        return [feature for feature in self._touched(role, shape) if feature["building_id"] in numbers]

    def allow_verdicts(self) -> None:
        """Adds the `review` field, if the file has none yet."""
        if self.layers["buildings"].fields().lookupField("review") < 0:
            self.check_not_in_edit_mode()
            change_fields(self.path, {"buildings": ({}, {"review": "TEXT"})})
            self.reload_fields()

    def reload_fields(self) -> None:
        super().reload_fields()
        set_threshold(self.path, threshold_of(self.path))
