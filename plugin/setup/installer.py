"""Builds the engine's environment, from an index or from an offline bundle."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...renames import move
from ..client import environment
from ..client.processes import clean_environment, run
from ..common import IsCancelled, PluginError, Report, home
from .bundle import unpack
from .download import PROXY_REFUSED
from .network import Network, own_index
from .package_sources import has_nvidia, torch_build
from .uv import ARM, NAME, get_uv

VERSIONS = ">=3.11,<3.14"
PYTHONS = {"darwin": f"cpython-{VERSIONS}-macos-aarch64", "win32": f"cpython-{VERSIONS}-windows-x86_64"}
"""The libraries have no builds for 32-bit Windows or for Windows on Arm, which runs these in emulation."""
SMALL, LARGE = "0.4 GB to download and 1.5 GB on disk", "3 GB to download and 6 GB on disk"
MARK = "mansard-engine"
"""Lies in the engine's folder from the start. Earlier versions left only their stamp, once they had finished."""


def expected_size() -> str:
    if has_nvidia(clean_environment()):
        if own_index():
            return f"Up to {LARGE}. Your own index chooses PyTorch's build, which may not use the GPU."
        return f"About {LARGE}, with PyTorch for your NVIDIA GPU."
    if sys.platform == "linux":
        return f"About {SMALL}; or {LARGE} if PyTorch's CPU build cannot be had."
    return f"About {SMALL}."


class Installer:
    """The same steps install, update and repair."""

    def __init__(self, network: Network, report: Report, is_cancelled: IsCancelled) -> None:
        self._network, self._report, self._is_cancelled, self._share = network, report, is_cancelled, 0.0
        # MANSARD_HOME may hold the user's own folders, so those that are removed later have names of ours.
        self._cache, self._old = home() / ".mansard-cache", home() / ".mansard-engine"
        self._folder = environment.folder()
        self._python = environment.python_in(self._folder)
        self._variables = {
            **network.variables,
            "UV_CACHE_DIR": str(self._cache),
            "UV_PYTHON_INSTALL_DIR": str(home() / "python"),
        }

    def _step(self, share: float, text: str) -> None:
        self._share = share
        self._report(share, text)

    def _run(self, *command: Any) -> None:
        def on_line(line: str) -> None:
            # uv does not say how much is left, so each large download that ends takes a share of the rest.
            self._step(self._share + max(0.85 - self._share, 0) * 0.08 * ("Downloaded" in line), line)

        try:
            run(command, on_line, self._is_cancelled, self._variables)
        except PluginError as error:
            if re.search("proxy auth(entic|oriz)ation required", error.log, re.IGNORECASE):
                raise PluginError(PROXY_REFUSED, error.log) from error
            raise

    @contextmanager
    def _replacing(self) -> Iterator[None]:
        """Keeps the old engine until the new one has passed its test, and puts it back otherwise."""
        if sys.platform == "darwin" and not ARM:
            raise PluginError("PyTorch has no current build for Intel Macs, so the engine cannot run on this one.")
        is_marked = environment.stamp().exists() or (self._folder / MARK).exists()
        if os.environ.get("MANSARD_HOME") and any(self._folder.glob("*")) and not is_marked:
            raise PluginError(f"{self._folder} holds files that may be yours. Move them, or change MANSARD_HOME.")
        if environment.stamp().exists():
            shutil.rmtree(self._old, ignore_errors=True)
            try:
                move(self._folder, self._old)
            except PermissionError as error:
                raise PluginError(
                    "The engine's files are in use. End any training, close other QGIS windows, and try again.",
                    str(error),
                ) from error
        shutil.rmtree(self._folder, ignore_errors=True)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / MARK).touch()
            yield
            self._self_test()
        except BaseException:
            if self._old.exists():
                shutil.rmtree(self._folder, ignore_errors=True)
                move(self._old, self._folder)
            raise
        environment.stamp().write_text(environment.pins_digest())
        for folder in self._old, self._cache:
            shutil.rmtree(folder, ignore_errors=True)

    def _new_environment(self, uv: Path, *options: Any) -> None:
        self._step(max(self._share, 0.08), "Making an environment…")
        self._run(uv, "venv", "--quiet", "--no-project", "--allow-existing", *options, self._folder)

    def _self_test(self) -> None:
        self._step(0.9, "Testing the engine…")
        self._run(*environment.command(self._python, "doctor"))

    def from_index(self) -> None:
        with self._replacing():
            self._step(0, "Getting the installer…")
            uv = get_uv(self._network, self._is_cancelled)
            # The Microsoft Store's Python hides what it writes to AppData, and Apple's is a stub that opens a dialog.
            fetched = ["--managed-python"] if sys.platform in PYTHONS and not self._network.index else []
            self._new_environment(uv, *fetched, "--python", PYTHONS.get(sys.platform, VERSIONS))
            install = [uv, "pip", "install", "--python", self._python, "--only-binary", ":all:"]
            # As a URL, since uv splits the path of a constraints file at spaces.
            install += ["-r", environment.REQUIREMENTS, "-c", environment.PINS.as_uri()]
            self._step(0.12, "Installing PyTorch and the other libraries…")
            self._run(*install, *([] if self._network.index else self._torch_options(install)))

    def _torch_options(self, install: list[Any]) -> list[str]:
        options = ["--torch-backend", build := torch_build(clean_environment())]
        try:
            run([*install, *options, "--dry-run"], lambda line: None, self._is_cancelled, self._variables)
        except PluginError:
            self._step(0.14, f"PyTorch's own index is out of reach or has no {build} build. Using the default build.")
            return []
        self._step(0.14, f"Using PyTorch's {build} build.")
        return options

    def from_bundle(self, bundle: Path) -> None:
        with self._replacing():
            unpacked = self._folder / "bundle"
            version = unpack(bundle, unpacked, self._step, self._is_cancelled)
            windows = sys.platform == "win32"
            inside = unpacked / "python" / ("python.exe" if windows else f"bin/python{version}")
            self._new_environment(unpacked / NAME, "--offline", "--python", inside if inside.exists() else version)
            packages = self._folder / ("Lib" if windows else f"lib/python{version}") / "site-packages"
            for package in (unpacked / "packages").iterdir():
                if not (packages / package.name).exists():
                    move(package, packages / package.name)
