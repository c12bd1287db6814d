"""Decides which stored buildings stay, and fits the roofs of a new run in among them."""

from dataclasses import dataclass
from itertools import chain, compress

import numpy as np
import shapely

from ...arrays import Array
from ...frames import move_shapes
from ...io.raster.mosaic import Mosaic
from ...io.vector.table import Table
from ...overlap import covered_share
from ..editing.stored import LAYERS
from ..measurement.columns import Layers, words
from ..measurement.layers import has_corrections
from ..reconstruction.overlaps import Neighbourhood
from ..storage.tables import RoofTables
from ..types import Roof
from .lineage import Lineage, lineages

MOST_TAKEN = 0.3
"""A new roof that lies further than this on buildings that stay is one of them, and is left out."""
RIM_M = 0.5


def has_user_work(layers: Layers) -> Array:
    """Which buildings have a verdict, were drawn, or have a corrected aspect, pitch, role or height."""
    buildings = layers["buildings"]
    is_predicted = (words(buildings, "source") == "graph") | (words(buildings, "source") == "fallback")
    return np.asarray(words(buildings, "review").astype(bool) | ~is_predicted | has_corrections(layers))


@dataclass(frozen=True)
class Conflation:
    roofs: list[Roof]
    layers: Layers
    """Those roofs as features on the map."""
    lineages: dict[str, Lineage]
    held_for_values: int
    """Unreviewed buildings that stay because a user's value on them has no place on a new roof."""


def _fitted(roofs: list[Roof], staying: Array, extent: shapely.Geometry) -> list[Roof]:
    is_free = covered_share(np.array([roof.outline for roof in roofs], object), staying) <= MOST_TAKEN
    return list(chain(*Neighbourhood(extent, list(staying)).admit(list(compress(roofs, is_free)))))


def _on_ground(layers: Layers, mosaic: Mosaic) -> Layers:
    shapes = {layer: move_shapes(mosaic.ground_from_map, layers[layer].geometry) for layer in LAYERS}
    return {layer: Table(shapely.make_valid(each), layers[layer].columns) for layer, each in shapes.items()}


def conflate(stored: Layers, roofs: list[Roof], coverage: shapely.Geometry, tables: RoofTables) -> Conflation:
    """`stored` is on the map. The run's `roofs` and `coverage` are in the ground frame.

    An unreviewed building goes if the run saw it. It stays after all if a value would be lost with it, or if the new
    roof in its place was left out. It then takes room from the new roofs in turn, so this repeats until stable.
    """
    old, extent = _on_ground(stored, tables.mosaic), tables.mosaic.extent
    outlines, held = old["buildings"].geometry, set[int]()
    read, imagery = shapely.buffer([coverage, extent], RIM_M)
    shapely.prepare([read, imagery])
    is_read = shapely.covers(imagery, outlines) & shapely.intersects(read, shapely.centroid(outlines))
    going = is_read & ~has_user_work(stored)
    is_seen_again = covered_share(outlines, np.array([roof.outline for roof in roofs], object)) > MOST_TAKEN
    needs_heir = is_seen_again | ~shapely.covers(read, outlines)
    while True:
        fitted = _fitted(roofs, outlines[~going & shapely.intersects(imagery, outlines)], extent)
        links = lineages(old, _on_ground(layers := tables(fitted, None), tables.mosaic), going)
        blocked = {row for each in links.values() for row in each.blocked.tolist()}
        unmatched = set(np.flatnonzero(going & needs_heir).tolist()) - {row for row, _ in links["buildings"].pairs}
        if not blocked | unmatched:
            return Conflation(fitted, layers, links, len(held))
        held |= blocked
        going[sorted(blocked | unmatched)] = False
