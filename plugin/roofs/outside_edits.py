"""Notices what is done to the results with QGIS's own tools, and has the other layers follow."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from qgis.core import NULL, QgsFeatureRequest, QgsGeometry, QgsVectorLayer
from qgis.PyQt.QtCore import QObject

from ..client.environment import State, state
from ..client.tasks import delay
from ..editing.layers import shown_layers
from .controller import RoofController
from .layers import PARTS, ROLE, set_threshold, threshold_of

WITH_SOURCE = {"faces": ("aspect", "pitch"), "edges": ("role",)}
"""The measures that a user may type over."""


def _stored_fields(layer: QgsVectorLayer) -> list[str]:
    return list(layer.dataProvider().fields().names())


class OutsideEdits(QObject):
    """A file is checked when it becomes current, and after an edit session in which a shape or an id changed."""

    def __init__(self, controller: RoofController) -> None:
        super().__init__(controller)
        self._controller = controller
        self._watched: set[str] = set()
        self._is_reshaped = self._is_opened = False
        self._typed: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
        self._soon = delay(0, self._catch_up)
        self._soon.setParent(self)
        controller.switched.connect(self._switched)
        controller.changed.connect(self._watch)

    def _switched(self) -> None:
        store = self._controller.store
        self._is_reshaped, self._is_opened = False, bool(store and not self._controller.is_filling(store))
        self._typed.clear()
        self._soon.start()

    def _watch(self) -> None:
        layers = {layer.id(): layer for layer in shown_layers(ROLE) if layer.customProperty(ROLE) in PARTS}
        for layer in (layer for key, layer in layers.items() if key not in self._watched):
            layer.editingStarted.connect(self._started)
            layer.beforeCommitChanges.connect(self._note_changes)
            for signal in layer.editingStopped, layer.subsetStringChanged, layer.updatedFields:
                signal.connect(self._catch_up_soon)
        self._watched = set(layers)

    def _started(self) -> None:
        if store := self._controller.store:
            store.revision += 1

    def _catch_up_soon(self) -> None:
        self._soon.start()

    def _note_changes(self) -> None:
        layer: QgsVectorLayer = self.sender()
        if not (store := self._controller.store) or layer not in store.shown():
            return
        buffer, role, names = layer.editBuffer(), layer.customProperty(ROLE), layer.fields().names()
        self._is_reshaped |= bool(buffer.addedFeatures() or buffer.deletedFeatureIds() or buffer.changedGeometries())
        for fid, changes in buffer.changedAttributeValues().items():
            values = {names[index]: content for index, content in changes.items()}
            self._is_reshaped |= "building_id" in values
            typed = {
                f"{name}_source": None if values[name] in (None, NULL) else "user"
                for name in WITH_SOURCE.get(role, ())
                if name in values and f"{name}_source" in names
            }
            if fid >= 0 and (typed or ("eave_height_m" in values and "sloped_area_m2" in names)):
                self._typed[role].setdefault(fid, {}).update(typed)

    def _catch_up(self) -> None:
        store = self._controller.store
        if not store or any(layer.isEditable() for layer in store.shown()):
            return
        with self._controller.changing():
            shown = shown_layers(ROLE, store.path)
            if any(_stored_fields(each) != _stored_fields(store.layers[each.customProperty(ROLE)]) for each in shown):
                store.reload_fields()
            set_threshold(store.path, threshold_of(store.path))
            if state() not in (State.READY, State.OWN) or self._controller.is_filling(store):
                return
            typed, self._typed = self._typed, defaultdict(dict)
            shapes = [
                feature.geometry().centroid()
                for role, own in typed.items()
                for feature in store.layers[role].getFeatures(QgsFeatureRequest().setFilterFids(list(own)))
            ]
            if shapes:
                self._controller.edit("correct", QgsGeometry.collectGeometry(shapes), values=typed)
            if self._is_reshaped or self._is_opened:
                self._controller.edit("reconcile", None, is_routine=not self._is_reshaped)
                self._is_reshaped = self._is_opened = False
