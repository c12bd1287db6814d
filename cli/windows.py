"""`mansard windows`."""

from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..engine.errors import InputError
from ..engine.facades.progress import Tally
from .display import console, progress_bar, resumable
from .imports import importing
from .options import Device, DeviceName, FootprintsCrs, Model, Overwrite


class Side(StrEnum):
    FRONT = "front"
    RIGHT = "right"
    BACK = "back"
    LEFT = "left"


class Rows(StrEnum):
    PHOTO = "photo"
    BUILDING = "building"


def windows(
    photos: Annotated[
        list[str],
        Argument(metavar="PHOTO|FOLDER...", help="Street photos; or an earlier GeoPackage, to export with its edits."),
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="OUT.gpkg", help="A GeoPackage, COCO (.json) or a table (.csv)."),
    ] = None,
    footprints: Annotated[
        str | None, Option(metavar="VECTOR[:LAYER]", help="The buildings: your polygons, or Mansard's roofs.")
    ] = None,
    footprints_crs: FootprintsCrs = None,
    track: Annotated[
        Path | None, Option(metavar="TRACK.gpx", help="Place the photos that have no position by their times.")
    ] = None,
    clock_offset: Annotated[
        str | None, Option(metavar="+HH:MM[:SS]", help="How far the camera's clock is ahead of UTC, for the track.")
    ] = None,
    camera_side: Annotated[
        Side | None, Option(help="Where the camera faces from the direction of travel, for headings from the track.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Write a self-contained page too.")] = None,
    rectified: Annotated[
        Path | None, Option(metavar="FOLDER", help="Save a view of each wall from straight ahead.")
    ] = None,
    by: Annotated[Rows, Option(help="What a row of the table is.")] = Rows.PHOTO,
    model: Model = None,
    device: Device = DeviceName.AUTO,
    overwrite: Overwrite = False,
    update: Annotated[
        bool, Option("--update", help="Add photos, footprints or a new model's windows to a survey. Your work stays.")
    ] = False,
) -> None:
    """Find the windows in street photos, and survey the damage by building."""
    with importing():
        from ..engine.facades.api import export_windows, extract_windows

    is_export = any(name.lower().endswith(".gpkg") for name in photos)
    inputs: dict[str, Any] = {"footprints": footprints, "track": track, "clock_offset": clock_offset}
    inputs |= {"camera_side": camera_side, "footprints_crs": footprints_crs, "model": model, "update": update}
    if is_export and (len(photos) > 1 or any(inputs.values())):
        raise InputError(
            "A GeoPackage is exported alone and as it is. To add photos to it, name it with -o and --update."
        )
    with resumable() if (output or report) and not is_export else nullcontext(), progress_bar() as show:

        def on_progress(tally: Tally) -> None:
            show(tally.share_done, tally.step())

        outputs: dict[str, Any] = {"report": report, "rectified": rectified, "by": by.value, "overwrite": overwrite}
        if is_export:
            result = export_windows(photos[0], output, **outputs, on_progress=on_progress)
        else:
            result = extract_windows(photos, output, **inputs, **outputs, device=device.value, on_progress=on_progress)
    console.print(f"{result.outcome()}\nWrote {', '.join(str(path) for path in (output, report, rectified) if path)}")
