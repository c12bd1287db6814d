"""Runs again into roofs that are open."""

from __future__ import annotations

from ..client.engine import Engine
from ..common import IsCancelled, Report
from ..editing.planned_update import PlannedUpdate
from .request import RoofRequest, ask
from .store import Store


class RoofUpdate(PlannedUpdate):
    def __init__(self, store: Store, request: RoofRequest) -> None:
        super().__init__(store)
        self._request = request

    def run(self, engine: Engine, report: Report, is_cancelled: IsCancelled) -> None:
        """In the background."""
        with self._request.arguments(engine, report, is_cancelled) as arguments:
            self.plan(lambda files: ask(engine, "update_roofs", {**arguments, **files}, report, is_cancelled))
