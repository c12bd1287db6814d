"""Where the engine's Python is, and whether it is fit to use."""

from __future__ import annotations

import hashlib
import os
from enum import Enum
from pathlib import Path

from ..common import RESOURCES, ROOT, PluginError, home, setting

REQUIREMENTS, PINS = RESOURCES / "engine" / "requirements.txt", RESOURCES / "engine" / "pins.txt"


class State(Enum):
    MISSING = "The engine is not set up yet."
    BROKEN = "The engine's set-up did not finish, or its files are damaged."
    OUTDATED = "This version of Mansard needs newer libraries in its engine."
    READY = "The engine is ready."
    OWN = "The engine runs in your own Python."


def folder() -> Path:
    return home() / "engine"


def python_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def own_python() -> str:
    return os.environ.get("MANSARD_PYTHON") or str(setting("python", ""))


def pins_digest() -> str:
    return hashlib.sha256(PINS.read_text(encoding="utf-8").encode()).hexdigest()


def stamp() -> Path:
    """Written once the self-test has passed, with the digest of the pins that were installed."""
    return folder() / "mansard-pins"


def state() -> State:
    if own_python():
        return State.OWN
    if not folder().exists():
        return State.MISSING
    if not (stamp().exists() and python_in(folder()).exists()):
        return State.BROKEN
    return State.READY if stamp().read_text() == pins_digest() else State.OUTDATED


def engine_python() -> Path:
    if state() not in (State.READY, State.OWN):
        raise PluginError(f"{state().value} Open the Engine tab of the Mansard panel, or set MANSARD_PYTHON.")
    return Path(own_python() or python_in(folder()))


def command(python: Path, *arguments: str) -> list[str]:
    """`mansard ARGUMENTS`, run from the plugin's own folder."""
    return [str(python), "-I", "-X", "utf8", str(ROOT / "cli" / "launch.py"), *arguments]
