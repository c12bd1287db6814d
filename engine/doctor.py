"""Checks an installation, from its libraries to a real job."""

import platform
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from .cards import BUNDLED, read_card

LIBRARIES = "torch", "timm", "numpy", "scipy", "cv2", "rasterio", "shapely", "pyproj", "pyogrio"


def _libraries() -> str:
    return ", ".join(f"{name} {import_module(name).__version__}" for name in LIBRARIES)


def _device(wanted: str) -> str:
    from .devices import describe_device

    return describe_device(wanted)


def _self_test(model: Path | None, device: str) -> str:
    from .rendered.scene import render_scene
    from .roofs.job import vectorize_roofs

    with TemporaryDirectory() as folder:
        houses = render_scene(scene := Path(folder, "scene.tif"), (1, 1), 0.3)
        began = time.perf_counter()
        found = vectorize_roofs(scene, Path(folder, "roofs.gpkg"), model=model, device=device).buildings
    outcome = f"{found} buildings in a rendered scene of {len(houses)}, in {time.perf_counter() - began:.1f} s"
    if abs(found - len(houses)) > len(houses) / 3:
        raise RuntimeError(outcome)
    return outcome


def diagnose(model: Path | None, device: str) -> Iterator[tuple[bool, str, str]]:
    """Whether each check passed, its name and its finding. Later checks need earlier ones, so a fault is the last."""
    checks: dict[str, Callable[[], str]] = {
        "Python": lambda: f"{platform.python_version()} on {platform.system()} {platform.machine()}, in {sys.prefix}",
        "Libraries": _libraries,
        "Device": lambda: _device(device),
        "Models": lambda: ", ".join(read_card(folder)["name"] for folder in ([model] if model else BUNDLED.values())),
        "Self-test": lambda: _self_test(model, device),
    }
    for name, check in checks.items():
        try:
            yield True, name, check()
        except Exception as error:
            yield False, name, str(error)
            return
