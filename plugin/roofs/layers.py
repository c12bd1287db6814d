"""The layers of a roofs GeoPackage in the project, and the filter on their confidence."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsFeature, QgsVectorLayer

from ..editing.layers import shown_layers
from .styles import apply_style

PARTS = "buildings", "faces", "edges", "corners"

TOP_TO_BOTTOM = "corners", "buildings", "edges", "faces", "coverage"

ROLE, THRESHOLD = "mansard/role", "mansard/threshold"


def mark(layer: QgsVectorLayer, role: str) -> None:
    """Styles a layer, and makes it known as ours when the project is opened again."""
    apply_style(layer, role)
    layer.setCustomProperty(ROLE, role)


def threshold_of(path: Path) -> float:
    return max((float(layer.customProperty(THRESHOLD, 0)) for layer in shown_layers(ROLE, path)), default=0.0)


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
    layers = {layer.customProperty(ROLE): layer for layer in shown_layers(ROLE, path)}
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
