"""What the Roofs tab and its algorithm can ask of the engine. Geometries travel as hex WKB in the raster's CRS."""

from collections.abc import Callable
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import rasterio
import shapely
from rasterio.errors import RasterioError

from ..io.outputs import drafting, writing
from ..io.raster.mosaic import open_mosaic
from ..roofs.api import vectorize_roofs
from ..roofs.detail import Detail
from ..roofs.export.tables import RoofTables
from ..roofs.job import RoofJob, create_layers
from ..roofs.models import load_roof_models
from ..roofs.picking import pick_roof
from ..roofs.progress import Progress
from ..roofs.provenance import record_run
from .messages import Emit, packed, throttled

BUILDINGS_PER_MESSAGE = 40
"""Few enough for QGIS to write between two repaints."""


def _reporter(emit: Emit, words: Callable[[Progress], str]) -> Callable[[Progress], None]:
    return throttled(lambda progress: emit("progress", share=progress.share_done, text=words(progress)))


def warm_up(emit: Emit, model: str | None, device: str) -> float:
    """Loads the networks, and returns the seconds that a square kilometre of suburb takes."""
    models = load_roof_models(model, device)
    models.predictor.locate(np.zeros((64, 64, 3), np.uint8), Detail.MAIN)
    return models.seconds_for(1, None)


def can_open(emit: Emit, raster: str) -> bool:
    try:
        with rasterio.open(raster) as dataset:
            return bool(dataset.crs)
    except RasterioError:
        return False


def write_roofs(emit: Emit, raster: str, area: str | None, **options: Any) -> str:
    """For Processing, which logs each new text: so the text stays the plan."""
    report = _reporter(emit, Progress.plan)
    return vectorize_roofs(raster, area=shapely.from_wkb(area), report=report, **options).outcome()


def stream_roofs(
    emit: Emit,
    raster: str,
    bands: list[int] | None,
    area: str | None,
    output: str,
    detail: str,
    model: str | None,
    device: str,
    footprints: str | None = None,
) -> str:
    """Makes `output` with empty layers, and from then on leaves it to QGIS, which gets the features to write.

    Each run has an output of its own, so a folder has one result cache: that of the last run that was stopped there.
    """
    kept = Path(output).with_name(".mansard-stopped")
    report = _reporter(emit, Progress.standing)
    with (
        writing(Path(output)),
        TemporaryDirectory(prefix="mansard-") as scratch,
        open_mosaic([raster], bands, scratch=Path(scratch)) as mosaic,
    ):
        models = load_roof_models(model, device)
        job = RoofJob(mosaic, models, shapely.from_wkb(area), footprints, Detail(detail), kept)
        report(job.progress)
        with drafting(Path(output), overwrite=False) as draft:
            create_layers(draft, job.tables)
            record_run(draft, Path(output), mosaic, models, Detail(detail))
        emit("features", layers={})
        with job.processor.executor() as executor:
            for step in job.run(executor, report):
                for start in range(0, len(step.roofs), BUILDINGS_PER_MESSAGE):
                    emit("features", layers=packed(job.tables(step.roofs[start:][:BUILDINGS_PER_MESSAGE], None)))
                if step.coverage:
                    emit("features", layers=packed(job.tables([], step.coverage)))
    rmtree(kept, ignore_errors=True)
    return f"{job.progress.outcome()} Read from {job.progress.named_bands()}."


def pick(
    emit: Emit,
    raster: str,
    bands: list[int] | None,
    area: str,
    placed: list[str],
    output: str | None,
    detail: str,
    model: str | None,
    device: str,
) -> dict[str, Any]:
    """The features of the roof at `area`, a point or a box. With `output`, also makes empty layers for them."""
    with open_mosaic([raster], bands) as mosaic:
        outlines = list(shapely.make_valid(shapely.from_wkb(placed)))
        models = load_roof_models(model, device)
        roof = pick_roof(mosaic, models, shapely.from_wkb(area), outlines, Detail(detail))
        tables = RoofTables(mosaic, {})
        if output:
            with drafting(Path(output), overwrite=False) as draft:
                create_layers(draft, tables)
                record_run(draft, Path(output), mosaic, models, Detail(detail))
        return packed(tables([roof], None))


OPERATIONS: dict[str, Callable[..., Any]] = {
    "warm_up": warm_up,
    "can_open": can_open,
    "write_roofs": write_roofs,
    "stream_roofs": stream_roofs,
    "pick": pick,
}
