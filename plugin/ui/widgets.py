"""Small helpers for building the dock."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsApplication
from qgis.gui import QgsMapCanvas, QgsMapTool
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QAction,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ..common import remember, setting
from ..core.tasks import Task


def note(text: str = "") -> QLabel:
    """A wrapping label that shows file names and messages as text, never as markup."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label


def button(text: str, on_click: Callable[[], Any], icon: str = "", tip: str = "") -> QPushButton:
    widget = QPushButton(QgsApplication.getThemeIcon(f"/{icon}.svg"), text) if icon else QPushButton(text)
    widget.setToolTip(tip)
    widget.clicked.connect(lambda: on_click())
    return widget


def tool_button(canvas: QgsMapCanvas, tool: QgsMapTool, text: str, icon: str, tip: str) -> QToolButton:
    """Is down while its map tool is in use."""
    widget = QToolButton()
    action = QAction(QgsApplication.getThemeIcon(f"/{icon}.svg"), text, widget)
    action.setCheckable(True)
    action.setToolTip(tip)
    action.triggered.connect(lambda on: (canvas.setMapTool if on else canvas.unsetMapTool)(tool))
    tool.setAction(action)
    widget.setDefaultAction(action)
    widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return widget


def row(*widgets: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget)
    return layout


def remembered_choice(name: str, choices: dict[str, str], default: str) -> QComboBox:
    box = QComboBox()
    for key, label in choices.items():
        box.addItem(label, key)
    box.setCurrentIndex(max(box.findData(setting(name, default)), 0))
    box.currentIndexChanged.connect(lambda: remember(name, box.currentData()))
    return box


class TaskBar(QWidget):
    """A task's progress and its Cancel button. Hidden while there is no task."""

    def __init__(self) -> None:
        super().__init__()
        self._task: Task | None = None
        self.bar, self.cancel = QProgressBar(), button("Cancel", self._cancel)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(row(self.bar, self.cancel))
        self.hide()

    def follow(self, task: Task) -> None:
        self._task = task
        self.bar.setValue(0)
        task.progressChanged.connect(self._show_progress)
        task.taskCompleted.connect(self.hide)
        task.taskTerminated.connect(self.hide)
        self.show()

    def _show_progress(self, percent: float) -> None:
        self.bar.setValue(round(percent))

    def _cancel(self) -> None:
        if self._task in Task.running:
            self._task.cancel()
