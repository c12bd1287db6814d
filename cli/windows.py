"""`mansard windows`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..engine.errors import InputError
from ..engine.facades.progress import Tally
from .display import console, progress_bar, resumable
from .imports import importing
from .options import Device, DeviceName, Model, Overwrite


def windows(
    photos: Annotated[
        list[str],
        Argument(metavar="PHOTO|FOLDER...", help="Street photos; or an earlier GeoPackage, to export with its edits."),
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="OUT.gpkg", help="A GeoPackage, COCO (.json) or a table of photos (.csv)."),
    ] = None,
    footprints: Annotated[
        str | None, Option(metavar="VECTOR[:LAYER]", help="Polygons to whose walls the photos with a heading are tied.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Write a self-contained page too.")] = None,
    rectified: Annotated[
        Path | None, Option(metavar="FOLDER", help="Save a view of each wall from straight ahead.")
    ] = None,
    model: Model = None,
    device: Device = DeviceName.AUTO,
    overwrite: Overwrite = False,
) -> None:
    """Find the windows in street photos, and put the photos on the map."""
    with importing():
        from ..engine.facades.api import export_windows, extract_windows

    is_export = any(name.lower().endswith(".gpkg") for name in photos)
    if is_export and (len(photos) > 1 or footprints or model):
        raise InputError("A GeoPackage is exported alone and as it is, with no photos, --footprints or --model.")
    with resumable() if (output or report) and not is_export else nullcontext(), progress_bar() as show:

        def on_progress(tally: Tally) -> None:
            show(tally.share_done, tally.step())

        if is_export:
            result = export_windows(
                photos[0], output, report=report, rectified=rectified, overwrite=overwrite, on_progress=on_progress
            )
        else:
            result = extract_windows(
                photos,
                output,
                footprints=footprints,
                report=report,
                rectified=rectified,
                model=model,
                device=device.value,
                overwrite=overwrite,
                on_progress=on_progress,
            )
    console.print(f"{result.outcome()}\nWrote {', '.join(str(path) for path in (output, report, rectified) if path)}")
