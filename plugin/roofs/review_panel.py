"""Steps through the buildings, least confident first."""

from __future__ import annotations

from pathlib import Path

from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtWidgets import QShortcut, QVBoxLayout, QWidget

from ..editing.map_tool import Highlight, Tool
from ..geometry import reprojected
from ..widgets.basic import button, note, row, scroll_to
from .controller import RoofController
from .layers import threshold_of, verdict_of
from .review import judge, unreviewed


class ReviewPanel(QWidget):
    def __init__(self, canvas: QgsMapCanvas, controller: RoofController, edit_tool: Tool) -> None:
        super().__init__()
        self._canvas, self._controller = canvas, controller
        self._file: Path | None = None
        self.queue: list[int] = []
        self.position = 0
        self.frame, self.caption, self._steps = Highlight(canvas, 1, 0), note(), QWidget()
        self.toggle = button("Review, least confident first", self._toggle)
        self.toggle.setCheckable(True)
        actions = {
            "A": ("Accept", lambda: self._judge("accepted")),
            "R": ("Reject", lambda: self._judge("rejected")),
            "E": ("Edit", lambda: canvas.setMapTool(edit_tool)),
            "B": ("Back", lambda: self._go(self.position - 1)),
            "N": ("Next", lambda: self._go(self.position + 1)),
        }
        self.buttons = {key: button(f"{name} ({key})", act) for key, (name, act) in actions.items()}
        # The keys work on the map and in this panel, and only during a review.
        self.shortcuts = [QShortcut(QKeySequence(key), parent) for key in actions for parent in (canvas, self)]
        for shortcut in self.shortcuts:
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            shortcut.activated.connect(self.buttons[shortcut.key().toString()].click)
        steps, layout = QVBoxLayout(self._steps), QVBoxLayout(self)
        steps.addLayout(row(*(self.buttons[key] for key in "ARE")))
        steps.addLayout(row(*(self.buttons[key] for key in "BN")))
        for widget in self.toggle, self.caption, self._steps:
            layout.addWidget(widget)
        for each in steps, layout:
            each.setContentsMargins(0, 0, 0, 0)
        controller.changed.connect(self._refresh)
        self._refresh()

    def _toggle(self) -> None:
        store = self._controller.store
        starting = store and self.toggle.isChecked()
        self.queue = unreviewed(store, threshold_of(store.path)) if store and starting else []
        self._file = store.path if store else None
        self._go(0)
        scroll_to(self)
        if starting and not self.queue:
            self.caption.setText("No building waits for a verdict.")

    def _judge(self, verdict: str) -> None:
        with self._controller.changing():
            if self._controller.store and self.queue:
                judge(self._controller.store, self.queue[self.position], verdict)
                self._go(self.position + 1)

    def _go(self, position: int) -> None:
        finished = bool(self.queue) and position >= len(self.queue)
        self.queue, self.position = [] if finished else self.queue, max(position, 0)
        self._refresh(zoom=True)
        if finished:
            self.caption.setText("That was the last building.")

    def _refresh(self, zoom: bool = False) -> None:
        store = self._controller.store
        if not store or store.path != self._file:
            self.queue = []
        self.toggle.setEnabled(bool(store))
        self.toggle.setChecked(bool(self.queue))
        self._steps.setVisible(bool(self.queue))
        for shortcut in self.shortcuts:
            shortcut.setEnabled(bool(self.queue))
        self.frame.hide()
        if not store or not self.queue:
            if zoom or not store:
                self.caption.clear()
            return
        self.caption.setText(f"{self.position + 1:,} of {len(self.queue):,}")
        for outline in store.building(self.queue[self.position]).get("buildings", []):
            verdict = verdict_of(outline) or "no verdict yet"
            self.caption.setText(f"{self.caption.text()}: confidence {outline['confidence']:.2f}, {verdict}")
            crs = self._canvas.mapSettings().destinationCrs()
            shape = reprojected(outline.geometry(), store.crs, crs)
            halo = shape.orientedMinimumBoundingBox()[0].buffer(shape.area() ** 0.5 / 8, 6)
            self.frame.show(halo, crs)
            if zoom:
                self._canvas.setExtent(halo.boundingBox().scaled(1.8))
                self._canvas.refresh()
                self._canvas.setFocus()
