"""Reads and writes a roofs GeoPackage from QGIS. Every change goes straight to the file, and can be undone."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsFeature, QgsFeatureRequest, QgsRectangle, QgsVectorLayer

from ..editing.layers import shown_layers
from ..editing.writer import Writer
from .layers import PARTS, ROLE, TOP_TO_BOTTOM, set_threshold, threshold_of

Building = dict[str, list[QgsFeature]]
"""One building's features in each of `PARTS`. Empty where there is no building."""
NOT_REJECTED = "coalesce(attribute($currentfeature, 'review'), '') <> 'rejected'"


class Store(Writer):
    def __init__(self, path: Path) -> None:
        super().__init__(path, TOP_TO_BOTTOM)
        self.crs = self.layers["buildings"].crs()
        self.done: list[tuple[Building, Building]] = []
        self.undone: list[tuple[Building, Building]] = []

    def shown(self) -> list[QgsVectorLayer]:
        return shown_layers(ROLE, self.path)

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

    def _swap(self, old: Building, new: Building) -> None:
        """Leaves alone the parts that the two share. New features go in first, so that a fault loses nothing."""
        self.check_not_in_edit_mode()
        roles = [role for role in PARTS if old.get(role) is not new.get(role)]
        stale = self.building(old["buildings"][0]["building_id"]) if old else {}
        self.add({role: [self.copy(role, feature) for feature in new.get(role, [])] for role in roles})
        for role in roles:
            self.delete(role, (feature.id() for feature in stale.get(role, [])))
        self.refresh()

    def copy(self, role: str, feature: QgsFeature, **changes: Any) -> QgsFeature:
        names = (set(feature.fields().names()) & set(self.layers[role].fields().names())) - {"fid"}
        return self.feature(role, feature.geometry(), **{**{name: feature[name] for name in names}, **changes})

    def change(self, old: Building, new: Building) -> None:
        """It is noted first, so that one that a full disk cuts short can be undone too."""
        self.check_not_in_edit_mode()
        self.done.append((old, new))
        self.undone.clear()
        self._swap(old, new)

    def undo(self) -> None:
        if self.done:
            self._swap(*reversed(self.done[-1]))
            self.undone.append(self.done.pop())

    def redo(self) -> None:
        if self.undone:
            self._swap(*self.undone[-1])
            self.done.append(self.undone.pop())
