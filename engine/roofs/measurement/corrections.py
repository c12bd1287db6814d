"""What a user says of a roof: which way a face falls, its pitch, or an edge's role."""

import numpy as np
import shapely
from pyproj import CRS

from ...arrays import Array
from ...errors import InputError
from .columns import USER, Layers, changed, numbers, source_of, words
from .layers import measure_layers, without_roles
from .pitch import parse_pitch
from .plan import Plan, aspect_of
from .planes import stored_downhill
from .roles import ROLES


def _set(layers: Layers, layer: str, name: str, rows: Array | int, value: object, source: str | None = USER) -> Layers:
    table = layers[layer]
    values, sources = (words if name == "role" else numbers)(table, name), words(table, f"{name}_source")
    values[rows], sources[rows] = value, source
    return layers | {layer: changed(table, **{name: values, f"{name}_source": sources})}


def reconciled(layers: Layers, crs: CRS) -> Layers:
    """Measures layers in which a user has changed values.

    A typed pitch says whether a face is flat, unless the user has said that too.
    """
    faces, is_flat = layers["faces"], stored_downhill(layers) == 0
    is_typed = (source_of(faces, "pitch") == USER) & (source_of(faces, "aspect") != USER)
    pitch = np.where(is_typed, numbers(faces, "pitch"), np.nan)
    layers = _set(layers, "faces", "aspect", (pitch == 0) & ~is_flat, np.nan)
    layers = _set(layers, "faces", "aspect", (pitch > 0) & is_flat, np.nan, None)
    return measure_layers(without_roles(layers), crs)


def with_pitch(layers: Layers, crs: CRS, typed: str | float | None, rows: Array, insists: bool = False) -> Layers:
    """Gives a pitch to the faces in the mask `rows`, and 0 to the flat ones. None clears typed pitches.

    With `insists`, faces that are all flat are taken to slope after all.
    """
    if typed is None:
        rows = rows & (source_of(layers["faces"], "pitch") == USER)
        return reconciled(_set(layers, "faces", "pitch", rows, np.nan, None), crs)
    pitch, is_flat = parse_pitch(typed), stored_downhill(layers) == 0
    if insists and pitch and is_flat[rows].all():
        layers, is_flat = _set(layers, "faces", "aspect", rows, np.nan, None), is_flat & ~rows
    layers = _set(layers, "faces", "pitch", rows & is_flat & np.isnan(numbers(layers["faces"], "pitch")), 0)
    return reconciled(_set(layers, "faces", "pitch", rows & ~is_flat, pitch), crs)


def _nearest(shapes: Array, place: shapely.Geometry) -> int:
    if np.isnan(distances := shapely.distance(shapes, place.centroid)).all():
        raise InputError("There is no roof there. Click on one.")
    return int(np.nanargmin(distances))


def _with_aspect(layers: Layers, crs: CRS, place: shapely.Geometry, is_flat: bool) -> Layers:
    plan, faces = Plan(layers, crs), layers["faces"]
    face = _nearest(faces.geometry, place)
    edges, sides = np.nonzero(plan.graph.sides == face)
    nearest = _nearest(layers["edges"].geometry[edges], place)
    aspect = np.nan if is_flat else aspect_of(plan.outward[edges[nearest], sides[nearest]])
    if is_flat != (stored_downhill(layers)[face] == 0) and np.isfinite(numbers(faces, "pitch")[face]):
        layers = _set(layers, "faces", "pitch", face, *((0, USER) if is_flat else (np.nan, None)))
    return reconciled(_set(layers, "faces", "aspect", face, aspect), crs)


def correct(
    layers: Layers,
    crs: CRS,
    place: shapely.Geometry,
    *,
    aspect: str | None = None,
    role: str | None = None,
    pitch: str | float | None = None,
    scope: str = "face",
) -> Layers:
    """Applies one correction at the middle of `place`.

    Args:
        aspect: `flat`, or `down` for a face that falls towards its nearest side.
        role: for the nearest edge. `auto` has it inferred again.
        pitch: as `parse_pitch` takes it, for the `face` or the `building` as `scope` says. None clears a typed one.
    """
    layers = measure_layers(layers, crs)
    if aspect:
        return _with_aspect(layers, crs, place, aspect == "flat")
    if role:
        edge = _nearest(layers["edges"].geometry, place)
        return reconciled(_set(layers, "edges", "role", edge, role, USER if role in ROLES else None), crs)
    face, ids = _nearest(layers["faces"].geometry, place), numbers(layers["faces"], "building_id")
    rows = ids == ids[face] if scope == "building" else np.arange(len(ids)) == face
    return with_pitch(layers, crs, pitch, rows, insists=True)
