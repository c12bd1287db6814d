"""Builds the engine's environment, from an index or from an offline bundle."""

from __future__ import annotations

import json
import shutil
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..client import environment
from ..client.processes import clean_environment, run
from ..common import CancelledError, IsCancelled, PluginError, Report, home
from .network import installer_variables, own_index
from .uv import ARM, NAME, get_uv

VERSIONS = ">=3.11,<3.14"
PYTHONS = {"darwin": f"cpython-{VERSIONS}-macos-aarch64", "win32": f"cpython-{VERSIONS}-windows-x86_64"}
"""The libraries have no builds for 32-bit Windows or for Windows on Arm, which runs these in emulation."""
SMALL, LARGE = "0.4 GB to download and 1.5 GB on disk", "3 GB to download and 6 GB on disk"


def _has_nvidia() -> bool:
    return Path("/sys/module/nvidia").exists() or bool(shutil.which("nvidia-smi", path=clean_environment()["PATH"]))


def expected_size() -> str:
    if _has_nvidia():
        if own_index():
            return f"Up to {LARGE}. Your own index chooses PyTorch's build, which may not use the GPU."
        return f"About {LARGE}, with PyTorch for your NVIDIA GPU."
    if sys.platform == "linux":
        return f"About {SMALL}; or {LARGE} if PyTorch's CPU build cannot be had."
    return f"About {SMALL}."


class Installer:
    """The same steps install, update and repair."""

    def __init__(self, report: Report, is_cancelled: IsCancelled) -> None:
        self._report, self._is_cancelled, self._share = report, is_cancelled, 0.0
        self._folder, self._cache = environment.folder(), home() / "downloads"
        self._python = environment.python_in(self._folder)
        self._variables = {
            **installer_variables(),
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

        run(command, on_line, self._is_cancelled, self._variables)

    @contextmanager
    def _replacing(self) -> Iterator[None]:
        """Keeps the old engine until the new one has passed its test, and puts it back otherwise."""
        if sys.platform == "darwin" and not ARM:
            raise PluginError("PyTorch has no current build for Intel Macs, so the engine cannot run on this one.")
        old = self._folder.with_name("engine-before")
        if environment.stamp().exists():
            shutil.rmtree(old, ignore_errors=True)
            try:
                self._folder.rename(old)
            except PermissionError as error:
                raise PluginError(
                    "The engine's files are in use. End any training, close other QGIS windows, and try again.",
                    str(error),
                ) from error
        shutil.rmtree(self._folder, ignore_errors=True)
        try:
            yield
            self._self_test()
        except BaseException:
            if old.exists():
                shutil.rmtree(self._folder, ignore_errors=True)
                old.rename(self._folder)
            raise
        environment.stamp().write_text(environment.pins_digest())
        for folder in old, self._cache:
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
            uv = get_uv(self._is_cancelled)
            # The Microsoft Store's Python hides what it writes to AppData, and Apple's is a stub that opens a dialog.
            fetched = ["--managed-python"] if sys.platform in PYTHONS and not own_index() else []
            self._new_environment(uv, *fetched, "--python", PYTHONS.get(sys.platform, VERSIONS))
            install = [uv, "pip", "install", "--python", self._python, "--only-binary", ":all:"]
            # As a URL, since uv splits the path of a constraints file at spaces.
            install += ["-r", environment.REQUIREMENTS, "-c", environment.PINS.as_uri()]
            self._step(0.12, "Installing PyTorch and the other libraries…")
            # For Intel's or AMD's graphics, `auto` would take a large build of their own.
            suited = [*install, "--torch-backend", "auto" if _has_nvidia() else "cpu"]
            self._run(*(suited if not own_index() and self._can_resolve(suited) else install))

    def _can_resolve(self, install: list[Any]) -> bool:
        try:
            run([*install, "--dry-run"], lambda line: None, self._is_cancelled, self._variables)
        except PluginError:
            self._step(
                0.14, "PyTorch's own index is out of reach or has no build for this computer. Using the default."
            )
            return False
        return True

    def _unpack(self, bundle: Path, target: Path) -> str:
        """Returns the version of the Python that the bundle's libraries are for."""
        try:
            with zipfile.ZipFile(bundle) as zipped:
                about = json.loads(zipped.read("bundle.json"))
                if about["platform"] != [sys.platform, "arm" if ARM else "x86"]:
                    raise PluginError(
                        f"This bundle is for {' '.join(about['platform'])}. Make one on a computer like this one."
                    )
                if about["pins"] != environment.pins_digest():
                    raise PluginError("This bundle is for another version of Mansard. Make a new one.")
                for index, member in enumerate(members := zipped.infolist()):
                    if self._is_cancelled():
                        raise CancelledError
                    path = Path(zipped.extract(member, target))
                    path.chmod(0o755 if member.is_dir() or member.external_attr >> 16 & 0o100 else 0o644)
                    if index % 2000 == 0:
                        self._step(0.8 * index / len(members), f"Unpacking file {index + 1:,} of {len(members):,}…")
        except (zipfile.BadZipFile, KeyError, ValueError) as error:
            raise PluginError(f"{bundle.name} is not an engine bundle, or is damaged.", repr(error)) from error
        return str(about["python"])

    def from_bundle(self, bundle: Path) -> None:
        with self._replacing():
            unpacked = self._folder / "bundle"
            version = self._unpack(bundle, unpacked)
            windows = sys.platform == "win32"
            inside = unpacked / "python" / ("python.exe" if windows else f"bin/python{version}")
            self._new_environment(unpacked / NAME, "--offline", "--python", inside if inside.exists() else version)
            packages = self._folder / ("Lib" if windows else f"lib/python{version}") / "site-packages"
            for package in (unpacked / "packages").iterdir():
                if not (packages / package.name).exists():
                    package.rename(packages / package.name)
