"""The Façades tab."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtWidgets import QVBoxLayout, QWidget

from ..roofs.controller import RoofController
from .controller import SurveyController
from .results_panel import ResultsPanel
from .run_panel import RunPanel


class FacadesTab(QWidget):
    def __init__(self, iface: Any, roof_controller: RoofController) -> None:
        super().__init__()
        self._canvas, self.controller = iface.mapCanvas(), SurveyController(roof_controller.engine)
        self.run, self.results = RunPanel(self.controller), ResultsPanel(iface, self.controller)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.run)
        layout.addWidget(self.results, 1)
        self.controller.failed.connect(roof_controller.failed)
        self.run.finished.connect(self.results.show_photos)
        self.controller.follow_project()

    def leave_map(self) -> None:
        """Takes back all that the tab has put on the map canvas and in the window."""
        self.results.viewer.close()
        self.controller.close()
        for tool in self.results.tools.values():
            self._canvas.unsetMapTool(tool)
            tool.deleteLater()
        self.results.hide_highlights()
        self.results.viewer.deleteLater()
