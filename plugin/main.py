"""The plugin object that QGIS loads."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from .client.engine import Engine
from .client.tasks import Task
from .common import ICON, remember, setting
from .dock import Dock
from .processing.provider import Provider
from .roofs.controller import RoofController
from .training.run import Run


class MansardPlugin:
    def __init__(self, iface: Any) -> None:
        self.iface, self.engine = iface, Engine()
        self.dock: Dock | None = None

    def initProcessing(self) -> None:
        """Called alone where there is no window, as in `qgis_process`."""
        self.provider = Provider(self.engine)
        QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        self.roof_controller = RoofController(self.engine)
        self.dock = Dock(self.iface, self.roof_controller)
        self.iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        self.action = QAction(QIcon(ICON), "Mansard", self.iface.mainWindow())
        self.dock.setToggleVisibilityAction(self.action)
        self.dock.setUserVisible(setting("shown", True))
        self.action.triggered.connect(lambda shown: remember("shown", shown))
        self.dock.closed.connect(lambda: remember("shown", False))
        self.iface.addToolBarIcon(self.action)
        self.iface.addPluginToRasterMenu("Mansard", self.action)
        self.roof_controller.follow_project()

    def unload(self) -> None:
        Task.abandon_all()
        self.engine.stop()
        Run.stop_engines()
        QgsApplication.processingRegistry().removeProvider(self.provider)
        if self.dock:
            self.roof_controller.close()
            self.dock.leave_map()
            self.iface.removePluginRasterMenu("Mansard", self.action)
            self.iface.removeToolBarIcon(self.action)
            self.iface.removeDockWidget(self.dock)
            self.action.deleteLater()
            self.dock.deleteLater()
