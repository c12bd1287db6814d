"""Reads and writes a windows GeoPackage from QGIS. Every change goes straight to the file, and can be undone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qgis.core import NULL, QgsFeature, QgsFeatureRequest, QgsField, QgsFields, QgsProject, QgsVectorLayer

from ..client.tasks import delay
from ..common import PluginError
from ..editing.writer import Features, Writer
from ..files import file_of

ROLES = "windows", "facades", "photos"


def value(feature: QgsFeature, name: str) -> Any:
    """None for NULL, on Qt 5 as on Qt 6."""
    return None if feature[name] == NULL else feature[name]


def is_placed(photo: QgsFeature) -> bool:
    return not photo.geometry().isEmpty()


def _content(feature: QgsFeature) -> tuple[Any, ...]:
    return feature.attributes(), feature.geometry().asWkb()


def _recount(photo: QgsFeature, windows: list[QgsFeature]) -> None:
    if photo["status"] == "ok":
        counts = Counter(value(window, "condition") for window in windows)
        photo["windows"] = len(windows)
        photo["storeys"] = max((value(window, "storey") or 0 for window in windows), default=0)
        for condition in "intact", "damaged", "missing":
            photo[condition] = counts[condition]


class Survey(Writer):
    def __init__(self, path: Path) -> None:
        super().__init__(path, ROLES)
        self.done: list[Features] = []
        self.undone: list[Features] = []
        # QGIS can cache a stale drawing of a layer that changes while it is being drawn.
        self._again = delay(400, self._repaint)

    def _repaint(self) -> None:
        for layer in self.shown():
            layer.triggerRepaint()

    def shown(self) -> list[QgsVectorLayer]:
        layers = QgsProject.instance().mapLayers().values()
        return [layer for layer in layers if isinstance(layer, QgsVectorLayer) and file_of(layer) == self.path]

    def photos(self) -> list[QgsFeature]:
        return sorted(self.layers["photos"].getFeatures(), key=lambda photo: photo["photo_id"])

    def read(self, number: int) -> Features:
        """One photo's features in each layer."""
        request = QgsFeatureRequest().setFilterExpression(f"photo_id = {int(number)}")
        features = {role: list(layer.getFeatures(request)) for role, layer in self.layers.items()}
        if not features["photos"]:
            raise PluginError(f"Photo {number} is no longer in {self.path.name}.")
        return features

    def file(self, photo: QgsFeature) -> Path:
        return self.path.parent / str(photo["path"])

    def add_footprint_fields(self, names: Iterable[str], footprints: QgsFields) -> None:
        """Gives `facades` those of the footprints' fields that it lacks, as it does after a run without them."""
        layer, fields = self.layers["facades"], []
        for name in names:
            original = footprints.indexOf(name if name in footprints.names() else name.replace("footprint_", "", 1))
            if original >= 0 and layer.fields().lookupField(name) < 0:
                fields.append(QgsField(name, footprints[original].type()))
        if fields:
            self.add_fields("facades", fields)

    def _write(self, old: Features, new: Features) -> None:
        """Features keep their ids."""
        self.check_not_in_edit_mode()
        for role in ROLES:
            provider, stored = self.layers[role].dataProvider(), {each.id(): _content(each) for each in old[role]}
            self.add({role: [each for each in new[role] if each.id() not in stored]})
            if changed := [each for each in new[role] if stored.get(each.id(), _content(each)) != _content(each)]:
                values = {each.id(): dict(list(enumerate(each.attributes()))[1:]) for each in changed}
                self.check(role, provider.changeFeatures(values, {each.id(): each.geometry() for each in changed}))
            self.delete(role, set(stored) - {each.id() for each in new[role]})
        self.refresh()
        self._again.start()

    @contextmanager
    def editing(self, number: int, is_step: bool = True) -> Iterator[Features]:
        """Yields a photo's features to change. What the engine works out afterwards is no step of its own to undo."""
        old = self.read(number)
        new = {role: [QgsFeature(feature) for feature in features] for role, features in old.items()}
        yield new
        _recount(new["photos"][0], new["windows"])
        if any([*map(_content, old[role])] != [*map(_content, new[role])] for role in ROLES):
            self._write(old, new)
            if is_step:
                self.done.append(old)
                self.undone.clear()

    def restore(self, source: list[Features], other: list[Features]) -> int:
        """Undoes, from `done` to `undone`, or redoes the other way. Returns the photo's number."""
        number = int(source[-1]["photos"][0]["photo_id"])
        self._write(now := self.read(number), source[-1])
        source.pop()
        other.append(now)
        return number
