"""The Façades tab."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtWidgets import QVBoxLayout, QWidget

from ..core.workspace import Workspace
from .desk import Desk
from .results_panel import ResultsPanel
from .run_panel import RunPanel


class FacadesTab(QWidget):
    def __init__(self, iface: Any, workspace: Workspace) -> None:
        super().__init__()
        self._canvas, self.desk = iface.mapCanvas(), Desk(workspace.engine)
        self.run, self.results = RunPanel(self.desk), ResultsPanel(iface, self.desk)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.run)
        layout.addWidget(self.results, 1)
        self.desk.failed.connect(workspace.failed)
        self.run.finished.connect(self.results.show_photos)
        self.desk.follow_project()

    def leave_map(self) -> None:
        """Takes back all that the tab has put on the map canvas and in the window."""
        self.desk.close()
        for tool in self.results.tools.values():
            self._canvas.unsetMapTool(tool)
            tool.deleteLater()
        self.results.ring.hide()
        self.results.viewer.close()
        self.results.viewer.deleteLater()
