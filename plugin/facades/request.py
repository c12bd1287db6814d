"""A windows job as the dock and Processing both put it to the engine."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsCoordinateReferenceSystem, QgsRectangle

from ..client.engine import Engine, progress_to
from ..client.vectors import Vectors
from ..common import IsCancelled, Report, setting
from ..files import scratch

DEGREES = "EPSG:4326"


@dataclass
class WindowRequest:
    photos: str
    """A folder or one photo."""
    output: Path
    model: str
    footprints: Vectors | None = None
    page: str = ""
    overwrite: bool = False

    def send(self, engine: Engine, report: Report, is_cancelled: IsCancelled) -> str:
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
                arguments["footprints"] = str(path := folder / "footprints.gpkg")
                self.footprints.save(path, "footprints", crs, QgsRectangle(*box), is_cancelled)
            return engine.request("write_windows", arguments, is_cancelled, progress_to(report))
