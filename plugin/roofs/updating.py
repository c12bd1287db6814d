"""Runs again into results that are open. The engine plans the edits on a copy, and QGIS makes them."""

from __future__ import annotations

import hashlib
from pathlib import Path
from shutil import rmtree
from typing import Any

from ..client.engine import Engine
from ..common import IsCancelled, PluginError, Report
from ..editing.snapshots import snapshot
from ..editing.transaction import transaction
from ..files import scratch
from .request import RoofRequest, ask
from .store import Store


class RoofUpdate:
    """Make it and `apply` it on the main thread, and `run` it in the background in between."""

    def __init__(self, store: Store, request: RoofRequest) -> None:
        store.check_not_in_edit_mode()
        self._store, self._request = store, request
        self._cache = store.path.with_name(f".mansard-update-{store.path.name}")
        self._answer: dict[str, Any] = {}
        self._planned_for = b""

    def _copy(self, folder: Path) -> bytes:
        """Returns its digest."""
        (copy := folder / self._store.path.name).unlink(missing_ok=True)
        return hashlib.sha256(snapshot(self._store.path, copy).read_bytes()).digest()

    def run(self, engine: Engine, report: Report, is_cancelled: IsCancelled) -> None:
        """The user may go on working. It then plans again, which the result cache makes quick."""
        path = self._store.path
        with scratch() as folder, self._request.arguments(engine, report, is_cancelled) as arguments:
            arguments.update(output=str(path), copy=str(folder / path.name), kept=str(self._cache))
            while (digest := self._copy(folder)) != self._planned_for:
                self._answer = ask(engine, "update_roofs", arguments, report, is_cancelled)
                self._planned_for = digest

    def apply(self) -> str:
        """Returns the outcome in words."""
        with scratch() as folder:
            if self._copy(folder) != self._planned_for:
                raise PluginError("The results were edited just as the update ended. Start it again: it will be quick.")
        for edits in self._answer["steps"]:
            self._store.apply(edits)
        with transaction(self._store.path) as file:
            file.GetLayer(0).SetMetadata(self._answer["metadata"])
        rmtree(self._cache, ignore_errors=True)
        return str(self._answer["outcome"])
