"""`mansard roofs` and `mansard demo`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..engine.roofs.detail import Detail
from ..engine.roofs.progress import Progress
from .display import console, progress_bar, resumable
from .imports import importing
from .options import (
    Bands,
    Crs,
    DetailLevel,
    Device,
    DeviceName,
    FootprintsCrs,
    Model,
    Overwrite,
    PixelSize,
    Stretch,
    parse_area,
    parse_bands,
    parse_stretch,
)


@contextmanager
def _reporting() -> Iterator[Callable[[Progress], None]]:
    with progress_bar() as show:
        announced = False

        def report(progress: Progress) -> None:
            nonlocal announced
            if not announced:
                console.print(progress.plan())
                announced = True
            show(progress.share_done, f"{progress.buildings:,} buildings")

        yield report


def roofs(
    rasters: Annotated[
        list[str],
        Argument(metavar="RASTER|FOLDER", help="Georeferenced imagery: files, folders, wildcards or zips."),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="OUT.gpkg", help="The GeoPackage to write.")],
    footprints: Annotated[
        str | None,
        Option(metavar="VECTOR[:LAYER]", help="Polygons that say which buildings exist. Their attributes carry over."),
    ] = None,
    footprints_crs: FootprintsCrs = None,
    area: Annotated[
        str | None,
        Option(metavar="VECTOR[:LAYER]|W,S,E,N", help="Where to work: polygons, or a box in the raster's CRS."),
    ] = None,
    elevation: Annotated[
        list[str] | None,
        Option(metavar="DSM|LAS|LAZ...", help="Files or folders of heights, which give pitches."),
    ] = None,
    detail: DetailLevel = Detail.MAIN,
    bands: Bands = None,
    stretch: Stretch = None,
    crs: Crs = None,
    pixel_size: PixelSize = None,
    model: Model = None,
    device: Device = DeviceName.AUTO,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler, whose workers then do the work.")
    ] = None,
    overwrite: Overwrite = False,
    update: Annotated[
        bool, Option("--update", help="Run again into the output. Unreviewed roofs are replaced, and your work stays.")
    ] = False,
) -> None:
    """Turn imagery into buildings, roof faces, edges and corners. If it is stopped, the same command goes on."""
    with importing():
        from ..engine.roofs.api import vectorize_roofs

    with resumable(), _reporting() as report:
        result = vectorize_roofs(
            rasters,
            output,
            footprints=footprints,
            footprints_crs=footprints_crs,
            area=parse_area(area) if area else None,
            elevation=elevation,
            detail=detail,
            bands=parse_bands(bands) if bands else None,
            stretch=parse_stretch(stretch) if stretch else None,
            crs=crs,
            pixel_size=pixel_size,
            model=model,
            device=device.value,
            scheduler=scheduler,
            overwrite=overwrite,
            update=update,
            report=report,
        )
    console.print(f"{result.outcome()}\nWrote {output}")


def demo(
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="Where to write.")] = Path("mansard-demo"),
    model: Model = None,
    device: Device = DeviceName.AUTO,
    overwrite: Overwrite = False,
) -> None:
    """Render a small neighbourhood, read its roofs, and draw them over it."""
    with importing():
        from ..engine.demo import run_demo

    console.print("The demo's scene is rendered, not real imagery.")
    with _reporting() as report:
        result, houses, files = run_demo(output, model, device.value, overwrite, report)
    console.print(f"{result.outcome()} The scene has {houses}.\nWrote {', '.join(map(str, files))}")
