"""The lower half of the Roofs tab: filter the results, add to them and correct them."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis.core import QgsGeometry
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFormLayout, QGroupBox, QLabel, QSlider, QToolButton

from ..core.geometry import reprojected
from ..core.layers import set_threshold, threshold_of
from ..core.store import Store
from ..core.workspace import Workspace
from ..tools.base import Tool
from ..tools.edit import EditTool
from ..tools.pick import PickTool
from ..tools.polygon import PolygonTool
from .fields import ResultsPicker
from .review_panel import ReviewPanel
from .run_panel import RunPanel
from .widgets import button, note, row, tool_button

HELP = {
    "Add": "Click a building, or drag a box round it.",
    "Edit": "Drag a corner to move it. Click from edge to edge to add a line. Right-click an edge to delete it.",
    "Draw": "Click the corners of a missed roof, and right-click to finish.",
}


class ResultsPanel(QGroupBox):
    def __init__(self, iface: Any, workspace: Workspace, run: RunPanel) -> None:
        super().__init__("Results")
        self._canvas, self._workspace, self._run = iface.mapCanvas(), workspace, run
        self.files, self.help = ResultsPicker("roofs", self._open), note()
        self.least, self.least_text = QSlider(Qt.Orientation.Horizontal), QLabel()
        self.least.setRange(0, 100)
        self.least.setToolTip("Hide the unreviewed buildings below this confidence")
        self.least.valueChanged.connect(self._filter)
        self.tools: dict[str, Tool] = {
            "Add": PickTool(self._canvas),
            "Edit": EditTool(self._canvas, workspace),
            "Draw": PolygonTool(self._canvas),
        }
        self.tools["Add"].picked.connect(self._pick)
        self.tools["Add"].activated.connect(lambda: workspace.warm_up(run.model.model()))
        self.tools["Draw"].drawn.connect(self._draw)
        icons = "mActionSelectRectangle", "mActionVertexTool", "mActionCapturePolygon"
        self.buttons = {name: self._tool_button(name, icon) for name, icon in zip(self.tools, icons)}
        self.undo = button("", lambda: self._with_store(Store.undo), "mActionUndo", "Undo")
        self.redo = button("", lambda: self._with_store(Store.redo), "mActionRedo", "Redo")
        self.review = ReviewPanel(self._canvas, workspace, self.tools["Edit"])
        form = QFormLayout(self)
        form.addRow(self.files)
        form.addRow("Confidence", row(self.least, self.least_text))
        form.addRow(row(*self.buttons.values(), self.undo, self.redo))
        form.addRow(self.help)
        form.addRow(self.review)
        self.help.hide()
        workspace.changed.connect(self._refresh)
        self._refresh()

    def _tool_button(self, name: str, icon: str) -> QToolButton:
        tool = self.tools[name]
        tool.activated.connect(lambda: (self.help.setText(HELP[name]), self.help.show()))
        tool.deactivated.connect(self.help.hide)
        tool.undo_wanted.connect(lambda: self.undo.click())
        tool.redo_wanted.connect(lambda: self.redo.click())
        return tool_button(self._canvas, tool, name, icon, HELP[name])

    def _refresh(self) -> None:
        store = self._workspace.store
        self.files.offer(self._workspace.files(), store.path if store else None)
        self.least.setValue(round(100 * threshold_of(store.path)) if store else 0)
        self.least_text.setText(f"≥ {self.least.value() / 100:.2f}")
        for widget in self.least, self.buttons["Edit"].defaultAction(), self.buttons["Draw"].defaultAction():
            widget.setEnabled(bool(store))
        self.undo.setEnabled(bool(store and store.done))
        self.redo.setEnabled(bool(store and store.undone))

    def _with_store(self, act: Callable[[Store], Any]) -> None:
        with self._workspace.changing():
            if self._workspace.store:
                act(self._workspace.store)

    def _open(self, path: Path) -> None:
        with self._workspace.changing():
            self._workspace.open(path)

    def _filter(self, percent: int) -> None:
        self.least_text.setText(f"≥ {percent / 100:.2f}")
        if self._workspace.store:
            set_threshold(self._workspace.store.path, percent / 100)

    def _pick(self, shape: QgsGeometry) -> None:
        with self._workspace.changing():
            self._workspace.pick(
                self._run.request(reprojected(shape, self.tools["Add"].map_crs(), self._run.layer().crs()))
            )

    def _draw(self, polygon: QgsGeometry) -> None:
        with self._workspace.changing():
            self._workspace.draw(polygon, self.tools["Draw"].map_crs())
