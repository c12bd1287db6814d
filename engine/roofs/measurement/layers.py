"""Fills in what the geometry of roof layers implies."""

import numpy as np
import shapely
from pyproj import CRS

from ...arrays import Array
from .aspect import infer_downhill
from .columns import IMAGERY, USER, Layers, changed, numbers, source_of, words
from .inheritance import inherit
from .pitch import STEEPEST, check_pitch
from .plan import Plan, aspect_of, dot
from .planes import Planes, falls_of, of_roofs, stored_downhill, tied
from .roles import infer_roles, infer_shapes

FACE_IDS = 1000
"""A face's id is this times its building's, plus its own number."""


def _face_ids(plan: Plan, stored: Array) -> Array:
    """Faces keep their numbers. Those with none, or with one that an earlier face has, get the next free ones."""
    roofs, own = plan.graph.roof_of_face, np.nan_to_num(stored).astype(int) % FACE_IDS
    keeps = np.zeros(len(own), bool)
    keeps[np.unique(roofs * FACE_IDS + own, return_index=True)[1]] = True
    last = np.zeros(len(plan.ids), int)
    np.maximum.at(last, roofs, own)
    new = np.flatnonzero(~keeps | (own == 0))
    new = new[roofs[new].argsort(kind="stable")]
    own[new] = last[roofs[new]] + 1 + np.arange(len(new)) - np.searchsorted(roofs[new], roofs[new])
    return np.asarray(plan.ids[roofs] * FACE_IDS + own)


def _sloped_lengths(plan: Plan, lengths: Array, falls: Array, roles: Array) -> Array:
    """Where the two faces of an edge disagree on its rise, their mean counts."""
    rises = abs(dot(plan.graph.beside(falls, 0), plan.vectors[:, None])).sum(1) / (1 + plan.graph.is_inner)
    return np.asarray(np.hypot(lengths, rises * ((roles != "eave") & (roles != "ridge"))))


def _eave_heights(plan: Plan, heights: Array, roles: Array) -> Array:
    """For each roof, the median height of its eaves, by length."""
    heights = np.fmax.reduce(heights, 1)
    eaves = np.flatnonzero((roles == "eave") & np.isfinite(heights))
    eaves = eaves[np.lexsort([heights[eaves], plan.graph.roof_of_edge[eaves]])]
    roofs, lengths = plan.graph.roof_of_edge[eaves], abs(plan.vectors[eaves])
    totals = np.bincount(roofs, lengths, len(plan.ids))
    medians = np.full(len(totals), np.nan)
    middles = np.searchsorted(lengths.cumsum(), (totals.cumsum() - totals / 2)[totals > 0])
    medians[totals > 0] = heights[eaves[middles]]
    return medians


def _ridge_heights(plan: Plan, planes: Planes) -> Array:
    """For each roof, its highest corner, if the planes of half its area are known."""
    corners, face = shapely.get_coordinates(plan.graph.faces.geometry, return_index=True)
    highest = np.full(len(plan.ids), np.nan)
    np.fmax.at(highest, plan.graph.roof_of_face[face], planes.heights(face, corners))
    return np.where(plan.face_totals(plan.areas * (planes.known - 0.5)) >= 0, highest, np.nan)


def measure_layers(layers: Layers, crs: CRS, pitch: float | None = None, slopes: Array | None = None) -> Layers:
    """Fills in the aspects, roles and ids that are NULL, and computes all areas, lengths, shapes and heights anew.

    Other columns and layers, and the order of rows, stay.

    Args:
        pitch: degrees, for the faces that have none. Flat ones get 0.
        slopes: (faces, 3) evidence as in `Roof.slopes`, but along the map's axes and in its units.
    """
    plan, (buildings, faces, edges) = Plan(layers, crs), (layers[name] for name in ("buildings", "faces", "edges"))
    evidence = np.full((len(faces.geometry), 3), np.nan)
    if slopes is not None:
        seen = plan.on_ground(slopes[:, :2], plan.graph.roof_of_face)
        evidence = np.column_stack([seen.real, seen.imag, slopes[:, 2]])
    downhill, aspects = infer_downhill(plan, stored_downhill(layers), evidence), numbers(faces, "aspect")
    aspect_source, pitch_source, pitches = (
        source_of(faces, "aspect"),
        source_of(faces, "pitch"),
        numbers(faces, "pitch"),
    )
    aspect_source[~aspect_source.astype(bool) & ~np.isnan(downhill)] = IMAGERY
    for row in np.flatnonzero((pitches < 0) | (pitches > STEEPEST)):
        check_pitch(pitches[row], f" on a face of building {plan.ids[plan.graph.roof_of_face[row]]}")
    if pitch is not None:
        check_pitch(pitch)
        pitch_source[np.isnan(pitches)] = USER
        pitches = np.where(np.isnan(pitches), pitch * (downhill != 0), pitches)
    pitch_source[np.isnan(pitches)] = None
    sloped_areas = (plan.areas / np.cos(np.radians(pitches))).round(2)

    falls, levels = falls_of(downhill, pitches), numbers(faces, "height_m")
    planes = Planes.of(plan, falls, levels)
    heights, roles, lengths = planes.beside(plan), words(edges, "role"), plan.lengths()
    inferred = infer_roles(plan, downhill, np.tan(np.radians(pitches)), abs(heights[:, 0] - heights[:, 1]))
    roles = np.where(roles.astype(bool), roles, inferred)

    # Where no face has a height, an eave height can only have been typed.
    is_measured = plan.face_totals(np.isfinite(levels)) > 0
    eaves = np.where(is_measured, _eave_heights(plan, heights, roles), of_roofs(plan, layers, "eave_height_m"))
    ridges = _ridge_heights(plan, tied(plan, planes, roles, np.where(is_measured, np.nan, eaves)))
    own, counts = plan.roof_of_building, plan.face_totals(np.ones(len(levels)))
    return layers | {
        "buildings": changed(
            buildings,
            area_m2=plan.area(buildings.geometry, own).round(2),
            faces=counts[own].astype("int32"),
            shape=infer_shapes(plan, downhill, roles)[own],
            sloped_area_m2=np.where(counts, plan.face_totals(sloped_areas), np.nan)[own].round(2),
            eave_height_m=eaves[own].round(2),
            ridge_height_m=ridges[own].round(2),
            ground_elevation_m=numbers(buildings, "ground_elevation_m"),
        ),
        "faces": changed(
            faces,
            area_m2=plan.areas.round(2),
            face_id=_face_ids(plan, numbers(faces, "face_id")),
            aspect=np.where(np.isnan(aspects) & (downhill != 0), aspect_of(downhill), aspects),
            aspect_source=aspect_source,
            pitch=pitches,
            pitch_source=pitch_source,
            sloped_area_m2=sloped_areas,
            height_m=levels,
        ),
        "edges": changed(
            edges,
            length_m=lengths.round(2),
            role=roles,
            role_source=words(edges, "role_source"),
            sloped_length_m=_sloped_lengths(plan, lengths, falls + 0 * pitches, roles).round(2),
        ),
    }


def without_roles(layers: Layers) -> Layers:
    """Clears the roles that no user gave, so that they are inferred anew."""
    roles = words(layers["edges"], "role")
    roles[words(layers["edges"], "role_source") != USER] = None
    return layers | {"edges": changed(layers["edges"], role=roles)}


def remeasure(layers: Layers, before: Layers, crs: CRS) -> Layers:
    """Measures new geometry, which takes over what was measured or corrected on the features that it replaces."""
    layers, slopes = inherit(layers, before, crs) if before else (layers, None)
    return measure_layers(layers, crs, slopes=slopes)


def has_corrections(layers: Layers) -> Array:
    """Which buildings have an aspect, a pitch, a role or an eave height that a user gave."""
    buildings, faces, edges = (layers[name] for name in ("buildings", "faces", "edges"))
    ids, of_face, of_edge = (numbers(table, "building_id") for table in (buildings, faces, edges))
    typed = (source_of(faces, "aspect") == USER) | (source_of(faces, "pitch") == USER)
    has_heights = np.isin(ids, of_face[np.isfinite(numbers(faces, "height_m"))])
    return np.asarray(
        np.isin(ids, of_face[typed])
        | np.isin(ids, of_edge[words(edges, "role_source") == USER])
        | (np.isfinite(numbers(buildings, "eave_height_m")) & ~has_heights)
    )
