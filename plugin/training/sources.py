"""Copies labels for a run, so that the user's layers stay theirs and the run can go on after QGIS was closed."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsGeometry,
    QgsRectangle,
    QgsVectorLayer,
)

from ..client.engine import Engine
from ..client.imagery import Imagery
from ..client.vectors import Vectors, copy_layers
from ..common import IsCancelled, PluginError, Report
from ..editing.transaction import opened
from ..files import file_of, open_layer
from ..geometry import to_hex
from ..roofs.layers import PARTS

LABEL_KINDS = {"auto": "Tell from the shapes", "footprints": "Footprints", "faces": "Roof faces"}


def results_behind(layer: QgsVectorLayer) -> Path | None:
    """The file of roofs that a layer is part of. Its verdicts are in its buildings, whichever layer is chosen."""
    if any(f"|layername={role}" in layer.source() for role in PARTS):
        with suppress(PluginError):
            if {"confidence", "source", "faces"} <= set(open_layer(file_of(layer), "buildings").fields().names()):
                return file_of(layer)
    return None


def detail_of(results: Path) -> str:
    """The detail that the results were read at, unless a person has given outlines faces since."""
    with opened(results) as file:
        read_at = json.loads(file.GetLayer(0).GetMetadataItem("MANSARD_OPTIONS") or "{}").get("detail")
        buildings = file.GetLayerByName("buildings")
        buildings.SetAttributeFilter("faces > 1")
        return "outline" if buildings.GetNextFeature() is None else "fine" if read_at == "fine" else "main"


class RoofSources:
    """Made on the main thread. `complete` is in the imagery's CRS."""

    kind = "roofs"

    def __init__(
        self, imagery: Imagery, labels: QgsVectorLayer, label_kind: str, complete: QgsGeometry | None, detail: str
    ) -> None:
        if not labels.crs().isValid():
            raise PluginError(f"The layer {labels.name()} has no CRS. Set one in its properties.")
        self._results = results_behind(labels)
        if self._results and labels.isModified():
            raise PluginError(f"Save your edits to {labels.name()} first.")
        self._imagery, self._complete, self.name = imagery, complete, imagery.name
        self._labels, self._crs = Vectors(labels), labels.crs()
        self._layer_name = "buildings" if self._results else f"labels {labels.name()}".replace("|", " ")
        self._options = {"label_kind": label_kind, "detail": detail, "bands": imagery.bands, "stretch": imagery.stretch}

    def _ground(self, path: Path) -> QgsGeometry:
        """Where imagery is needed."""
        with opened(path) as file:
            layer = file.GetLayerByName(self._layer_name)
            if self._results and layer.FindFieldIndex("review", True) >= 0:
                layer.SetAttributeFilter("review IS NOT NULL")
            boxes = [each.GetGeometryRef().GetEnvelope() for each in layer if each.GetGeometryRef() is not None]
        crs = self._crs if self._results else self._imagery.crs
        moved = QgsGeometry.collectGeometry([QgsGeometry.fromRect(QgsRectangle(w, s, e, n)) for w, e, s, n in boxes])
        with suppress(QgsCsException):
            moved.transform(QgsCoordinateTransform(crs, self._imagery.crs, QgsCoordinateTransformContext()))
        shapes = [box for box in moved.asGeometryCollection() if box.boundingBoxIntersects(self._imagery.extent)]
        if not shapes:
            raise PluginError("No label is on the imagery. Review or draw some roofs, or check the layer's CRS.")
        return QgsGeometry.collectGeometry(shapes + (self._complete.asGeometryCollection() if self._complete else []))

    def arguments(self, engine: Engine, folder: Path, report: Report, is_cancelled: IsCancelled) -> dict[str, Any]:
        path = folder / "labels.gpkg"
        if self._results:
            copy_layers(self._results, ["buildings", "faces"], path)
        else:
            self._labels.save(path, self._layer_name, self._imagery.crs, QgsRectangle(), is_cancelled)
        return {
            **self._options,
            "labels": str(path),
            "raster": self._imagery.file(engine, self._ground(path), folder, report, is_cancelled),
            "area": to_hex(self._complete) if self._complete else None,
        }


@dataclass
class WindowSources:
    labels: str
    """A GeoPackage of windows, a COCO file, a folder of LabelMe files or masks, or any one file of such a folder."""
    photos: str = ""
    kind = "windows"

    @property
    def name(self) -> str:
        return self._path().stem

    def _path(self) -> Path:
        path = Path(os.path.abspath(os.path.expanduser(self.labels)))
        if not self.labels or not path.exists():
            raise PluginError(f"There is no file or folder {path}." if self.labels else "Choose the window labels.")
        if path.is_dir() or path.suffix.lower() == ".gpkg":
            return path
        if path.suffix.lower() == ".json":
            with path.open("rb") as file:
                return path.parent if b'"shapes"' in file.read(10_000) else path
        return path.parent

    def arguments(self, engine: Engine, folder: Path, report: Report, is_cancelled: IsCancelled) -> dict[str, Any]:
        path, photos = self._path(), self.photos and os.path.abspath(os.path.expanduser(self.photos))
        if path.suffix.lower() == ".gpkg":
            copy_layers(path, ["photos", "windows"], folder / "labels.gpkg")
            path, photos = folder / "labels.gpkg", photos or str(path.parent)
        return {"labels": str(path), "photos": photos or None}
