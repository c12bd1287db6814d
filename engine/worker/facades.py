"""What the Façades tab can ask of the engine. Quads are in the full upright photo's pixels."""

import base64
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from ..facades.api import export_windows, extract_windows
from ..facades.geometry import wall_matching
from ..facades.geometry.quads import ordered
from ..facades.geometry.rectify import VIEW_PX, rectified
from ..facades.geometry.window_grid import number_windows
from ..facades.progress import Tally
from ..io.outputs import drafting
from ..io.photos.exif import Capture
from ..io.photos.reading import captures_of, find_photos, read_again
from .messages import Emit, packed


def _reporter(emit: Emit) -> Callable[[Tally], None]:
    return lambda tally: emit("progress", share=tally.share_done, text=tally.step())


def ground_in_view(emit: Emit, photos: str) -> tuple[float, ...] | None:
    """The box, in degrees, of the footprints that a job needs. It is empty if the job needs all."""
    box = wall_matching.ground_in_view(captures_of(find_photos([photos])))
    return None if box is None else () if box is wall_matching.WORLD else box.bounds


def write_windows(emit: Emit, **options: Any) -> str:
    return extract_windows(on_progress=_reporter(emit), **options).outcome()


def export(emit: Emit, **options: Any) -> str:
    return export_windows(on_progress=_reporter(emit), **options).outcome()


def picture(emit: Emit, path: str, size: tuple[int, int]) -> str:
    """A photo for the viewer, as an upright JPEG in base 64. QGIS cannot read every format, nor every size."""
    PIL.Image.fromarray(read_again(path, VIEW_PX, size).image).save(jpeg := io.BytesIO(), "JPEG", quality=92)
    return base64.b64encode(jpeg.getvalue()).decode()


def number(emit: Emit, quads: list[Any], size: tuple[int, int], field_of_view: float | None) -> dict[str, list[int]]:
    numbers = number_windows(ordered(np.array(quads, float)), size, field_of_view)
    return {name: column.tolist() for name, column in numbers._asdict().items()}


def rectify(
    emit: Emit, path: str, size: tuple[int, int], quads: list[Any], field_of_view: float | None, output: str
) -> None:
    view = rectified(read_again(path, VIEW_PX, size), ordered(np.array(quads, float)), field_of_view)
    with drafting(Path(output), overwrite=True, inputs=[path]) as draft:
        PIL.Image.fromarray(view).save(draft, quality=92)


def face(emit: Emit, footprints: str, photo_id: int, position: tuple[float, float], heading: float) -> dict[str, Any]:
    """The feature of the wall that a photo faces, if there is one."""
    capture = Capture(position=position, heading=heading)
    return packed(
        {"facades": wall_matching.Walls(footprints, wall_matching.ground_in_view([capture])).table({photo_id: capture})}
    )


OPERATIONS: dict[str, Callable[..., Any]] = {
    "ground_in_view": ground_in_view,
    "write_windows": write_windows,
    "export_windows": export,
    "picture": picture,
    "number_windows": number,
    "rectify": rectify,
    "face": face,
}
