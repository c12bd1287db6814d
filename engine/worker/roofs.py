"""What the Roofs tab and its algorithm can ask of the engine. Geometries travel as hex WKB in the raster's CRS."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import rasterio
import shapely
from rasterio.errors import RasterioError

from ..errors import InputError
from ..frames import move_shapes
from ..io.outputs import drafting, writing
from ..io.provenance import read_metadata
from ..io.vector import geopackage
from ..roofs.api import vectorize_roofs
from ..roofs.detail import Detail
from ..roofs.inputs import RoofInputs
from ..roofs.job import RoofJob, open_files
from ..roofs.models import load_roof_models
from ..roofs.picking import pick_roof
from ..roofs.pipeline import predict_and_place
from ..roofs.progress import Progress
from ..roofs.provenance import record_run
from ..roofs.reconstruction.overlaps import Neighbourhood
from ..roofs.storage.schema import ROOF_LAYERS
from ..roofs.storage.tables import RoofTables
from ..roofs.types import Detection
from ..roofs.update.planning import plan_update
from .editing import packed_edits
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


def _inputs(raster: str, area: str | None, detail: str, **options: Any) -> RoofInputs:
    return RoofInputs(rasters=[raster], area=shapely.from_wkb(area), detail=Detail(detail), **options)


def _create_layers(output: Path, inputs: RoofInputs, tables: RoofTables) -> None:
    """Writes a GeoPackage whose layers are still empty."""
    with drafting(output, overwrite=False) as draft:
        geopackage.append(draft, ROOF_LAYERS, tables([], None), tables.mosaic.crs)
        record_run(draft, output, inputs, tables.mosaic)


@contextmanager
def _panel_job(output: Path, kept: Path, inputs: RoofInputs) -> Iterator[RoofJob]:
    with writing(output), TemporaryDirectory(prefix="mansard-") as scratch, open_files(inputs, Path(scratch)) as files:
        yield (job := RoofJob(inputs, *files, kept))
        job.progress.notes += job.tables.remarks()


def stream_roofs(emit: Emit, output: str, **options: Any) -> str:
    """Makes `output` with empty layers, and from then on leaves it to QGIS, which gets the features to write.

    Each run has an output of its own, so a folder has one result cache: that of the last run that was stopped there.
    """
    report, kept = _reporter(emit, Progress.standing), Path(output).with_name(".mansard-stopped")
    with _panel_job(Path(output), kept, _inputs(**options)) as job:
        report(job.progress)
        _create_layers(Path(output), job.inputs, job.tables)
        emit("features", layers={})
        with job.running(report) as steps:
            for step in steps:
                for start in range(0, len(step.roofs), BUILDINGS_PER_MESSAGE):
                    emit("features", layers=packed(job.tables(step.roofs[start:][:BUILDINGS_PER_MESSAGE], None)))
                if step.coverage:
                    emit("features", layers=packed(job.tables([], step.coverage)))
    rmtree(kept, ignore_errors=True)
    return job.progress.summary()


def update_roofs(emit: Emit, output: str, copy: str, kept: str, **options: Any) -> dict[str, Any]:
    """The edits that QGIS is to make to `output`, of which the engine sees only a `copy`, and its new metadata.

    The result cache stays in the folder `kept`, so that asking again for a later copy is quick.
    """
    with _panel_job(Path(output), Path(kept), _inputs(**options)) as job:
        steps = plan_update(Path(copy), job, _reporter(emit, Progress.standing))
        record_run(Path(copy), Path(output), job.inputs, job.mosaic, unedited=False)
    metadata = read_metadata(Path(copy))
    return {"steps": list(map(packed_edits, steps)), "metadata": metadata, "outcome": job.progress.summary()}


def pick(emit: Emit, area: str, placed: list[str], output: str | None, **options: Any) -> dict[str, Any]:
    """The features of the roof at `area`, a point or a box. With `output`, also makes empty layers for them."""
    with open_files(inputs := _inputs(area=None, **options)) as (mosaic, elevation):
        outlines, models = shapely.make_valid(shapely.from_wkb(placed)), load_roof_models(inputs.model, inputs.device)
        roof = pick_roof(mosaic, models, shapely.from_wkb(area), list(outlines), inputs.detail)
        tables = RoofTables(mosaic, {}, elevation, may_redraw=inputs.detail is not Detail.OUTLINE)
        if output:
            _create_layers(Path(output), inputs, tables)
        return packed(tables([roof], None))


def read_outline(emit: Emit, area: str, **options: Any) -> dict[str, Any]:
    """The features of the roof whose outline, as a person has corrected it, is `area`."""
    with open_files(inputs := _inputs(area=None, **options)) as (mosaic, elevation):
        if not mosaic.map_extent.intersects((outline := shapely.from_wkb(area)).point_on_surface()):
            raise InputError("That roof is outside the imagery.")
        mosaic.focus_on(outline)
        found = [Detection(move_shapes(mosaic.ground_from_map, outline), footprint=0)]
        predictor = load_roof_models(inputs.model, inputs.device).predictor
        (roofs,) = predict_and_place(mosaic, found, predictor, inputs.detail, Neighbourhood(mosaic.extent))
        if not roofs or roofs[0].source == "fallback":
            raise InputError("The model makes out no faces there. Add the ridges with Edit.")
        return packed(RoofTables(mosaic, {}, elevation)(roofs[:1], None))


OPERATIONS: dict[str, Callable[..., Any]] = {
    "warm_up": warm_up,
    "can_open": can_open,
    "write_roofs": write_roofs,
    "stream_roofs": stream_roofs,
    "update_roofs": update_roofs,
    "pick": pick,
    "read_outline": read_outline,
}
