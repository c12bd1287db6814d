"""QGIS's features as plain values, and the edits that turn one set of features into another."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from qgis.core import NULL, QgsFeature
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, Qt, QTime

from .transaction import GEOMETRY, Edit, Values

Features = dict[str, list[QgsFeature]]
"""By the name of their layer."""


def value(feature: QgsFeature, name: str) -> Any:
    """None for NULL, on Qt 5 as on Qt 6, and for a field that the file lacks."""
    index = feature.fieldNameIndex(name)
    return None if index < 0 or feature[index] == NULL else feature[index]


def _plain(content: Any) -> Any:
    if isinstance(content, (QDate, QDateTime, QTime)):
        return content.toString(Qt.DateFormat.ISODateWithMs) or None
    if isinstance(content, (dict, list)):
        return json.dumps(content)
    if isinstance(content, QByteArray):
        return bytes(content)
    return None if content == NULL else content


def values_of(feature: QgsFeature) -> Values:
    values = {name: _plain(content) for name, content in zip(feature.fields().names(), feature.attributes())}
    return {**values, GEOMETRY: bytes(feature.geometry().asWkb()) or None}


def differences(old: Features, new: Features) -> Iterator[Edit]:
    """Features are matched by their ids. A layer that `new` does not name stays as it is."""
    for layer, features in new.items():
        stored = {feature.id(): values_of(feature) for feature in old.get(layer, [])}
        for feature in features:
            values, before = values_of(feature), stored.pop(feature.id(), None)
            if before is None:
                yield Edit(layer, None, None, {name: each for name, each in values.items() if each is not None})
            elif changed := {name: each for name, each in values.items() if each != before.get(name)}:
                yield Edit(layer, feature.id(), {}, changed)
        yield from (Edit(layer, fid, {}, None) for fid in stored)
