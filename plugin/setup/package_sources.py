"""Which package index and which build of PyTorch suit this computer.

It needs only the standard library, since scripts/environment.sh runs it too.
"""

from __future__ import annotations

import configparser
import os
import shutil
import subprocess  # nosec B404
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

INDEX_VARIABLES = "UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"
CUDA_BUILDS = {"cu130": (580, 7.5, 99.0), "cu126": (525, 5.0, 9.0)}
"""Each build's oldest driver, and the lowest and highest compute capability that it has kernels for."""
DRIVER_MODULE = Path("/sys/module/nvidia")


def _pip_files() -> list[Path]:
    """In the order in which pip reads them, so that a later one wins."""
    if sys.platform == "win32":
        files = [Path(os.environ.get(name, ""), "pip", "pip.ini") for name in ("PROGRAMDATA", "USERPROFILE", "APPDATA")]
    else:
        folders = ["/etc/xdg/pip", "/etc", ".pip", "Library/Application Support/pip", ".config/pip"]
        files = [Path(Path.home(), folder, "pip.conf") for folder in folders]
    return [*files, Path(os.environ.get("PIP_CONFIG_FILE", os.devnull))]


def configured_index() -> str:
    """The index named in the environment or in pip's settings, which uv does not read. Empty for the default."""
    pip = configparser.RawConfigParser(strict=False)
    for path in _pip_files():
        # On Windows, pip writes the local code page, and an editor may add a byte order mark.
        with suppress(OSError, configparser.Error):
            pip.read_string(path.read_text("utf-8-sig", "replace"))
    from_pip = [pip.get(section, "index-url", fallback="") for section in ("install", "global")]
    return next(filter(None, [*map(os.environ.get, INDEX_VARIABLES), *from_pip]), "")


def has_nvidia(environment: Mapping[str, str]) -> bool:
    return DRIVER_MODULE.exists() or bool(shutil.which("nvidia-smi", path=environment.get("PATH")))


def _best_card(program: str, environment: Mapping[str, str]) -> tuple[float, int]:
    """Its compute capability and its driver's version. Zeros if the driver does not run, or is too old to say."""
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        # An argument list, with no shell.
        cards = subprocess.check_output(  # nosec B603
            [program, "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"],
            env=environment,
            text=True,
            timeout=60,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        rows = (line.split(",") for line in cards.strip().splitlines())
        return max((float(capability), int(driver.split(".")[0])) for capability, driver in rows)
    return 0, 0


def torch_build(environment: Mapping[str, str]) -> str:
    """`cpu` or one of `CUDA_BUILDS`. It is `auto` where a sandbox such as Flatpak shows a driver but not the card."""
    if not (program := shutil.which("nvidia-smi", path=environment.get("PATH"))):
        return "auto" if DRIVER_MODULE.exists() else "cpu"
    capability, driver = _best_card(program, environment)
    fitting = (
        build
        for build, (oldest, lowest, highest) in CUDA_BUILDS.items()
        if driver >= oldest and lowest <= capability <= highest
    )
    return next(fitting, "cpu")


if __name__ == "__main__":
    print("index" if configured_index() else torch_build(os.environ))
