"""What every part of the plugin needs: its folders, its settings and its errors."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread
from typing import Any

from qgis.core import QgsSettings
from qgis.PyQt.QtCore import QStandardPaths

ROOT = Path(__file__).resolve().parent.parent
RESOURCES = ROOT / "resources"
ICON = str(RESOURCES / "icon.svg")

Report = Callable[[float, str], None]
"""Takes the share done and a line of text."""
IsCancelled = Callable[[], bool]


class PluginError(Exception):
    """Carries one message for the user and one for the log."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


class CancelledError(Exception):
    pass


def primed(sender: Any) -> Any:
    """A `QObject` that is safe in a background thread.

    At its first disconnection it takes the GIL, to look for a Python `disconnectNotify`. A destructor that causes
    this holds one of Qt's locks, for which the main thread may be waiting with the GIL. So it happens here.
    """
    sender.destroyed.disconnect(sender.destroyed.connect(lambda: None))
    return sender


@contextmanager
def cancelling(feedback: Any, is_cancelled: IsCancelled) -> Iterator[Any]:
    """Passes a cancellation on to a `QgsFeedback`, while a call that blocks on the network holds it."""
    over = Event()

    def watch() -> None:
        while not over.wait(0.1):
            if is_cancelled():
                feedback.cancel()

    (watcher := Thread(target=watch, daemon=True)).start()
    try:
        yield primed(feedback)
    finally:
        over.set()
        watcher.join()
    if is_cancelled():
        raise CancelledError


def home() -> Path:
    """The folder for what must outlive an upgrade of the plugin. On Windows it does not roam."""
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(os.environ.get("MANSARD_HOME") or Path(data, "Mansard"))


def setting(name: str, default: Any) -> Any:
    return QgsSettings().value(f"mansard/{name}", default, type(default))


def remember(name: str, value: Any) -> None:
    QgsSettings().setValue(f"mansard/{name}", value)
