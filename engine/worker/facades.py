"""What the Façades tab can ask of the engine. A survey that QGIS has open arrives as a copy, and edits go back."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..facades.api import export_windows, extract_windows
from ..facades.export.pictures import jpeg_of
from ..facades.export.targets import Targets
from ..facades.geometry import wall_matching
from ..facades.geometry.quads import ordered
from ..facades.geometry.rectify import VIEW_PX, rectified
from ..facades.pipeline import Job, model_name
from ..facades.progress import Stages, Tally
from ..facades.survey.buildings import add_footprints, footprints_near, places_of
from ..facades.survey.derivation import derive
from ..facades.survey.reading import Survey
from ..io.outputs import drafting, writing
from ..io.photos.camera import Camera
from ..io.photos.copies import save_rectified
from ..io.photos.finding import find_photos
from ..io.photos.reading import read_again
from ..io.provenance import file_names, read_metadata, record_provenance
from .editing import packed_edits
from .messages import Emit


def _reporter(emit: Emit) -> Callable[[Tally], None]:
    return lambda tally: emit("progress", share=tally.share_done, text=tally.step())


def _survey(copy: str, path: str) -> Survey:
    return Survey(Path(copy), Path(path).parent, Path(path).name)


def _edits(survey: Survey) -> dict[str, Any]:
    return packed_edits({name: layer.edits() for name, layer in survey.layers.items()})


def ground_in_view(emit: Emit, photos: str, stored: str, **track: Any) -> tuple[float, ...] | None:
    """The box, in degrees, of the footprints that a job needs. It is empty if the job needs all."""
    known = places_of(_survey(stored, stored)) if stored else []
    box = wall_matching.ground_in_view([*Job(find_photos([photos]), **track).places(), *known])
    return None if box is None else () if box is wall_matching.WORLD else box.bounds


def write_windows(emit: Emit, **options: Any) -> str:
    return extract_windows(on_progress=_reporter(emit), **options).outcome()


def update_windows(
    emit: Emit, output: str, copy: str, kept: str, photos: str, report: str | None, **options: Any
) -> dict[str, Any]:
    job, survey = Job(find_photos([photos]), **options), _survey(copy, output)
    stage = Stages(tally := Tally(len(job.paths)), 1 + bool(report), _reporter(emit))
    with writing(Path(output)):
        job.run(survey, Path(kept), tally, stage)
        record_provenance(Path(copy), file_names([photos]), model_name(job.model), unedited=False)
    if report:
        with (targets := Targets(None, report, None, "photo")).drafted(True, job.paths):
            targets.export(survey, tally, stage)
    return {"steps": [_edits(survey)], "metadata": read_metadata(Path(copy)), "outcome": tally.outcome()}


def derive_survey(
    emit: Emit, copy: str, path: str, photos: list[int] | None, reshaped: list[int], footprints: str | None = None
) -> dict[str, Any]:
    """After a person's edits to these `photos`, or to any."""
    survey = _survey(copy, path)
    buildings = len(survey.buildings.features)
    if footprints:
        add_footprints(survey, footprints_near(footprints, places_of(survey)))
    derive(survey, photos if buildings == len(survey.buildings.features) else None, reshaped)
    return _edits(survey)


def export(emit: Emit, **options: Any) -> list[str]:
    """Returns what the user should know."""
    return export_windows(on_progress=_reporter(emit), **options).notes


def picture(emit: Emit, path: str, size: tuple[int, int], field_of_view: float | None, across: float) -> dict[str, Any]:
    """An upright photo for the viewer, or the view that is this share of the way `across` a panorama."""
    camera = Camera(size, field_of_view)
    image = read_again(path, VIEW_PX // (2 if camera.is_panorama else 1), size).image
    shown = camera.views[index := round(across * len(camera.views)) % len(camera.views)]
    return {
        "jpeg": jpeg_of(camera.picture(image, shown), 92),
        "views": len(camera.views),
        "index": index,
        "size": shown.size,
        "ray_from_view": shown.ray_from_view.tolist(),
    }


def rectify(
    emit: Emit,
    path: str,
    size: tuple[int, int],
    quads: list[Any],
    field_of_view: float | None,
    model: str | None,
    output: str,
) -> None:
    """`quads` are in the full upright photo's pixels."""
    view = rectified(read_again(path, VIEW_PX, size), ordered(np.array(quads, float)), field_of_view)
    with drafting(Path(output), overwrite=True, inputs=[path]) as draft:
        save_rectified(view, draft, model)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "ground_in_view": ground_in_view,
    "write_windows": write_windows,
    "update_windows": update_windows,
    "derive_survey": derive_survey,
    "export_windows": export,
    "picture": picture,
    "rectify": rectify,
}
