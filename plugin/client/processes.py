"""Starts programs free of QGIS's environment, whose libraries and data paths would break theirs."""

from __future__ import annotations

import os
import subprocess  # nosec B404
import sys
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Thread
from typing import Any

from qgis.core import QgsApplication

from ..common import CancelledError, IsCancelled, PluginError

INHERITED_FROM_QGIS = "PYTHON", "PROJ_", "GDAL_", "GEOTIFF_", "LD_", "DYLD_", "QT_", "CONDA_", "VIRTUAL_ENV", "__PYVENV"
CERTIFICATES = "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"
"""On Windows QGIS points these at a list of its own, which uv would trust in place of the system's."""
SYSTEM_PREFIXES = {Path("/"), Path("/usr"), Path("/usr/local")}


def _is_in_qgis(path: str) -> bool:
    """On Windows, `Path.resolve` of Python 3.9 fails on a malformed name, and `realpath` does not."""
    homes = QgsApplication.prefixPath(), sys.prefix, os.environ.get("OSGEO4W_ROOT")
    own = {Path(os.path.realpath(folder)) for folder in homes if folder} - SYSTEM_PREFIXES
    return any(map(Path(os.path.realpath(path)).is_relative_to, own))


def clean_environment() -> dict[str, str]:
    environment = {
        name: value
        for name, value in os.environ.items()
        if not (name.upper().startswith(INHERITED_FROM_QGIS) or (name in CERTIFICATES and _is_in_qgis(value)))
    }
    folders = environment.get("PATH", "").split(os.pathsep)
    environment["PATH"] = os.pathsep.join(folder for folder in folders if folder and not _is_in_qgis(folder))
    return environment


def start(command: Sequence[Any], variables: dict[str, str] | None = None, **pipes: Any) -> subprocess.Popen[str]:
    try:
        # An argument list, with no shell.
        return subprocess.Popen(  # nosec B603
            [str(part) for part in command],
            env={**clean_environment(), **(variables or {})},
            cwd=Path.home(),
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            **pipes,
        )
    except OSError as error:
        raise PluginError(f"{command[0]} cannot be started: {error.strerror}.") from error


def run(
    command: Sequence[Any],
    on_line: Callable[[str], None],
    is_cancelled: IsCancelled,
    variables: dict[str, str] | None = None,
) -> None:
    """Runs a program to its end, passing on its output line by line."""
    tail: deque[str] = deque(maxlen=40)

    def listen() -> None:
        for line in process.stdout or ():
            tail.append(line)
            on_line(line.rstrip())

    with start(command, variables, stderr=subprocess.STDOUT) as process:
        listener = Thread(target=listen, daemon=True)
        listener.start()
        while listener.is_alive():
            listener.join(0.1)
            if is_cancelled():
                process.kill()
                raise CancelledError
    if process.returncode:
        said = [line for line in tail if line.startswith("error:")] or [line for line in tail if line.strip()]
        last = said[-1].removeprefix("error:").strip() if said else f"exit code {process.returncode}"
        raise PluginError(f"{Path(command[0]).stem} failed: {last}", "".join(tail))
