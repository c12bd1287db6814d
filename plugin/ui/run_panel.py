"""The upper half of the Roofs tab: what to vectorize, and the button that does it."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from qgis.core import QgsGeometry, QgsMapLayerProxyModel, QgsRasterLayer, QgsVectorLayerFeatureSource
from qgis.gui import QgsDoubleSpinBox, QgsFileWidget, QgsMapLayerComboBox
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtGui import QColor, QPalette
from qgis.PyQt.QtWidgets import QFileDialog, QFormLayout, QMessageBox, QWidget

from ..common import PluginError, remember, setting
from ..core.geometry import ruler
from ..core.imagery import WEB_METRES, Imagery
from ..core.request import DETAILS, Footprints, RoofRequest
from ..core.workspace import Workspace, new_output
from ..setup.environment import engine_python
from .area_picker import AreaPicker
from .band_picker import BandPicker
from .model_picker import ModelPicker
from .widgets import TaskBar, button, note, remembered_choice

ASK_FROM_SECONDS, GUESSED_SECONDS_PER_KM2 = 600, 40.0


class RunPanel(QWidget):
    def __init__(self, iface: Any, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.imagery, self.footprints = QgsMapLayerComboBox(), QgsMapLayerComboBox()
        self.imagery.setFilters(QgsMapLayerProxyModel.Filter.RasterLayer)
        self.footprints.setFilters(QgsMapLayerProxyModel.Filter.PolygonLayer)
        self.footprints.setAllowEmptyLayer(True, "None: find the buildings")
        self.footprints.setLayer(None)
        self.footprints.setToolTip("Polygons that say which buildings exist. Their attributes carry over.")
        self.resolution = QgsDoubleSpinBox()
        self.resolution.setRange(0.05, 1.0)
        self.resolution.setSingleStep(0.05)
        self.resolution.setSuffix(" m a pixel")
        self.resolution.setClearValue(WEB_METRES)
        self.resolution.setValue(setting("web_metres", WEB_METRES))
        self.resolution.valueChanged.connect(lambda metres: remember("web_metres", metres))
        self.bands = BandPicker()
        self.imagery.layerChanged.connect(self.bands.follow)
        self.bands.follow(self.imagery.currentLayer())
        self.area, self.model = AreaPicker(iface), ModelPicker()
        self.detail = remembered_choice("detail", DETAILS, "main")
        self.output = QgsFileWidget()
        self.output.setStorageMode(QgsFileWidget.StorageMode.SaveFile)
        self.output.setOptions(QFileDialog.Option.DontConfirmOverwrite)
        self.output.setFilter("GeoPackage (*.gpkg)")
        self.output.lineEdit().setPlaceholderText("A new GeoPackage")
        # Dark themes leave a hint black. Middle grey shows on any ground.
        palette = self.output.lineEdit().palette()
        palette.setColor(QPalette.ColorRole.PlaceholderText, QColor(138, 138, 138))
        self.output.lineEdit().setPalette(palette)
        self.estimate, self.progress, self.outcome = note(), TaskBar(), note()
        self.start = button("Vectorize roofs", self._start, "mActionStart")
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        fields = {
            "Imagery": self.imagery,
            "Bands": self.bands,
            "Fetch at": self.resolution,
            "Area": self.area,
            "Footprints": self.footprints,
            "Detail": self.detail,
            "Model": self.model,
            "Save to": self.output,
        }
        for label, field in fields.items():
            self._form.addRow(label, field)
        self._form.insertRow(self._form.rowCount() - 1, self.model.terms)
        for widget in self.estimate, self.start, self.progress, self.outcome:
            self._form.addRow(widget)
        self._soon = QTimer(self)
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(self._refresh)
        for signal in self.imagery.layerChanged, self.area.changed, workspace.changed:
            signal.connect(self._refresh_soon)
        workspace.ended.connect(self.outcome.setText)
        self._refresh()

    def _refresh_soon(self) -> None:
        self._soon.start(30)

    def layer(self) -> QgsRasterLayer:
        if not self.imagery.currentLayer():
            raise PluginError("Add an imagery layer to the project.")
        return self.imagery.currentLayer()

    def request(self, area: QgsGeometry) -> RoofRequest:
        """For an area in the imagery's CRS."""
        engine_python()
        imagery = Imagery(self.layer(), self.resolution.value())
        imagery.bands = self.bands.chosen() or imagery.bands
        return RoofRequest(imagery, area, self.detail.currentData(), self.model.model())

    def _size(self) -> tuple[float, str]:
        """The seconds that the area should take, and that in words."""
        km2 = ruler(self.layer().crs()).measureArea(self.area.area(self.layer()).densifyByCount(8)) / 1e6
        seconds = km2 * setting("seconds_per_km2", GUESSED_SECONDS_PER_KM2)
        span = (
            f"{seconds / 3600:,.0f} h"
            if seconds > 7200
            else f"{seconds / 60:.0f} min"
            if seconds > 90
            else f"{seconds + 1:.0f} s"
        )
        return seconds, f"{km2:,.{3 if km2 < 10 else 0}f} km²: roughly {span}, if it is built up like a suburb."

    def _refresh(self) -> None:
        layer = self.imagery.currentLayer()
        is_file = bool(layer) and layer.providerType() == "gdal"
        for field, shown in (self.resolution, bool(layer) and not is_file), (self.bands, is_file):
            field.setVisible(shown)
            self._form.labelForField(field).setVisible(shown)
        try:
            self.estimate.setText(self._size()[1])
            self.start.setEnabled(not self._workspace.run)
        except PluginError as error:
            self.estimate.setText(str(error))
            self.start.setEnabled(False)

    def _start(self) -> None:
        with self._workspace.changing():
            request, (seconds, size) = self.request(self.area.area(self.layer())), self._size()
            if (
                seconds > ASK_FROM_SECONDS
                and QMessageBox.question(self, "Mansard", f"{size} Start?") != QMessageBox.StandardButton.Yes
            ):
                return
            if layer := self.footprints.currentLayer():
                request.footprints = Footprints(QgsVectorLayerFeatureSource(layer), layer.fields())
            name = os.path.expanduser(self.output.filePath())
            output = (
                new_output().parent / (name if name.lower().endswith(".gpkg") else f"{name}.gpkg")
                if name
                else new_output()
            )
            task = self._workspace.vectorize(request, Path(os.path.abspath(output)))
            task.said.connect(self.outcome.setText)
            self.outcome.setText("Starting…")
            self.start.setEnabled(False)
            self.progress.follow(task)
