"""Adds heights or a typed pitch to stored roofs: what the command, the Python API and the plugin all call."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import shapely

from ...arrays import Array
from ...errors import InputError
from ...formatting import counted
from ...io.elevation.source import open_elevation
from ...io.outputs import File, drafting, revising
from ...io.provenance import back_up_if_edited
from ...io.vector.edits import apply_edits
from ...io.vector.table import Table
from ..inputs import listed
from ..measurement.columns import ELEVATION, USER, Layers, numbers, words
from ..measurement.corrections import with_pitch
from ..measurement.heights import with_heights
from ..measurement.layers import measure_layers
from ..measurement.pitch import parse_pitch
from ..storage.reading import StoredRoofs
from .changes import MEASURED, Change
from .features import value_edits
from .reconcile import reconcile, with_fields
from .stored import connect, read_layers


def _chosen(faces: Table, name: str, wanted: Sequence[int]) -> Array:
    ids = numbers(faces, name)
    if lacking := sorted(set(wanted) - set(ids)):
        raise InputError(f"No face has the {name} {lacking[0]}.")
    return np.isin(ids, wanted)


def _outcome(layers: Layers) -> str:
    sources = words(layers["faces"], "pitch_source")
    measured, typed = (int((sources == source).sum()) for source in (ELEVATION, USER))
    unknown = len(sources) - measured - typed
    return f"Pitch of {counted(len(sources), 'face')}: {measured:,} measured, {typed:,} typed, {unknown:,} unknown."


def measuring_edits(
    roofs: StoredRoofs,
    elevation: Sequence[File] = (),
    pitch: str | float | None = None,
    buildings: Sequence[int] = (),
    faces: Sequence[int] = (),
    replace: bool = False,
    scratch: Path | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Change:
    """As `measure_roofs` describes. The last remark says where the pitches come from."""
    if pitch is not None:
        pitch = parse_pitch(pitch)
    elif buildings or faces or replace:
        raise InputError("Give the pitch that these faces are to have.")
    stored = read_layers(roofs)
    layers = measure_layers(stored, roofs.crs)
    rows = _chosen(layers["faces"], "building_id", buildings) | _chosen(layers["faces"], "face_id", faces)
    if elevation and len(shapes := stored["buildings"].geometry):
        with open_elevation(elevation, roofs.crs, shapely.box(*shapely.total_bounds(shapes)), scratch) as heights:
            layers = with_heights(layers, roofs.crs, heights, on_progress) if heights else layers
    if pitch is not None:
        wanted = rows if rows.any() else np.isnan(numbers(layers["faces"], "pitch")) | replace
        layers = with_pitch(layers, roofs.crs, pitch, wanted, insists=bool(rows.any()))
    change = Change()
    for layer in MEASURED:
        change.edits[layer].edits = value_edits(layer, stored[layer], layers[layer])
    with_fields(roofs, stored, change).remarks.append(_outcome(layers))
    return change


def measure_roofs(
    roofs: File,
    output: File | None = None,
    *,
    elevation: File | Sequence[File] | None = None,
    pitch: str | float | None = None,
    buildings: Sequence[int] = (),
    faces: Sequence[int] = (),
    replace: bool = False,
    overwrite: bool = False,
    on_progress: Callable[[float], None] = lambda share: None,
) -> str:
    """Measures the roofs of a GeoPackage as they are drawn, and returns the outcome in words.

    With no option it fills in the aspects, roles and shapes that the file lacks. Your corrections stay.

    Args:
        roofs: a GeoPackage that `vectorize_roofs` or the plugin wrote.
        output: a `.gpkg` for the result. The default is to change `roofs` itself.
        elevation: surface models, LAS or LAZ files, or folders of them, for pitches and heights.
        pitch: degrees, or a rise in 12 such as `"6/12"`, for the faces that then still have no pitch.
        buildings: give `pitch` only to the faces of these `building_id`s, in place of any that they have.
        faces: the same, by `face_id`.
        replace: give `pitch` to all faces, in place of any that they have.
        overwrite: replace `output` if it exists.
        on_progress: called with the share done. An exception that it raises cancels the work.

    Raises:
        InputError: with a message that names the cause. Nothing has been written.
    """
    source = StoredRoofs(roofs)
    if output and Path(output).suffix.lower() != ".gpkg":
        raise InputError(f"Roofs are written as a GeoPackage, so the output must end in .gpkg, unlike {output}.")
    with drafting(Path(output), overwrite, [source.path]) if output else revising(source.path) as draft:
        if output:
            with closing(connect(source)) as database, closing(sqlite3.connect(draft)) as copy:
                database.backup(copy)
        apply_edits(draft, (taken := reconcile(source)).edits)
        options = listed(elevation), pitch, buildings, faces, replace, draft.parent, on_progress
        apply_edits(draft, (change := measuring_edits(StoredRoofs(draft), *options)).edits)
        kept = back_up_if_edited(Path(output)) if output else ""
    return " ".join([*taken.remarks, *change.remarks, kept]).strip()
