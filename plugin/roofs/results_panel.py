"""The lower half of the Roofs tab: filter the results, correct them and review them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QGroupBox, QLabel, QSlider, QVBoxLayout

from ..widgets.basic import button, row
from ..widgets.fields import ResultsPicker
from .controller import RoofController
from .exporting.menu import ExportMenu
from .layers import set_threshold, threshold_of
from .measuring.row import MeasureRow
from .outside_edits import OutsideEdits
from .review_panel import ReviewPanel
from .run_panel import RunPanel
from .store import Store
from .tool_grid import ToolGrid


class ResultsPanel(QGroupBox):
    def __init__(self, iface: Any, controller: RoofController, run: RunPanel) -> None:
        super().__init__("Results")
        self._controller, self._outside_edits = controller, OutsideEdits(controller)
        self.files = ResultsPicker("roofs", self._open)
        self.least, self.least_text = QSlider(Qt.Orientation.Horizontal), QLabel()
        self.least.setRange(0, 100)
        self.least.setToolTip("Hide the unreviewed buildings below this confidence")
        self.least.valueChanged.connect(self._filter)
        self.undo = button("", lambda: controller.in_turn(Store.undo), "mActionUndo", "Undo")
        self.redo = button("", lambda: controller.in_turn(Store.redo), "mActionRedo", "Redo")
        self.grid = ToolGrid(iface.mapCanvas(), controller, run)
        self.tools, self.buttons = self.grid.tools, self.grid.buttons
        self.measures = MeasureRow(iface.mapCanvas(), controller, self.grid)
        self.review = ReviewPanel(iface, controller, self.tools["Edit"])
        self.export = ExportMenu(iface, controller, run.imagery.currentLayer)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 6)
        layout.addLayout(first := row(self.files, self.undo, self.redo))
        first.setStretch(0, 1)
        layout.addLayout(row(QLabel("Confidence"), self.least, self.least_text))
        for widget in self.grid, self.review, self.measures, self.export:
            layout.addWidget(widget)
        controller.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        store = self._controller.store
        self.files.offer(self._controller.files(), store.path if store else None)
        self.least.setValue(round(100 * threshold_of(store.path)) if store else 0)
        self.least_text.setText(f"≥ {self.least.value() / 100:.2f}")
        self.least.setEnabled(bool(store))
        self.undo.setEnabled(bool(store and store.done))
        self.redo.setEnabled(bool(store and store.undone))

    def _open(self, path: Path) -> None:
        with self._controller.changing():
            self._controller.open(path)

    def _filter(self, percent: int) -> None:
        self.least_text.setText(f"≥ {percent / 100:.2f}")
        if self._controller.store:
            set_threshold(self._controller.store.path, percent / 100)

    def leave_map(self) -> None:
        self.grid.leave_map()
        self.review.leave_map()
