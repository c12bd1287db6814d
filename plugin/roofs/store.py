"""Reads and writes a roofs GeoPackage from QGIS. Every change goes straight to the file, and can be undone."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsFeature, QgsFeatureRequest, QgsRectangle, QgsVectorLayer

from ..editing.writer import Writer
from .layers import PARTS, TOP_TO_BOTTOM, set_threshold, threshold_of

Building = dict[str, list[QgsFeature]]
"""One building's features in each of `PARTS`. Empty where there is no building."""
NOT_REJECTED = "coalesce(attribute($currentfeature, 'review'), '') <> 'rejected'"


class Store(Writer):
    def __init__(self, path: Path) -> None:
        super().__init__(path, TOP_TO_BOTTOM)
        self.crs = self.layers["buildings"].crs()

    def outlines(self, box: QgsRectangle) -> list[QgsFeature]:
        """The buildings in a box that are not rejected."""
        return list(self.layers["buildings"].getFeatures(QgsFeatureRequest(box).setFilterExpression(NOT_REJECTED)))

    def building(self, number: int) -> Building:
        request = QgsFeatureRequest().setFilterExpression(f"building_id = {int(number)}")
        outlines = list(self.layers["buildings"].getFeatures(request))
        if not outlines:
            return {}
        box = outlines[0].geometry().boundingBox()
        request.setFilterRect(box.buffered(box.width()))
        return {"buildings": outlines, **{role: list(self.layers[role].getFeatures(request)) for role in PARTS[1:]}}

    def next_number(self) -> int:
        request = QgsFeatureRequest().addOrderBy("building_id", False, False).setLimit(1)
        return int(next((last["building_id"] for last in self.layers["buildings"].getFeatures(request)), 0)) + 1

    def allow_verdicts(self) -> None:
        """Adds the `review` field, if the file has none yet."""
        if self.layers["buildings"].fields().lookupField("review") < 0:
            # Declared in a URI, since Qt 5 and Qt 6 name a field's type differently.
            self.add_fields("buildings", QgsVectorLayer("None?field=review:string(0)", "", "memory").fields().toList())
            set_threshold(self.path, threshold_of(self.path))

    def copy(self, role: str, feature: QgsFeature, **changes: Any) -> QgsFeature:
        names = (set(feature.fields().names()) & set(self.layers[role].fields().names())) - {"fid"}
        return self.feature(role, feature.geometry(), **{**{name: feature[name] for name in names}, **changes})
