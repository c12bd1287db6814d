"""The Mansard panel."""

from __future__ import annotations

import html
from typing import Any

from qgis.core import Qgis, QgsMessageLog
from qgis.gui import QgsDockWidget, QgsScrollArea
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFrame, QLineEdit, QMessageBox, QPlainTextEdit, QTabWidget, QVBoxLayout, QWidget

from .client.environment import State, state
from .common import PluginError
from .facades.tab import FacadesTab
from .roofs.changes.panel import ComparePanel
from .roofs.controller import RoofController
from .roofs.results_panel import ResultsPanel
from .roofs.run_panel import RunPanel
from .setup.tab import EngineTab
from .training.tab import TrainTab
from .widgets.basic import button, section
from .widgets.fields import hinted


def _page(*widgets: QWidget, stretch: bool = True) -> QgsScrollArea:
    content, scroll = QWidget(), QgsScrollArea()
    layout = QVBoxLayout(content)
    for widget in widgets:
        layout.addWidget(widget)
    if stretch:
        layout.addStretch()
    scroll.setWidget(content)
    scroll.setWidgetResizable(True)
    scroll.setFrameShape(QFrame.Shape.NoFrame)
    scroll.setVerticalOnly(True)
    return scroll


class Dock(QgsDockWidget):
    def __init__(self, iface: Any, roof_controller: RoofController) -> None:
        super().__init__("Mansard", iface.mainWindow())
        self.setObjectName("MansardDock")
        self._iface, self._roof_controller = iface, roof_controller
        self.run = RunPanel(iface, roof_controller)
        self.results, self.engine = ResultsPanel(iface, roof_controller, self.run), EngineTab(roof_controller)
        self.compare = ComparePanel(iface, roof_controller)
        self.facades = FacadesTab(iface, roof_controller)
        self.train = TrainTab(iface, roof_controller, self.facades.controller, self.run.imagery_of)
        self.tabs = QTabWidget()
        run, compare = section("Vectorize", self.run, "run", False), section("Compare", self.compare, "compare", True)
        self.tabs.addTab(_page(run, self.results, compare), "Roofs")
        self.tabs.addTab(_page(self.facades, stretch=False), "Façades")
        self.tabs.addTab(_page(self.train), "Train")
        self.tabs.addTab(self.engine, "Engine")
        self.tabs.setCurrentIndex(0 if state() in (State.READY, State.OWN) else 3)
        # The row of tools is the widest thing that cannot shrink. The rest is for margins and a scroll bar.
        self.tabs.setMinimumWidth(self.results.minimumSizeHint().width() + 40)
        self.setWidget(self.tabs)
        for field in self.findChildren((QLineEdit, QPlainTextEdit)):
            hinted(field, field.placeholderText())
        roof_controller.failed.connect(self._show_error)
        roof_controller.said.connect(self._show_remark)
        self.engine.became_ready.connect(self._ready)

    def _ready(self) -> None:
        self._iface.messageBar().pushSuccess("Mansard", "The engine is ready.")
        self.tabs.setCurrentIndex(0)
        self._roof_controller.warm_up(self.run.model.model())

    def _show_error(self, error: PluginError) -> None:
        QgsMessageLog.logMessage(f"{error}\n{error.log}".strip(), "Mansard", Qgis.MessageLevel.Warning, False)
        bar = self._iface.messageBar()
        message = bar.createMessage("Mansard", html.escape(str(error)))
        if error.log:
            message.layout().addWidget(button("Show log", lambda: self._show_log(error)))
        bar.pushWidget(message, Qgis.MessageLevel.Warning, 0 if error.log else 8)

    def _show_remark(self, text: str) -> None:
        QgsMessageLog.logMessage(text, "Mansard", Qgis.MessageLevel.Info, False)
        self._iface.messageBar().pushMessage("Mansard", html.escape(text), Qgis.MessageLevel.Info, 4 + len(text) // 15)

    def _show_log(self, error: PluginError) -> None:
        box = QMessageBox(QMessageBox.Icon.Warning, "Mansard", str(error), parent=self)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setDetailedText(error.log)
        box.open()

    def leave_map(self) -> None:
        """Takes back all that the panel has put on the map canvas."""
        for part in self.run.area, self.results, self.compare, self.facades, self.train:
            part.leave_map()
