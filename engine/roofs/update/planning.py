"""Runs a job for a GeoPackage that already holds results."""

from pathlib import Path

from ...errors import InputError
from ...io.vector.edits import LayerEdits, apply_edits
from ..editing.reconcile import reconcile
from ..job import Report, RoofJob
from ..storage.reading import StoredRoofs
from ..storage.schema import ROOF_LAYERS
from .merging import merge


def plan_update(copy: Path, job: RoofJob, report: Report) -> list[dict[str, LayerEdits]]:
    """Two sets of edits, to be made in turn to the file of which this is a `copy`.

    The first reconciles edits made with other tools, and is made to the copy here. The second merges the new roofs.
    """
    stored = StoredRoofs(copy)
    if missing := [layer for layer in ROOF_LAYERS if layer not in stored.file.kinds]:
        raise InputError(f"{copy.name} lacks the layer {missing[0]}, so it cannot be updated. Write a new file.")
    if stored.crs.is_engineering != job.mosaic.crs.is_engineering:
        raise InputError(f"Only one of {copy.name} and the imagery has a CRS, so they cannot be put together.")
    apply_edits(copy, (reconciled := reconcile(stored)).edits)
    job.progress.notes += reconciled.remarks
    with job.running(report) as steps:
        done = list(steps)
    stored = StoredRoofs(copy)
    stored.crs = job.mosaic.crs
    return [reconciled.edits, merge(stored, job, done)]
