"""A training run as the dock and Processing both put it to an engine of its own, which leaves the other free."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar

from qgis.PyQt.QtCore import QLockFile

from ..client import model_library
from ..client.engine import Engine, Message
from ..common import IsCancelled, PluginError, home, setting
from ..files import writing
from .sources import RoofSources, WindowSources

REQUEST = "request.json"


class Run:
    """Its folder holds the request, the copied labels and the checkpoint, until the run is complete or discarded."""

    engines: ClassVar[set[Engine]] = set()

    def __init__(
        self, folder: Path, request: dict[str, Any], sources: RoofSources | WindowSources | None = None
    ) -> None:
        self.folder, self.request, self._sources = folder, request, sources

    @classmethod
    def new(cls, sources: RoofSources | WindowSources, name: str, minutes: float, base: str) -> Run:
        name = model_library.free_name(name.strip() or sources.name)
        request = {"kind": sources.kind, "name": name, "minutes": minutes, "base": base or None}
        return cls(home() / "training" / f"{datetime.now():%Y%m%d-%H%M%S-%f}", request, sources)

    @classmethod
    def unfinished(cls) -> list[Run]:
        runs = []
        for path in sorted((home() / "training").glob(f"*/{REQUEST}")):
            with suppress(OSError, ValueError):
                runs.append(cls(path.parent, json.loads(path.read_bytes())))
        return [run for run in runs if not run.is_running()]

    @classmethod
    def stop_engines(cls) -> None:
        for engine in list(cls.engines):
            engine.stop()

    @contextmanager
    def _locking(self, milliseconds: int) -> Iterator[bool]:
        """Yields whether another has the run, in this QGIS or in another. The lock ends with its process."""
        lock = QLockFile(f"{self.folder}.lock")
        lock.setStaleLockTime(0)
        try:
            yield not lock.tryLock(milliseconds) and lock.error() == QLockFile.LockError.LockFailedError
        finally:
            lock.unlock()

    def is_running(self) -> bool:
        with self._locking(0) as is_taken:
            return is_taken

    def stop(self) -> None:
        """Makes the engine end with the best state so far."""
        with writing(self.folder):
            (self.folder / "stop").touch()

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _prepare(self, engine: Engine, on_message: Callable[[Message], None], is_cancelled: IsCancelled) -> None:
        def report(share: float, text: str) -> None:
            on_message({"type": "fetching", "share": share, "text": text})

        if self._sources:
            self.request.update(self._sources.arguments(engine, self.folder, report, is_cancelled))
            with writing(self.folder):
                (self.folder / REQUEST).write_text(json.dumps(self.request))

    def send(self, on_message: Callable[[Message], None], is_cancelled: IsCancelled) -> model_library.Model:
        """Trains, or goes on training, and adds the model to the library. A cancelled run stays, to be resumed."""
        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        with self._locking(1000) as is_taken:
            if is_taken:
                raise PluginError(f"Another QGIS is training {self.request['name']}.")
            return self._train(on_message, is_cancelled)

    def _train(self, on_message: Callable[[Message], None], is_cancelled: IsCancelled) -> model_library.Model:
        engine, output = Engine(), self.folder / "model"
        Run.engines.add(engine)
        try:
            self._prepare(engine, on_message, is_cancelled)
            if not output.exists():
                places = {"output": str(output), "stop": str(self.folder / "stop"), "device": setting("device", "auto")}
                arguments = {key: value for key, value in self.request.items() if key != "name"}
                engine.request("train", {**arguments, **places}, is_cancelled, on_message)
            if not (model := model_library.read_model(output)):
                raise PluginError(f"The trained model in {output} cannot be read.")
            model = model_library.add(model, self.request["name"])
            self.discard()
            return model
        except PluginError:
            if self._sources and not any(self.folder.glob(".mansard-model/*/*.safetensors")):
                self.discard()
            raise
        finally:
            engine.stop()
            Run.engines.discard(engine)
            if not (self.folder / REQUEST).exists():
                self.discard()
