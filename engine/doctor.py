"""Checks an installation, from its libraries to a real job."""

import platform
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from .modeling.cards import BUNDLED, read_card

LIBRARIES = "torch", "timm", "numpy", "scipy", "cv2", "rasterio", "shapely", "pyproj", "pyogrio", "PIL", "pillow_heif"


def _libraries() -> str:
    return ", ".join(f"{name} {import_module(name).__version__}" for name in LIBRARIES)


def _device(wanted: str) -> str:
    from .runtime.devices import describe_device

    return describe_device(wanted)


def _judged(found: int, true: int, what: str, began: float) -> str:
    outcome = f"{found} {what} of {true}, in {time.perf_counter() - began:.1f} s"
    if abs(found - true) > true / 3:
        raise RuntimeError(outcome)
    return outcome


def _roof_test(model: Path | None, device: str) -> str:
    from .roofs.api import vectorize_roofs
    from .synthetic.scene import render_scene

    with TemporaryDirectory() as folder:
        houses = render_scene(scene := Path(folder, "scene.tif"), (1, 1), 0.3)
        began = time.perf_counter()
        found = vectorize_roofs(scene, Path(folder, "roofs.gpkg"), model=model, device=device).buildings
    return _judged(found, len(houses), "buildings in a rendered scene", began)


def _window_test(model: Path | None, device: str) -> str:
    import PIL.Image
    from numpy.random import default_rng

    from .facades.api import extract_windows
    from .synthetic.facades import paint_photo, random_walls

    rng, storeys, columns, size = default_rng(0), 3, 5, (800, 600)
    pixels = paint_photo(random_walls(rng, storeys, [columns], size, -20), size, rng)
    with TemporaryDirectory() as folder:
        PIL.Image.fromarray(pixels).save(photo := Path(folder, "photo.jpg"), quality=90)
        began = time.perf_counter()
        found = extract_windows(photo, Path(folder, "windows.gpkg"), model=model, device=device).windows
    return _judged(found, storeys * columns, "windows in a rendered photo", began)


def diagnose(model: Path | None, device: str) -> Iterator[tuple[bool, str, str]]:
    """Whether each check passed, its name and its finding. Later checks need earlier ones, so a fault is the last."""
    checks: dict[str, Callable[[], str]] = {
        "Python": lambda: f"{platform.python_version()} on {platform.system()} {platform.machine()}, in {sys.prefix}",
        "Libraries": _libraries,
        "Device": lambda: _device(device),
        "Models": lambda: ", ".join(read_card(folder)["name"] for folder in ([model] if model else BUNDLED.values())),
        "Self-test": lambda: f"{_roof_test(model, device)}; {_window_test(model, device)}",
    }
    for name, check in checks.items():
        try:
            yield True, name, check()
        except Exception as error:
            yield False, name, str(error)
            return
