"""Small helpers for building the dock."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsApplication
from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsMapCanvas, QgsMapTool
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import (
    QAction,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ..client.tasks import Task
from ..common import remember, setting


def note(text: str = "") -> QLabel:
    """A wrapping label that shows file names and messages as text, never as markup."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label


class Status(QLabel):
    """A note that takes no room while it is empty."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.hide()

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setHidden(not text)


def button(text: str, on_click: Callable[[], Any], icon: str = "", tip: str = "") -> QPushButton:
    widget = QPushButton(QgsApplication.getThemeIcon(f"/{icon}.svg"), text) if icon else QPushButton(text)
    widget.setToolTip(tip)
    widget.clicked.connect(lambda: on_click())
    return widget


def small_button(text: str, on_click: Callable[[], Any]) -> QToolButton:
    """As narrow as its text allows, so that several share a row."""
    widget = QToolButton()
    widget.setText(text)
    widget.setSizePolicy(QSizePolicy.Policy.MinimumExpanding, QSizePolicy.Policy.Fixed)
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


def column(parent: QWidget, *items: QWidget | QLayout) -> QVBoxLayout:
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    for item in items:
        (layout.addLayout if isinstance(item, QLayout) else layout.addWidget)(item)
    return layout


def form(parent: QWidget, *rows: tuple[str, QWidget] | QWidget | QLayout) -> QFormLayout:
    """Each row is a label and a field, or a widget as wide as both."""
    layout = QFormLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    # On macOS the fields would keep their least width.
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for each in rows:
        layout.addRow(*(each if isinstance(each, tuple) else (each,)))
    return layout


def section(title: str, content: QWidget, key: str, is_collapsed: bool) -> QgsCollapsibleGroupBoxBasic:
    """A box that folds up, and remembers that under `key`."""
    box = QgsCollapsibleGroupBoxBasic(title)
    QVBoxLayout(box).addWidget(content)
    box.layout().setContentsMargins(6, 6, 6, 6)
    box.setScrollOnExpand(False)
    box.setCollapsed(setting(f"{key}_collapsed", is_collapsed))
    box.collapsedStateChanged.connect(lambda now: remember(f"{key}_collapsed", now))
    return box


def scroll_to(widget: QWidget) -> None:
    """On a small screen it may be out of sight. Waits until the tab has been laid out anew."""
    scroll = widget.parentWidget()
    while scroll and not isinstance(scroll, QScrollArea):
        scroll = scroll.parentWidget()
    if scroll:
        QTimer.singleShot(100, lambda: sip.isdeleted(widget) or scroll.ensureWidgetVisible(widget, 0, 0))


def confirmed(parent: QWidget, question: str) -> bool:
    return bool(QMessageBox.question(parent, "Mansard", question) == QMessageBox.StandardButton.Yes)


class TaskBar(QWidget):
    """A task's progress and its Cancel button. Hidden while there is no task."""

    def __init__(self) -> None:
        super().__init__()
        self._task: Task | None = None
        self.bar, self.cancel = QProgressBar(), button("Cancel", self._cancel)
        self.setLayout(row(self.bar, self.cancel))
        self.layout().setContentsMargins(0, 0, 0, 0)
        self.hide()

    def follow(self, task: Task, words: QLabel | None = None) -> None:
        """`words` shows what the task says."""
        if words:
            words.setText("Starting…")
            task.said.connect(words.setText)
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
