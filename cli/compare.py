"""`mansard compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .display import console
from .imports import importing
from .options import Overwrite


def compare(
    roofs: Annotated[Path, Argument(metavar="ROOFS.gpkg", help="Roofs from the latest imagery.")],
    reference: Annotated[
        str, Argument(metavar="REFERENCE[:LAYER]", help="The footprints of a cadastre, or roofs from earlier imagery.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="CHANGES.gpkg", help="The GeoPackage to write.")],
    reference_crs: Annotated[
        str | None,
        Option(
            "--reference-crs",
            "--footprints-crs",
            metavar="EPSG:CODE|WKT",
            help="The reference's CRS, if it has none or a wrong one.",
        ),
    ] = None,
    min_confidence: Annotated[
        float, Option(metavar="0..1", help="Do not list the unreviewed roofs below it as new.")
    ] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Find the buildings that are new, gone or changed. A common shift of up to 5 m is allowed for."""
    with importing():
        from ..engine.roofs.changes.api import compare_roofs

    result = compare_roofs(
        roofs, reference, output, reference_crs=reference_crs, min_confidence=min_confidence, overwrite=overwrite
    )
    console.print(f"{result.outcome()}\nWrote {output}")
