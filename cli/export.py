"""`mansard export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..engine.errors import InputError
from .display import console, progress_bar
from .options import Bands, Overwrite, parse_bands


class Layer(StrEnum):
    BUILDINGS = "buildings"
    FACES = "faces"
    EDGES = "edges"


class Units(StrEnum):
    METRES = "metres"
    FEET = "feet"


def _parse_ids(text: str) -> list[int]:
    try:
        return [int(number) for number in text.split(",")]
    except ValueError:
        raise InputError(f"--buildings takes values of building_id, such as 3,7,12, not {text!r}.") from None


def export(
    roofs: Annotated[Path, Argument(metavar="ROOFS.gpkg", help="Roofs, with your edits. The file is not changed.")],
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            metavar="OUT",
            help="Ends in .geojson, .shp, .csv, .gpkg, .dxf, .city.json (a 3D model) or .html (a report).",
        ),
    ],
    layer: Annotated[
        Layer | None, Option(help="The layer to write. The default is buildings, and for .gpkg every layer.")
    ] = None,
    buildings: Annotated[str | None, Option(metavar="ID,ID...", help="Only these, by building_id.")] = None,
    min_confidence: Annotated[float, Option(metavar="0..1", help="Leave out the unreviewed buildings below it.")] = 0,
    pitch: Annotated[str | None, Option(metavar="DEGREES|RISE/12", help="For the faces that have no pitch.")] = None,
    eave_height: Annotated[
        float | None, Option(metavar="METRES", help="For the buildings that have no height.")
    ] = None,
    units: Annotated[Units, Option(help="Of a report.")] = Units.METRES,
    imagery: Annotated[
        list[str] | None,
        Option(metavar="RASTER", help="For a report's pictures, if the imagery has moved. Repeat it for tiles."),
    ] = None,
    bands: Bands = None,
    overwrite: Overwrite = False,
) -> None:
    """Write roofs for GIS, CAD or a spreadsheet, as a 3D model, or as a report. Rejected buildings are left out."""
    from ..engine.roofs.export.api import export_roofs

    with progress_bar() as show:
        result = export_roofs(
            roofs,
            output,
            layer=layer and layer.value,
            buildings=None if buildings is None else _parse_ids(buildings),
            min_confidence=min_confidence,
            pitch=pitch,
            eave_height=eave_height,
            units=units.value,
            imagery=imagery or None,
            bands=parse_bands(bands) if bands else None,
            overwrite=overwrite,
            on_progress=lambda share: show(share, ""),
        )
    console.print(f"{result.outcome()}\nWrote {output}")
