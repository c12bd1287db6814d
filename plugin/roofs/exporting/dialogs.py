"""The options of an export and of the 3D view. They keep their values until QGIS closes."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsMapLayerProxyModel
from qgis.gui import QgsDoubleSpinBox, QgsMapLayerComboBox
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QDialog, QDialogButtonBox, QLineEdit, QVBoxLayout, QWidget

from ....limits import HIGHEST_EAVE_M
from ...widgets.basic import form, note
from .request import FORMATS, LAYERS, UNITS


class HeightsDialog(QDialog):
    """Values for the roofs that have none. They are not saved in the layers."""

    def __init__(self, parent: QWidget, title: str, about: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(440)
        self.pitch, self.eaves = QLineEdit(), QgsDoubleSpinBox()
        self.pitch.setPlaceholderText("Leave unknown, or type 30° or 6/12")
        self.eaves.setRange(0, HIGHEST_EAVE_M)
        self.eaves.setSuffix(" m")
        self.eaves.setClearValue(0, "Leave unknown")
        self.form = form(fields := QWidget(), ("Missing pitches", self.pitch), ("Missing eave heights", self.eaves))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        for widget in note(about), fields, buttons:
            layout.addWidget(widget)

    def options(self) -> dict[str, Any]:
        return {"pitch": self.pitch.text().strip() or None, "eave_height": self.eaves.value() or None}


class ExportDialog(HeightsDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Export roofs", "Rejected buildings, and those that Confidence hides, are left out.")
        self.format, self.layer, self.units = QComboBox(), QComboBox(), QComboBox()
        self.selected, self.imagery = QCheckBox(), QgsMapLayerComboBox()
        for ending, name in FORMATS.items():
            self.format.addItem(f"{name} ({ending})", ending)
        self.units.addItems(UNITS)
        self.imagery.setFilters(QgsMapLayerProxyModel.Filter.RasterLayer)
        self.imagery.setAllowEmptyLayer(True, "The files that the roofs were read from")
        rows = {"Format": self.format, "": self.selected, "Layer": self.layer, "Units": self.units}
        for at, each in enumerate({**rows, "Pictures": self.imagery}.items()):
            self.form.insertRow(at, *each)
        self.format.currentIndexChanged.connect(self._follow_format)
        self._follow_format()

    def ending(self) -> str:
        return str(self.format.currentData())

    def _follow_format(self) -> None:
        self.layer.clear()
        if self.ending() not in (".geojson", ".shp", ".csv"):
            self.layer.addItem("all", None)
        for name in LAYERS if self.ending() in (".geojson", ".shp", ".csv", ".gpkg") else ():
            self.layer.addItem(name, name)
        self.layer.setEnabled(self.layer.count() > 1)
        for widget in self.units, self.imagery:
            widget.setEnabled(self.ending() == ".html")

    def offer_selection(self, count: int) -> None:
        self.selected.setText(f"Only the selected buildings ({count:,})")
        self.selected.setEnabled(bool(count))
        self.selected.setChecked(bool(count))

    def options(self) -> dict[str, Any]:
        units = self.units.currentText() if self.units.isEnabled() else UNITS[0]
        return {**super().options(), "layer": self.layer.currentData(), "units": units}
