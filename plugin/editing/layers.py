"""A GeoPackage as a styled group in the project."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from qgis.core import QgsProject, QgsVectorLayer

from ..files import file_of, open_layer

Mark = Callable[[QgsVectorLayer, str], None]


def load_group(path: Path, roles: Sequence[str], mark: Mark) -> None:
    layers = [open_layer(path, role) for role in roles]
    group = QgsProject.instance().layerTreeRoot().insertGroup(0, path.stem)
    for layer in layers:
        mark(layer, layer.name())
        QgsProject.instance().addMapLayer(layer, False)
        group.addLayer(layer).setExpanded(layer.name() in ("buildings", "photos"))


def shown_layers(key: str, path: Path | None = None) -> list[QgsVectorLayer]:
    """The project's layers that are marked with a key: all, or those of one file."""
    ours = [
        layer for layer in QgsProject.instance().mapLayers().values() if layer.customProperty(key) and layer.isValid()
    ]
    return [layer for layer in ours if path is None or file_of(layer) == path]
