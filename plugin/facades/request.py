"""A windows job as the dock and Processing both put it to the engine."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsRectangle

from ..client.engine import Engine, progress_to
from ..client.vectors import Vectors
from ..common import IsCancelled, Report, setting
from ..editing.planned_update import PlannedUpdate
from ..files import scratch

DEGREES = "EPSG:4326"
SIDES = {"": "Unknown: no headings", "front": "Ahead", "right": "To the right", "back": "Back", "left": "To the left"}
"""Which way the camera faces from the direction of travel."""


@dataclass
class WindowRequest:
    photos: str
    """A folder or one photo."""
    output: Path
    model: str
    footprints: Vectors | None = None
    page: str = ""
    overwrite: bool = False
    update: bool = False
    track: dict[str, str] = field(default_factory=dict)
    """The engine's `track`, `clock_offset` and `camera_side`."""

    def _ask(self, engine: Engine, operation: str, report: Report, is_cancelled: IsCancelled, **more: Any) -> Any:
        job = {"photos": self.photos, **{name: each for name, each in self.track.items() if each}}
        arguments = {"report": self.page or None, "model": self.model or None, "device": setting("device", "auto")}
        with scratch() as folder:
            if self.footprints:
                stored = more.get("copy", str(self.output) if self.update and self.output.exists() else "")
                if (box := engine.request("ground_in_view", {**job, "stored": stored}, is_cancelled)) is not None:
                    arguments["footprints"] = str(path := folder / "footprints.gpkg")
                    crs = QgsCoordinateReferenceSystem(DEGREES)
                    self.footprints.save(path, "footprints", crs, QgsRectangle(*box), is_cancelled)
            return engine.request(operation, {**job, **arguments, **more}, is_cancelled, progress_to(report))

    def send(self, engine: Engine, report: Report, is_cancelled: IsCancelled) -> str:
        """For an output that QGIS does not have open. Returns the outcome."""
        more = {"output": str(self.output), "overwrite": self.overwrite, "update": self.update}
        return self._ask(engine, "write_windows", report, is_cancelled, **more)

    def plan(self, update: PlannedUpdate, engine: Engine, report: Report, is_cancelled: IsCancelled) -> None:
        """For one that it has open."""
        update.plan(lambda files: self._ask(engine, "update_windows", report, is_cancelled, **files))
