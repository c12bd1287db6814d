"""The lower half of the Roofs tab: filter the results, add to them and correct them."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsGeometry
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFormLayout, QGroupBox, QLabel, QSlider, QToolButton

from ..editing.map_tool import Tool
from ..editing.polygon_tool import PolygonTool
from ..geometry import reprojected
from ..widgets.basic import button, note, row, tool_button
from ..widgets.fields import ResultsPicker
from .controller import RoofController
from .edit_tool import EditTool
from .layers import set_threshold, threshold_of
from .pick_tool import PickTool
from .review_panel import ReviewPanel
from .run_panel import RunPanel
from .store import Store

HELP = {
    "Add": "Click a building, or drag a box round it.",
    "Edit": "Drag a corner to move it. Click from edge to edge to add a line. Right-click an edge to delete it.",
    "Draw": "Click the corners of a missed roof, and right-click to finish.",
}


class ResultsPanel(QGroupBox):
    def __init__(self, iface: Any, controller: RoofController, run: RunPanel) -> None:
        super().__init__("Results")
        self._canvas, self._controller, self._run = iface.mapCanvas(), controller, run
        self.files, self.help = ResultsPicker("roofs", self._open), note()
        self.least, self.least_text = QSlider(Qt.Orientation.Horizontal), QLabel()
        self.least.setRange(0, 100)
        self.least.setToolTip("Hide the unreviewed buildings below this confidence")
        self.least.valueChanged.connect(self._filter)
        self.tools: dict[str, Tool] = {
            "Add": PickTool(self._canvas),
            "Edit": EditTool(self._canvas, controller),
            "Draw": PolygonTool(self._canvas),
        }
        self.tools["Add"].picked.connect(self._pick)
        self.tools["Add"].activated.connect(lambda: controller.warm_up(run.model.model()))
        self.tools["Draw"].drawn.connect(self._draw)
        icons = "mActionSelectRectangle", "mActionVertexTool", "mActionCapturePolygon"
        self.buttons = {name: self._tool_button(name, icon) for name, icon in zip(self.tools, icons)}
        self.undo = button("", lambda: self._with_store(Store.undo), "mActionUndo", "Undo")
        self.redo = button("", lambda: self._with_store(Store.redo), "mActionRedo", "Redo")
        self.review = ReviewPanel(self._canvas, controller, self.tools["Edit"])
        form = QFormLayout(self)
        form.addRow(self.files)
        form.addRow("Confidence", row(self.least, self.least_text))
        form.addRow(row(*self.buttons.values(), self.undo, self.redo))
        form.addRow(self.help)
        form.addRow(self.review)
        self.help.hide()
        controller.changed.connect(self._refresh)
        self._refresh()

    def _tool_button(self, name: str, icon: str) -> QToolButton:
        tool = self.tools[name]
        tool.activated.connect(lambda: (self.help.setText(HELP[name]), self.help.show()))
        tool.deactivated.connect(self.help.hide)
        tool.undo_wanted.connect(lambda: self.undo.click())
        tool.redo_wanted.connect(lambda: self.redo.click())
        return tool_button(self._canvas, tool, name, icon, HELP[name])

    def _refresh(self) -> None:
        store = self._controller.store
        self.files.offer(self._controller.files(), store.path if store else None)
        self.least.setValue(round(100 * threshold_of(store.path)) if store else 0)
        self.least_text.setText(f"≥ {self.least.value() / 100:.2f}")
        for widget in self.least, self.buttons["Edit"].defaultAction(), self.buttons["Draw"].defaultAction():
            widget.setEnabled(bool(store))
        self.undo.setEnabled(bool(store and store.done))
        self.redo.setEnabled(bool(store and store.undone))

    def _with_store(self, act: Callable[[Store], Any]) -> None:
        with self._controller.changing():
            if self._controller.store:
                act(self._controller.store)

    def _open(self, path: Path) -> None:
        with self._controller.changing():
            self._controller.open(path)

    def _filter(self, percent: int) -> None:
        self.least_text.setText(f"≥ {percent / 100:.2f}")
        if self._controller.store:
            set_threshold(self._controller.store.path, percent / 100)

    def _pick(self, shape: QgsGeometry) -> None:
        with self._controller.changing():
            self._controller.pick(
                self._run.request(reprojected(shape, self.tools["Add"].map_crs(), self._run.layer().crs()))
            )

    def _draw(self, polygon: QgsGeometry) -> None:
        with self._controller.changing():
            self._controller.draw(polygon, self.tools["Draw"].map_crs())
