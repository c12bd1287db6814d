"""The viewer's actions. Each has keys that work anywhere in the window but in a text field."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor, QIcon, QKeySequence, QPixmap
from qgis.PyQt.QtWidgets import QAction, QToolBar, QWidget


def theme_icon(name: str) -> QIcon:
    return QgsApplication.getThemeIcon(f"/{name}.svg")


def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(14, 14)
    pixmap.fill(QColor(*map(int, colour.split(","))))
    return QIcon(pixmap)


def tool_bar() -> QToolBar:
    bar = QToolBar()
    bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return bar


class Commands(dict[str, QAction]):
    """By name."""

    def __init__(self, window: QWidget) -> None:
        super().__init__()
        self._window = window

    def add(
        self, bar: QWidget | None, name: str, keys: str, act: Callable[[], Any], icon: QIcon | None = None
    ) -> QAction:
        action = self[name] = QAction(icon or QIcon(), name, self._window)
        action.setShortcuts(QKeySequence.listFromString(keys))
        action.setToolTip(f"{name} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
        action.triggered.connect(lambda: act())
        for widget in filter(None, (bar, self._window)):
            widget.addAction(action)
        return action

    def add_verdict(self, bar: QWidget, name: str, key: str, act: Callable[[], Any], colour: str) -> QAction:
        action = self.add(bar, name, key, act, swatch(colour))
        action.setIconText(f"{name} ({key})")
        return action
