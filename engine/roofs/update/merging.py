"""The edits that bring a run's roofs into stored results."""

from itertools import count

import numpy as np
import shapely
from pyproj import CRS

from ...arrays import Array
from ...frames import move_shapes, polygons_in
from ...io.raster.georeference import converted
from ...io.raster.mosaic import Mosaic
from ...io.vector.edits import Edit, LayerEdits, plain_values, sql_type
from ...io.vector.table import Table
from ..editing.consistency import owners_of
from ..editing.features import feature_edits, value_edits
from ..editing.stored import LAYERS, field_changes, read_layers
from ..job import RoofJob
from ..measurement.columns import Layers, changed, numbers, words
from ..measurement.heights import with_heights
from ..measurement.layers import FACE_IDS, measure_layers
from ..pipeline import Step
from ..progress import Merged
from ..storage.reading import StoredRoofs, own_fields, take
from .conflation import Conflation, conflate

SLIVER_M = 0.25


def _renumbered(old: Layers, conflated: Conflation) -> Layers:
    """A building or a face keeps the id of the one that it replaces. Faces that are new have none yet."""
    stored_ids, new = numbers(old["buildings"], "building_id"), conflated.layers
    free, heirs = count(int(np.nanmax(stored_ids, initial=0)) + 1), conflated.lineages["buildings"].heirs.predecessors
    ids = np.array([stored_ids[heirs[row]] if row in heirs else next(free) for row in range(len(conflated.roofs))], int)
    layers = {layer: changed(new[layer], building_id=ids[owners]) for layer, owners in owners_of(new).items()}
    face_ids, stored_face_ids = np.full(len(new["faces"].geometry), np.nan), numbers(old["faces"], "face_id")
    for row, predecessor in conflated.lineages["faces"].heirs.predecessors.items():
        face_ids[row] = stored_face_ids[predecessor]
    face_ids[face_ids // FACE_IDS != layers["faces"].columns["building_id"]] = np.nan
    return layers | {"faces": changed(layers["faces"], face_id=face_ids)}


def _with_attributes(stored: Table, new: Table, conflated: Conflation) -> dict[str, str]:
    """Lets the footprints' attributes fill only what the stored buildings leave NULL. Returns the fields to add."""
    names, added = {name.lower(): name for name in stored.columns}, {}
    for name in [name for name in new.columns if name not in own_fields("buildings")]:
        values = np.array(plain_values(column := new.columns.pop(name)), object)
        if (name := names.get(name.lower(), name)) not in stored.columns:
            stored.columns[name], added[name] = np.full(len(stored.geometry), None), sql_type(column.dtype)
        before = words(stored, name)
        for row, sources in conflated.lineages["buildings"].heirs.sources.items():
            if name in sources:
                values[row] = before[sources[name]]
        new.columns[name] = values
    return added


def _measured_again(old: Layers, ids: Array, job: RoofJob) -> dict[str, list[Edit]]:
    """Edits that give some buildings that stay their measures, with the run's heights. Corrections stay."""
    stored = {layer: take(old[layer], np.isin(numbers(old[layer], "building_id"), ids)) for layer in LAYERS}
    new = (
        with_heights(stored, job.mosaic.crs, job.elevation) if job.elevation else measure_layers(stored, job.mosaic.crs)
    )
    return {layer: value_edits(layer, stored[layer], new[layer]) for layer in LAYERS}


def _more_coverage(stored: StoredRoofs, coverage: shapely.Geometry, mosaic: Mosaic) -> LayerEdits:
    before = shapely.make_valid(move_shapes(mosaic.ground_from_map, stored.layer("coverage").geometry))
    more = polygons_in(coverage.difference(shapely.union_all(before)))
    more = more[shapely.area(shapely.buffer(more, -SLIVER_M)) > 0]
    return LayerEdits([Edit(None, {}, shape) for shape in move_shapes(mosaic.map_from_ground, more)])


def _in_own_crs(stored: StoredRoofs, layer: str, edits: list[Edit]) -> None:
    """The user may have reprojected the layer."""
    if not stored.crs.is_engineering and (own := CRS(stored.file.info(layer)["crs"])) != stored.crs:
        for edit, shape in zip(edits, converted([edit.geometry for edit in edits], stored.crs, own), strict=True):
            edit.geometry = shape


def merge(stored: StoredRoofs, job: RoofJob, steps: list[Step]) -> dict[str, LayerEdits]:
    """`stored` is read in the imagery's CRS, and has been reconciled. The job's progress gets the counts."""
    old, mosaic = read_layers(stored), job.mosaic
    coverage = shapely.union_all([step.coverage for step in steps])
    conflated = conflate(old, [roof for step in steps for roof in step.roofs], coverage, job.tables)
    new = measure_layers(_renumbered(old, conflated), mosaic.crs)
    fields = {layer: field_changes(stored, layer, list(old[layer].columns)) for layer in LAYERS}
    fields["buildings"][1].update(_with_attributes(old["buildings"], new["buildings"], conflated))

    ids, gone = numbers(old["buildings"], "building_id"), conflated.lineages["buildings"].rows
    is_due = np.isin(ids, numbers(old["faces"], "building_id")[np.isnan(numbers(old["faces"], "face_id"))])
    if job.elevation:
        is_due |= shapely.intersects(move_shapes(mosaic.map_from_ground, coverage), old["buildings"].geometry)
    measured = _measured_again(old, np.setdiff1d(ids[is_due], ids[gone]), job)

    layers = {"coverage": _more_coverage(stored, coverage, mosaic)}
    for layer, each in conflated.lineages.items():
        replaced = feature_edits(old[layer], layer, new[layer], each.pairs, each.rows, []).edits
        layers[layer] = LayerEdits(replaced + measured[layer], *fields[layer])
    for layer in layers:
        _in_own_crs(stored, layer, layers[layer].edits)

    progress, replaced_count = job.progress, len(conflated.lineages["buildings"].heirs.predecessors)
    progress.buildings = len(conflated.roofs)
    progress.fallbacks = sum(roof.source == "fallback" for roof in conflated.roofs)
    progress.merged = Merged(
        replaced_count, len(gone) - replaced_count, len(ids) - len(gone), conflated.held_for_values
    )
    progress.notes += [
        f"Your column {name} of {layer} is now {to}." for layer in LAYERS for name, to in fields[layer][0].items()
    ]
    return layers
