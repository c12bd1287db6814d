"""The demo: a rendered scene, its roofs, and a picture of both."""

from collections.abc import Callable
from pathlib import Path

from .io.outputs import drafting
from .roofs.api import vectorize_roofs
from .roofs.export.overlay import draw_overlay
from .roofs.progress import Progress
from .synthetic.scene import render_scene


def run_demo(
    folder: Path, model: Path | None, device: str, overwrite: bool, report: Callable[[Progress], None]
) -> tuple[Progress, int, list[Path]]:
    """Returns the job's result, the number of houses rendered, and the files written."""
    scene, roofs, picture = folder / "rendered.tif", folder / "roofs.gpkg", folder / "roofs.png"
    with drafting(scene, overwrite) as scene_draft, drafting(picture, overwrite) as picture_draft:
        houses = render_scene(scene_draft)
        result = vectorize_roofs(scene_draft, roofs, model=model, device=device, overwrite=overwrite, report=report)
        draw_overlay(scene_draft, roofs, picture_draft)
    return result, len(houses), [scene, roofs, picture]
