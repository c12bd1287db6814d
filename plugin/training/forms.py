"""What to train on: one form for roofs, and one for windows."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsMapLayerProxyModel
from qgis.gui import QgsFileWidget, QgsMapLayerComboBox
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from ..common import PluginError, setting
from ..core.imagery import WEB_METRES, Imagery
from ..core.layers import shown_layers
from ..core.request import DETAILS
from ..ui.area_picker import AreaPicker
from ..ui.model_picker import ModelPicker
from ..ui.widgets import remembered_choice
from .sources import LABEL_KINDS, RoofSources, WindowSources

COMPLETE = "Where every building has a label. Only there does the model learn what is not a building."
WINDOW_LABELS = "A GeoPackage from the Façades tab, a COCO file, or any one of a folder's LabelMe files or masks"


class CompleteArea(AreaPicker):
    """Starts as nowhere each time, since a wrong area would teach that buildings are none."""

    def __init__(self, iface: Any) -> None:
        super().__init__(iface)
        self.way.currentIndexChanged.disconnect()
        self.way.setItemText(self.way.findData("layer"), "All the imagery")
        self.way.insertItem(0, "Nowhere", "")
        self.way.currentIndexChanged.connect(self._follow_way)
        self.way.setCurrentIndex(0)
        self.setToolTip(COMPLETE)


class RoofForm:
    def __init__(self, iface: Any) -> None:
        self.imagery, self.labels, self.label_kind = QgsMapLayerComboBox(), QgsMapLayerComboBox(), QComboBox()
        self.imagery.setFilters(QgsMapLayerProxyModel.Filter.RasterLayer)
        self.labels.setFilters(QgsMapLayerProxyModel.Filter.PolygonLayer | QgsMapLayerProxyModel.Filter.LineLayer)
        self.labels.setToolTip("Roofs that you have reviewed, or a layer of footprints, roof faces or roof edges")
        for key, text in LABEL_KINDS.items():
            self.label_kind.addItem(text, key)
        self.complete, self.base = CompleteArea(iface), ModelPicker("roofs", base=True)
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
        self._is_chosen = False
        self.labels.activated.connect(lambda: setattr(self, "_is_chosen", True))

    def suggest(self, results: Any) -> None:
        """Takes the current results for the labels, until the user chooses others."""
        if results and not self._is_chosen:
            for layer in (layer for layer in shown_layers(results.path) if "layername=buildings" in layer.source()):
                self.labels.setLayer(layer)

    def sources(self) -> RoofSources:
        imagery, labels = self.imagery.currentLayer(), self.labels.currentLayer()
        if not imagery or not labels:
            raise PluginError("Add an imagery layer and a layer of labels to the project.")
        return RoofSources(
            Imagery(imagery, setting("web_metres", WEB_METRES)),
            labels,
            self.label_kind.currentData(),
            self.complete.area(imagery) if self.complete.way.currentData() else None,
            self.detail.currentData(),
        )


class WindowForm:
    def __init__(self) -> None:
        self.labels, self.photos, self.base = QgsFileWidget(), QgsFileWidget(), ModelPicker("windows", base=True)
        self.labels.setFilter("Window labels (*.gpkg *.json *.png *.tif *.tiff *.jpg)")
        self.labels.lineEdit().setPlaceholderText("GeoPackage, COCO, LabelMe, mask")
        self.labels.setToolTip(WINDOW_LABELS)
        self.photos.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.photos.lineEdit().setPlaceholderText("Where the labels say")
        self.photos.setToolTip("The folder of the photos: needed for masks, and for photos that have moved")
        self.rows: dict[str, QWidget] = {"Labels": self.labels, "Photos": self.photos, "Start from": self.base}
        self._suggested = ""

    def suggest(self, path: str) -> None:
        if self.labels.filePath() == self._suggested:
            self.labels.setFilePath(path)
            self._suggested = path

    def sources(self) -> WindowSources:
        return WindowSources(self.labels.filePath(), self.photos.filePath())
