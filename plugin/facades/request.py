"""A windows job as the dock and Processing both put it to the engine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsCoordinateReferenceSystem, QgsRectangle

from ..common import setting
from ..core.client import Engine
from ..core.request import Footprints, scratch

DEGREES = "EPSG:4326"


@dataclass
class WindowRequest:
    photos: str
    """A folder or one photo."""
    output: Path
    model: str
    footprints: Footprints | None = None
    page: str = ""
    overwrite: bool = False

    def send(self, engine: Engine, report: Callable[[float, str], None], is_cancelled: Callable[[], bool]) -> str:
        arguments = {
            "photos": self.photos,
            "output": str(self.output),
            "report": self.page or None,
            "model": self.model or None,
            "device": setting("device", "auto"),
            "overwrite": self.overwrite,
        }
        with scratch() as folder:
            box = engine.request("ground_in_view", {"photos": self.photos}, is_cancelled) if self.footprints else None
            if self.footprints and box is not None:
                crs = QgsCoordinateReferenceSystem(DEGREES)
                arguments["footprints"] = self.footprints.save(folder, crs, QgsRectangle(*box), is_cancelled)[0]
            return engine.request(
                "write_windows", arguments, is_cancelled, lambda message: report(message["share"], message["text"])
            )
