"""A GeoPackage as a styled group in the project."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from qgis.core import QgsFeature, QgsMapLayer, QgsProject, QgsVectorLayer

from ..common import PluginError
from .styles import apply_style

PARTS = "buildings", "faces", "edges", "corners"
TOP_TO_BOTTOM = "corners", "buildings", "edges", "faces", "coverage"
ROLE, THRESHOLD = "mansard/role", "mansard/threshold"
Mark = Callable[[QgsVectorLayer, str], None]


def file_of(layer: QgsMapLayer) -> Path:
    return Path(os.path.abspath(layer.source().split("|")[0]))


def is_in_project(path: Path) -> bool:
    return any(file_of(layer) == Path(os.path.abspath(path)) for layer in QgsProject.instance().mapLayers().values())


def open_layer(path: Path, role: str) -> QgsVectorLayer:
    layer = QgsVectorLayer(f"{path}|layername={role}", role, "ogr")
    if not layer.isValid():
        raise PluginError(f"{path.name} has no layer {role}, so it is not a result of Mansard, or it has moved.")
    return layer


def mark(layer: QgsVectorLayer, role: str) -> None:
    """Styles a layer, and makes it known as ours when the project is opened again."""
    apply_style(layer, role)
    layer.setCustomProperty(ROLE, role)


def load_group(path: Path, roles: Sequence[str] = TOP_TO_BOTTOM, mark: Mark = mark) -> None:
    layers = [open_layer(path, role) for role in roles]
    group = QgsProject.instance().layerTreeRoot().insertGroup(0, path.stem)
    for layer in layers:
        mark(layer, layer.name())
        QgsProject.instance().addMapLayer(layer, False)
        group.addLayer(layer).setExpanded(layer.name() in ("buildings", "photos"))


def shown_layers(path: Path | None = None, key: str = ROLE) -> list[QgsVectorLayer]:
    """The project's layers that are marked with a key: all, or those of one file."""
    ours = [
        layer for layer in QgsProject.instance().mapLayers().values() if layer.customProperty(key) and layer.isValid()
    ]
    return [layer for layer in ours if path is None or file_of(layer) == path]


def threshold_of(path: Path) -> float:
    return max((float(layer.customProperty(THRESHOLD, 0)) for layer in shown_layers(path)), default=0.0)


def reveal(path: Path, buildings: list[QgsFeature]) -> None:
    """Lowers the threshold so that these buildings show. Nothing hidden should stand in a correction's way."""
    least = min(
        (int(100 * building["confidence"]) / 100 for building in buildings if not verdict_of(building)), default=1
    )
    if least < threshold_of(path):
        set_threshold(path, least)


def verdict_of(building: QgsFeature) -> str:
    return str(dict(zip(building.fields().names(), building)).get("review") or "")


def set_threshold(path: Path, least: float) -> None:
    """Hides the unreviewed buildings below a confidence. A rejected building shows as an outline, without its faces."""
    layers = {layer.customProperty(ROLE): layer for layer in shown_layers(path)}
    reviewed = "buildings" in layers and layers["buildings"].fields().lookupField("review") >= 0
    sure = f"confidence >= {least:.2f}"
    standing = f"review IN ('accepted', 'edited') OR (review IS NULL AND {sure})" if reviewed else sure
    for role, layer in layers.items():
        layer.setCustomProperty(THRESHOLD, least)
        if role == "buildings":
            wanted = f"{sure}{' OR review IS NOT NULL' * reviewed}" if least else ""
        else:
            # The only value in this query is a number.
            chosen = f"building_id IN (SELECT building_id FROM buildings WHERE {standing})"  # nosec B608
            wanted = chosen if least or reviewed else ""
        if role in PARTS and layer.subsetString() != wanted:
            layer.setSubsetString(wanted)
