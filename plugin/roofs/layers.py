"""The layers of a roofs GeoPackage in the project, and the filter that hides rejected and doubtful buildings."""

from __future__ import annotations

import re
from pathlib import Path

from qgis.core import QgsFeature, QgsVectorLayer

from ..editing.features import value
from ..editing.layers import shown_layers
from .styles import apply_style

PARTS = "buildings", "faces", "edges", "corners"

TOP_TO_BOTTOM = "corners", "buildings", "edges", "faces", "coverage"

ROLE, THRESHOLD = "mansard/role", "mansard/threshold"

OF_BUILDINGS = "building_id NOT IN (SELECT building_id FROM buildings WHERE building_id NOTNULL AND ({hidden}))"
OUR_FILTER = re.compile(
    r"building_id (NOT )?IN \(SELECT building_id FROM buildings WHERE ([^()]|\(([^()]|\([^()]*\))*\))*\)"
    r"|\(?confidence >= \d\.\d\d OR review IS NOT NULL\)?|\(NOT confidence < \d\.\d\d\)"
)
"""Also as a project of 0.3.0 has stored it."""


def mark(layer: QgsVectorLayer, role: str) -> None:
    """Styles a layer, and makes it known as ours when the project is opened again."""
    apply_style(layer, role)
    layer.setCustomProperty(ROLE, role)


def threshold_of(path: Path) -> float:
    return max((float(layer.customProperty(THRESHOLD, 0)) for layer in shown_layers(ROLE, path)), default=0.0)


def verdict_of(building: QgsFeature) -> str:
    return str(value(building, "review") or "").strip().lower()


def confidence_of(building: QgsFeature) -> float:
    """One that was drawn with QGIS's own tools has none, and is certain."""
    confidence = value(building, "confidence")
    return 1.0 if confidence is None else float(confidence)


def is_shown(building: QgsFeature, least: float) -> bool:
    return bool(verdict_of(building)) or confidence_of(building) >= least


def reveal(path: Path, confidence: float) -> None:
    """Lowers the threshold so that a building shows."""
    if confidence < threshold_of(path):
        set_threshold(path, int(100 * confidence) / 100)


def _users_filter(layer: QgsVectorLayer) -> str:
    """Its filter, less our part."""
    subset = layer.subsetString().strip()
    if subset == f"confidence >= {float(layer.customProperty(THRESHOLD, 0)):.2f}":
        return ""
    subset = OUR_FILTER.sub("TRUE", subset)
    if wrapped := re.fullmatch(r"\((.*)\n\) AND TRUE", subset, re.DOTALL):
        return wrapped[1]
    return re.sub(r"^TRUE(\s+AND\s+|$)", "", subset, flags=re.IGNORECASE)


def set_threshold(path: Path, least: float) -> None:
    """Hides the unreviewed buildings below a confidence. A rejected building shows as an outline, without its faces.

    A filter that the user has set on a layer holds as well.
    """
    layers = shown_layers(ROLE, path)
    has_verdicts = any(
        layer.customProperty(ROLE) == "buildings" and layer.fields().lookupField("review") >= 0 for layer in layers
    )
    shown = f"(confidence >= {least:.2f} OR review IS NOT NULL)" if has_verdicts else f"(NOT confidence < {least:.2f})"
    hidden = " OR ".join(["review LIKE '%rejected%'"] * has_verdicts + [f"NOT {shown}"] * bool(least))
    for layer in layers:
        role, own = layer.customProperty(ROLE), _users_filter(layer)
        layer.setCustomProperty(THRESHOLD, least)
        ours = shown * bool(least) if role == "buildings" else hidden and OF_BUILDINGS.format(hidden=hidden)
        wanted = f"({own}\n) AND {ours}" if own and ours else own or ours
        if role in PARTS and layer.subsetString() != wanted and not own.upper().startswith("SELECT"):
            layer.setSubsetString(wanted)
