"""Writes to a GeoPackage from QGIS, straight to the file, in steps that can be undone."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsFeature, QgsGeometry, QgsProject, QgsVectorLayer

from ..client.tasks import delay
from ..common import PluginError
from ..files import file_of, open_layer
from ..geometry import from_hex
from .features import Features, differences
from .transaction import (
    GEOMETRY,
    ConflictError,
    Edit,
    TypedValueError,
    append,
    apply_edits,
    change_fields,
    opened,
    stored_value,
)


@dataclass(eq=False)
class Step:
    edits: list[Edit]
    """What takes the step back or, once it is undone, makes it again."""
    subject: Any = None
    """What the caller wants to be told on undo and redo, such as the number of a photo."""
    is_confirmed: bool = False
    """The user has been told that it removes a value that was typed since."""


class Writer:
    """Reads from layers of its own, which filters on the project's layers do not touch.

    A step holds only the values that it changed, so undo and redo leave all others alone, and also one that was
    typed over meanwhile. They ask before they remove a feature in which something was typed, and a feature that
    they remove comes back with its id and all its values.
    """

    def __init__(self, path: Path, roles: Iterable[str]) -> None:
        self.path = path
        self.layers = {role: open_layer(path, role) for role in roles}
        self.done: list[Step] = []
        self.undone: list[Step] = []
        self.revision = 0
        """Grows with each change, so that an answer that was worked out before it can be told."""
        # QGIS can cache a stale drawing of a layer that changes while it is being drawn.
        self._repaint_again = delay(400, self._repaint)

    def shown(self) -> list[QgsVectorLayer]:
        """The file's layers in the project."""
        layers = QgsProject.instance().mapLayers().values()
        return [layer for layer in layers if isinstance(layer, QgsVectorLayer) and file_of(layer) == self.path]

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

    def check_not_in_edit_mode(self) -> None:
        if any(layer.isEditable() for layer in self.shown()):
            raise PluginError(
                "Leave QGIS's own edit mode on these layers first, so that neither undoes the other's work."
            )

    def reload_fields(self) -> None:
        """Takes up the columns that were added to the file or removed from it."""
        for layer in *self.layers.values(), *self.shown():
            if not layer.isEditable():
                layer.reload()
                layer.updateFields()

    def add(self, features: Features) -> None:
        """For the results of a run: no step, and nothing is redrawn."""
        append(self.path, differences({}, features))

    def change(self, old: Features, new: Features, subject: Any = None, joins: Step | None = None) -> Step | None:
        """Turns features as they were read into changed copies of them. Other ones in `new` are added."""
        return self.edit(differences(old, new), subject, joins)

    def edit(self, edits: Iterable[Edit], subject: Any = None, joins: Step | None = None) -> Step | None:
        """As a new step, which is returned if anything changed; or as part of an earlier one that it `joins`."""
        inverses = self._apply(list(edits))
        if joins:
            joins.edits[:0] = inverses
        elif inverses:
            self.done.append(joins := Step(inverses, subject))
            self.undone.clear()
        return joins

    def apply(self, layers: dict[str, Any], joins: Step | None = None) -> Step | None:
        """Makes the edits that the engine has worked out, as one step. Fields that they need are added for good."""
        fields = {role: (own["renamed"], own["added"]) for role, own in layers.items()}
        if any(renamed or added for renamed, added in fields.values()):
            self.check_not_in_edit_mode()
            change_fields(self.path, fields)
            self.reload_fields()
        edits = []
        with opened(self.path) as file:
            for role, own in layers.items():
                for fid, values, geometry, inherited in own["edits"]:
                    copied = {name: stored_value(file, role, source, name) for name, source in inherited.items()}
                    shape = {GEOMETRY: bytes.fromhex(geometry)} if geometry else {}
                    after = None if values is None else {**values, **copied, **shape}
                    edits.append(Edit(role, fid, None if fid is None else {}, after))
        return self.edit(edits, joins=joins)

    def undo(self) -> Step | None:
        return self._replay(self.done, self.undone)

    def redo(self) -> Step | None:
        return self._replay(self.undone, self.done)

    def _replay(self, source: list[Step], target: list[Step]) -> Step | None:
        if not source:
            return None
        step = source[-1]
        try:
            step.edits, step.is_confirmed = self._apply(step.edits, step.is_confirmed), False
        except TypedValueError:
            step.is_confirmed = True
            raise
        except ConflictError:
            source.pop()
            raise
        target.append(source.pop())
        return step

    def _apply(self, edits: list[Edit], is_confirmed: bool = False) -> list[Edit]:
        if not edits:
            return []
        self.check_not_in_edit_mode()
        inverses = apply_edits(self.path, edits, is_confirmed)
        self.revision += 1
        self.refresh()
        self._repaint_again.start()
        return inverses

    def refresh(self) -> None:
        for layer in self.shown():
            if not layer.isEditable():
                layer.reload()
            layer.updateExtents()
        self._repaint()

    def _repaint(self) -> None:
        for layer in self.shown():
            layer.triggerRepaint()
