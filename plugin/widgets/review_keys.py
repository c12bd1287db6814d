"""The buttons and keys of a review, and the frame round the feature whose turn it is."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QKeySequence
from qgis.PyQt.QtWidgets import QShortcut, QWidget

from ..editing.map_tool import Highlight
from ..geometry import reprojected
from .basic import column, row, small_button


class ReviewKeys(QWidget):
    """`actions` has a name and a function for each key. The keys work on the map and in `panel`, while it is active."""

    def __init__(self, canvas: QgsMapCanvas, panel: QWidget, actions: dict[str, tuple[str, Callable[[], Any]]]) -> None:
        super().__init__()
        self._canvas, self.frame = canvas, Highlight(canvas, 2, 0)
        self.buttons = {key: small_button(f"{name} ({key})", act) for key, (name, act) in actions.items()}
        for key, arrow in {"B": "← (B)", "N": "(N) →"}.items():
            self.buttons[key].setToolTip(self.buttons[key].text())
            self.buttons[key].setText(arrow)
        self.shortcuts = [QShortcut(QKeySequence(key), parent) for key in actions for parent in (canvas, panel)]
        for shortcut in self.shortcuts:
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            shortcut.activated.connect(self.buttons[shortcut.key().toString()].click)
        column(self, keys := row(*self.buttons.values()))
        keys.setSpacing(2)

    def set_active(self, is_active: bool) -> None:
        self.setVisible(is_active)
        for shortcut in self.shortcuts:
            shortcut.setEnabled(is_active)
        self.frame.hide()

    def point_at(self, outline: QgsGeometry, crs: QgsCoordinateReferenceSystem, zoom: bool = False) -> None:
        shape = reprojected(outline, crs, map_crs := self._canvas.mapSettings().destinationCrs())
        self.frame.show(halo := shape.orientedMinimumBoundingBox()[0].buffer(shape.area() ** 0.5 / 8, 6), map_crs)
        if zoom:
            self._canvas.setExtent(halo.boundingBox().scaled(1.8))
            self._canvas.refresh()
            self._canvas.setFocus()

    def leave_map(self) -> None:
        self.set_active(False)
        for shortcut in self.shortcuts:
            shortcut.deleteLater()
