"""Runs again into results that are open. The engine plans the edits on a copy, and QGIS makes them."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from pathlib import Path
from shutil import rmtree
from typing import Any

from ..common import PluginError
from ..files import scratch
from .snapshots import snapshot
from .transaction import transaction
from .writer import Writer


class PlannedUpdate:
    """Make it and `apply` it on the main thread, and `plan` it in the background in between."""

    def __init__(self, writer: Writer) -> None:
        writer.check_not_in_edit_mode()
        self._writer, self._path = writer, writer.path
        self._cache = self._path.with_name(f".mansard-update-{self._path.name}")
        self._answer: dict[str, Any] = {}
        self._planned_for = b""

    def _copy(self, folder: Path) -> bytes:
        """Returns its digest."""
        (copy := folder / self._path.name).unlink(missing_ok=True)
        return hashlib.sha256(snapshot(self._path, copy).read_bytes()).digest()

    def plan(self, ask: Callable[[dict[str, str]], dict[str, Any]]) -> None:
        """`ask` gets the `output`, its `copy` and the folder for what is `kept`, and returns the engine's answer.

        The user may go on working. It then asks again, which the result cache makes quick.
        """
        with scratch() as folder:
            files = {"output": str(self._path), "copy": str(folder / self._path.name), "kept": str(self._cache)}
            while (digest := self._copy(folder)) != self._planned_for:
                self._answer, self._planned_for = ask(files), digest

    def apply(self) -> str:
        """Returns the outcome in words."""
        with scratch() as folder:
            if self._copy(folder) != self._planned_for:
                raise PluginError("The results were edited just as the update ended. Start it again: it will be quick.")
        for edits in self._answer["steps"]:
            self._writer.apply(edits)
        with transaction(self._path) as file:
            file.GetLayer(0).SetMetadata(self._answer["metadata"])
        rmtree(self._cache, ignore_errors=True)
        return str(self._answer["outcome"])
