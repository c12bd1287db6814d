"""The plugin's side of the pipe to the engine. `engine/worker/server.py` describes the messages."""

from __future__ import annotations

import json
import subprocess  # nosec B404
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import Any

from ..common import CancelledError, IsCancelled, PluginError, Report
from . import environment
from .processes import start

Message = dict[str, Any]
CANCEL_SECONDS = 1.2
"""An engine that takes longer to give up a request is killed."""


def progress_to(report: Report) -> Callable[[Message], None]:
    """For a request whose only messages are of its progress."""
    return lambda message: report(message["share"], message["text"])


class Worker:
    """One engine process."""

    def __init__(self, python: Path) -> None:
        self.python = python
        self.process = start(environment.command(python, "worker"), stderr=subprocess.PIPE)
        self.messages: SimpleQueue[Message] = SimpleQueue()
        self.log: deque[str] = deque(maxlen=200)
        self._logger = Thread(target=self.log.extend, args=[self.process.stderr], daemon=True)
        self._logger.start()
        Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        with suppress(ValueError):
            for line in self.process.stdout or ():
                self.messages.put(json.loads(line))
        self._logger.join(1)
        self.stop()
        for pipe in self.process.stdout, self.process.stderr:
            pipe.close()  # type: ignore[union-attr]
        self.messages.put({"type": "ended"})

    def send(self, **message: Any) -> None:
        """If the process has died, its `ended` message says so."""
        with suppress(OSError, ValueError):
            print(json.dumps(message), file=self.process.stdin, flush=True)

    def stop(self) -> None:
        with suppress(OSError):
            self.process.stdin.close()  # type: ignore[union-attr]
        self.process.kill()
        self.process.wait()
        # On Windows that was only a launcher. Its Python holds files until it too has ended, and with it the log.
        self._logger.join(1)


class Engine:
    """Starts a worker when one is needed and keeps it warm. Requests block, so make them off the main thread."""

    def __init__(self) -> None:
        self.worker: Worker | None = None
        self._turn, self._ids = Lock(), count(1)

    def is_busy(self) -> bool:
        return self._turn.locked()

    def stop(self) -> None:
        worker, self.worker = self.worker, None
        if worker:
            worker.stop()

    def request(
        self,
        operation: str,
        arguments: dict[str, Any],
        is_cancelled: IsCancelled = lambda: False,
        on_message: Callable[[Message], None] = lambda message: None,
    ) -> Any:
        while not self._turn.acquire(timeout=0.1):
            if is_cancelled():
                raise CancelledError
        try:
            if is_cancelled():
                raise CancelledError
            python = environment.engine_python()
            if not self.worker or self.worker.process.poll() is not None or self.worker.python != python:
                self.stop()
                self.worker = Worker(python)
            worker, number = self.worker, next(self._ids)
            worker.send(id=number, operation=operation, arguments=arguments)
            return self._answer(worker, number, is_cancelled, on_message)
        finally:
            self._turn.release()

    def _answer(
        self, worker: Worker, number: int, is_cancelled: IsCancelled, on_message: Callable[[Message], None]
    ) -> Any:
        deadline = None
        while True:
            if deadline is None and is_cancelled():
                worker.send(cancel=number)
                deadline = time.monotonic() + CANCEL_SECONDS
            elif deadline and time.monotonic() > deadline:
                self.stop()
            try:
                message = worker.messages.get(timeout=0.05)
            except Empty:
                continue
            kind = message["type"]
            if kind == "result":
                return message["value"]
            if kind == "error":
                raise PluginError(message["message"], message["log"])
            if kind == "cancelled" or (kind == "ended" and is_cancelled()):
                raise CancelledError
            if kind == "ended":
                code = worker.process.returncode
                problem = f"The engine stopped unexpectedly (exit code {code}). It restarts with the next request."
                raise PluginError(problem, "".join(worker.log) or "The engine wrote nothing before it stopped.")
            if kind == "hello":
                self._check_prefix(worker, Path(message["prefix"]))
            else:
                on_message(message)

    def _check_prefix(self, worker: Worker, prefix: Path) -> None:
        managed = worker.python == environment.python_in(environment.folder())
        if prefix.samefile(sys.prefix) or (managed and not prefix.samefile(environment.folder())):
            self.stop()
            raise PluginError(
                f"The engine started in {prefix}, which is not an environment of its own. See the Engine tab."
            )
