"""`mansard measure`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .display import console, progress_bar
from .options import Overwrite


def measure(
    roofs: Annotated[Path, Argument(metavar="ROOFS.gpkg", help="Roofs, with your edits.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT.gpkg", help="Write a copy, in place of changing the file.")
    ] = None,
    elevation: Annotated[
        list[str] | None,
        Option(metavar="DSM|LAS|LAZ", help="A surface model, a point cloud, or a folder of tiles. May be repeated."),
    ] = None,
    pitch: Annotated[
        str | None, Option(metavar="30|6/12", help="Degrees, or a rise in 12, for the faces that have no pitch.")
    ] = None,
    building: Annotated[
        list[int] | None, Option(metavar="ID", help="Set the pitch of this building_id only. May be repeated.")
    ] = None,
    face: Annotated[
        list[int] | None, Option(metavar="ID", help="Set the pitch of this face_id only. May be repeated.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Set the pitch of the faces that have one too.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Give roofs pitches and heights from elevation, or a pitch that you type. Their outlines stay as they are."""
    from ..engine.roofs.editing.measuring import measure_roofs

    with progress_bar() as show:
        outcome = measure_roofs(
            roofs,
            output,
            elevation=elevation,
            pitch=pitch,
            buildings=building or (),
            faces=face or (),
            replace=replace,
            overwrite=overwrite,
            on_progress=lambda share: show(share, ""),
        )
    console.print(f"{outcome}\nWrote {output or roofs}")
