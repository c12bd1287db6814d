"""What to train on: one form for roofs, and one for windows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem
from qgis.PyQt.QtWidgets import QWidget

from ..client.imagery import Imagery
from ..common import PluginError, setting
from ..editing.layers import shown_layers
from ..roofs.layers import ROLE
from ..roofs.request import DETAILS
from ..roofs.review import complete_area
from ..roofs.store import Store
from ..widgets.area_picker import WAYS, AreaPicker
from ..widgets.fields import LAYERS, MODES, PathField, choice, layer_box, remembered_choice
from ..widgets.model_picker import ModelPicker
from .sources import LABEL_KINDS, RoofSources, WindowSources, detail_of, results_behind

COMPLETE = "Where every building has a label. Only there does the model learn what is not a building."
ROOF_LABELS = "Roofs that you have reviewed, or a layer of footprints, roof faces or roof edges"
WINDOW_LABELS = "A GeoPackage from the Façades tab, a COCO file, or any one of a folder's LabelMe files or masks"
LABEL_FILES = "Window labels (*.gpkg *.json *.png *.tif *.tiff *.jpg)"
PHOTOS = "The folder of the photos: needed for masks, and for photos that have moved"


class RoofForm:
    def __init__(self, iface: Any, imagery_of: Callable[[Any], Imagery]) -> None:
        self._imagery_of = imagery_of
        self.imagery = layer_box(LAYERS.RasterLayer)
        self.labels = layer_box(LAYERS.PolygonLayer | LAYERS.LineLayer, ROOF_LABELS)
        self.label_kind, self.base = choice(LABEL_KINDS), ModelPicker("roofs", base=True)
        # Not remembered, since a wrong area would train the model that buildings are none.
        self.complete = AreaPicker(iface, choice({"": "Nowhere", **WAYS, "layer": "All the imagery"}))
        self.complete.setToolTip(COMPLETE)
        self.detail = remembered_choice("train_detail", DETAILS, setting("detail", "main"))
        self.detail.setToolTip("How fine the labelled faces go")
        self.rows: dict[str, QWidget] = {
            "Imagery": self.imagery,
            "Labels": self.labels,
            "Polygons are": self.label_kind,
            "Detail": self.detail,
            "Complete in": self.complete,
            "Start from": self.base,
        }
        self._chosen: set[str] = set()
        self.labels.activated.connect(lambda: self._chosen.add("labels"))
        self.labels.layerChanged.connect(lambda: self._follow_labels())
        self.detail.activated.connect(lambda: self._chosen.add("detail"))

    def suggest(self, results: Store | None) -> None:
        """Takes the current results for the labels, with their detail and finished areas, unless the user chose."""
        if not results:
            self.complete.offer("", None, QgsCoordinateReferenceSystem())
            return
        self.complete.offer("Reviewed areas", complete_area(results), results.crs)
        if "labels" not in self._chosen:
            for layer in shown_layers(ROLE, results.path):
                if layer.customProperty(ROLE) == "buildings":
                    self.labels.setLayer(layer)
        self._follow_labels()

    def _follow_labels(self) -> None:
        labels = self.labels.currentLayer()
        if "detail" not in self._chosen and labels and (results := results_behind(labels)):
            self.detail.setCurrentIndex(self.detail.findData(detail_of(results)))

    def sources(self) -> RoofSources:
        imagery, labels = self.imagery.currentLayer(), self.labels.currentLayer()
        if not imagery or not labels:
            raise PluginError("Add an imagery layer and a layer of labels to the project.")
        return RoofSources(
            self._imagery_of(imagery),
            labels,
            self.label_kind.currentData(),
            self.complete.area(imagery) if self.complete.way.currentData() else None,
            self.detail.currentData(),
        )


class WindowForm:
    def __init__(self) -> None:
        self.labels = PathField(MODES.GetFile, "GeoPackage, COCO, LabelMe, mask", LABEL_FILES, WINDOW_LABELS)
        self.photos = PathField(MODES.GetDirectory, "Where the labels say", tip=PHOTOS)
        self.base = ModelPicker("windows", base=True)
        self.rows: dict[str, QWidget] = {"Labels": self.labels, "Photos": self.photos, "Start from": self.base}
        self._suggested = ""

    def suggest(self, path: str) -> None:
        if self.labels.filePath() == self._suggested:
            self.labels.setFilePath(path)
            self._suggested = path

    def sources(self) -> WindowSources:
        return WindowSources(self.labels.filePath(), self.photos.filePath())
