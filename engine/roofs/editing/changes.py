"""Turns a draft into measured features, and those into edits of the stored ones."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely

from ...arrays import Array
from ...errors import InputError
from ...io.vector.edits import LayerEdits
from ...io.vector.table import Table
from ..graph import Graph
from ..matching import Pair, inheritance, matches
from ..measurement.columns import USER, Layers, numbers, source_of, words
from ..measurement.layers import remeasure
from ..storage.reading import own_fields, take
from .draft import Building, Draft
from .faces import SNAP_M, welded
from .features import feature_edits
from .stored import LAYERS, PARTS

MEASURED = "buildings", "faces", "edges"
Shapes = dict[str, tuple[Array, Array]]
"""For each layer, the shapes and the index of the building of each."""


@dataclass
class Change:
    edits: dict[str, LayerEdits] = field(default_factory=lambda: {layer: LayerEdits([]) for layer in LAYERS})
    remarks: list[str] = field(default_factory=list)
    """What the user should be told."""

    def __bool__(self) -> bool:
        return any(layer.edits for layer in self.edits.values())


def _shapes(buildings: list[Building]) -> Shapes:
    graphs = [Graph.of_polygons(each.faces) for each in buildings]
    groups: dict[str, list[Any]] = {
        "buildings": [[shapely.union_all(each.faces)] for each in buildings],
        "faces": [each.faces for each in buildings],
        "edges": [graph.lines() for graph in graphs],
        "corners": [shapely.points(graph.corners) for graph in graphs],
    }
    return {
        layer: (
            np.array([shape for group in own for shape in group], object),
            np.repeat(np.arange(len(own)), [len(group) for group in own]).astype(int),
        )
        for layer, own in groups.items()
    }


def _before(draft: Draft, rows: list[int]) -> Layers:
    """What the new roofs take their measures from. A roof that was moved as a whole may have been turned too."""
    before = {}
    for layer in MEASURED:
        owners, stored, fields = draft.owners[layer], draft.layers[layer], own_fields(layer)
        is_moved, is_own = np.isin(owners, draft.moved), np.isin(owners, rows)
        table = Table(stored.geometry.copy(), {name: words(stored, name) for name in fields} | {"building_id": owners})
        table.geometry[is_moved] = draft.on_map(draft.ground[layer][is_moved])
        if layer == "faces":
            for name in "aspect", "aspect_source":
                table.columns[name][is_moved & (source_of(stored, "aspect") != USER)] = None
        table = take(table, is_own)
        if read := draft.evidence.get(layer):
            columns = {name: words(read, name) for name in fields} | {"building_id": np.full(len(read.geometry), -2)}
            joined = {name: np.concatenate([table.columns[name], columns[name]]) for name in fields}
            table = Table(np.concatenate([table.geometry, read.geometry]), joined)
        before[layer] = table
    return before if len(before["faces"].geometry) else {}


def _edge_confidence(lines: Array, before: Layers) -> Array:
    """An edge that a person made or moved is certain."""
    edges = before.get("edges", Table(lines[:0]))
    known = dict(zip(shapely.to_wkb(shapely.normalize(edges.geometry)), numbers(edges, "confidence"), strict=True))
    return np.array([known.get(key, 1.0) for key in shapely.to_wkb(shapely.normalize(lines))], float)


def _part_pairs(draft: Draft, layer: str, rows: Array, new: Array, lineage: list[set[int]]) -> list[Pair]:
    owners = draft.owners[layer][rows]
    old = shapely.make_valid(draft.ground[layer][rows])
    return [(int(rows[a]), b) for a, b in matches(old, new, lambda a, b: owners[a] in lineage[b])]


def _building_values(
    draft: Draft, buildings: list[Building], pairs: list[Pair], new_id: Callable[[], int]
) -> dict[str, Array]:
    heirs, stored = inheritance(pairs, {row: {} for row, _ in pairs}).predecessors, draft.layers["buildings"]
    values = [(stored.row(each.parents[0]) if each.parents else {}) | each.values for each in buildings]
    ids = [draft.ids[heirs[index]] if index in heirs else new_id() for index in range(len(buildings))]
    return {"building_id": np.array(ids, "int64")} | {
        name: np.array([each.get(name) for each in values], object) for name in ("confidence", "source", "review")
    }


def _measured(draft: Draft, shapes: Shapes, values: dict[str, Array], before: Layers) -> Layers:
    layers = {
        layer: Table(shapely.orient_polygons(draft.on_map(own)), {"building_id": values["building_id"][index]})
        for layer, (own, index) in shapes.items()
    }
    outlines = layers["buildings"].geometry
    is_sound = shapely.is_valid([*outlines, *layers["faces"].geometry]).all()
    if not is_sound or (shapely.get_type_id(outlines) != shapely.GeometryType.POLYGON).any():
        raise InputError("That would make a roof's edges touch or cross. Try it a little differently.")
    lines, index = shapes["edges"]
    is_outer = shapely.dwithin(shapely.boundary(shapes["buildings"][0])[index], shapely.centroid(lines), SNAP_M / 100)
    layers["buildings"].columns |= values
    layers["edges"].columns["kind"] = np.where(is_outer, "outline", "inner").astype(object)
    layers["edges"].columns["confidence"] = _edge_confidence(layers["edges"].geometry, before)
    return remeasure(layers, before, draft.crs) if len(lines) else layers


def change_of(draft: Draft, new_id: Callable[[], int]) -> Change:
    """`new_id` gives a `building_id` that the file does not have."""
    buildings = sorted((each for each in draft.buildings if each.is_changed), key=lambda each: -each.outline.area)
    for building in buildings:
        building.faces = welded(building.faces, draft.stored_points)
    unchanged = [each.parents[0] for each in draft.buildings if not each.is_changed]
    rows = np.setdiff1d(np.flatnonzero(draft.is_loaded), unchanged).astype(int)
    donors = sorted({*rows.tolist(), *(row for each in buildings for row in each.donors)})
    pairs, shapes = [(row, index) for index, each in enumerate(buildings) for row in each.parents], _shapes(buildings)
    layers = _measured(draft, shapes, _building_values(draft, buildings, pairs, new_id), _before(draft, donors))
    lineages = {"buildings": (pairs, rows)}
    for layer in PARTS:
        (new, index), own = shapes[layer], np.flatnonzero(np.isin(draft.owners[layer], donors))
        lineage = [{*buildings[each].parents, *buildings[each].donors} for each in index]
        lineages[layer] = _part_pairs(draft, layer, own, new, lineage), own
    losses: list[str] = []
    edits = {name: feature_edits(draft.layers[name], name, layers[name], *lineages[name], losses) for name in LAYERS}
    return Change(edits, draft.remarks + losses + ["Undo brings all back."] * bool(losses))
