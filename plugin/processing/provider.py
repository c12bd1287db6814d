"""Lists Mansard's algorithms in the Processing toolbox."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..client.engine import Engine
from ..common import ICON
from .compare import CompareAlgorithm
from .export import ExportAlgorithm
from .measure import MeasureAlgorithm
from .roofs import RoofsAlgorithm
from .train import TrainRoofsAlgorithm, TrainWindowsAlgorithm
from .windows import WindowsAlgorithm


class Provider(QgsProcessingProvider):
    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine

    def id(self) -> str:
        return "mansard"

    def name(self) -> str:
        return "Mansard"

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def loadAlgorithms(self) -> None:
        roofs = RoofsAlgorithm, MeasureAlgorithm, CompareAlgorithm, ExportAlgorithm
        for kind in *roofs, WindowsAlgorithm, TrainRoofsAlgorithm, TrainWindowsAlgorithm:
            self.addAlgorithm(kind(self._engine))
