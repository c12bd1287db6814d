"""Tells whether a layer's polygons are footprints or roof faces, or asks."""

import re

import numpy as np
import shapely

from ...engine.arrays import Array
from ...engine.errors import InputError
from .repair import SNAP_M

SAMPLE = 2000


def polygon_kind(layer: str, polygons: Array, building_ids: Array | None) -> str:
    """By the layer's name, then by whether polygons share a building's id, and then by their shapes.

    Faces share much of their sides, and those of hipped roofs taper. But two rectangles side by side may be a gabled
    roof or a pair of semi-detached houses.
    """
    words = {word.removesuffix("s") for word in re.findall("[a-z]+", layer.lower())}
    if named := [kind for kind in ("faces", "footprints") if kind[:-1] in words]:
        return named[0]
    sample = polygons[:SAMPLE]
    first, second = shapely.STRtree(polygons).query(sample, "dwithin", SNAP_M)
    first, second = first[first != second], second[first != second]
    contact = shapely.intersection(shapely.boundary(polygons[first]), shapely.buffer(polygons[second], SNAP_M / 2))
    shared = np.median(np.bincount(first, shapely.length(contact), len(sample)) / shapely.length(sample))
    if shared < 0.2:
        return "footprints"
    if building_ids is not None and len(set(building_ids)) > 1:
        return "faces" if (building_ids[first] == building_ids[second]).mean() > 0.5 else "footprints"
    area = shapely.area(sample)
    is_convex = area > 0.95 * shapely.area(shapely.convex_hull(sample))
    if shared > 0.33 and (is_convex & (area < 0.8 * shapely.area(shapely.oriented_envelope(sample)))).mean() > 0.15:
        return "faces"
    if (np.bincount(first, minlength=len(sample)) == 1).mean() > 0.5:
        raise InputError(
            f"The polygons of {layer} come in pairs, which may be semi-detached houses or the two faces of gabled "
            "roofs. Say which: --polygons footprints or --polygons faces, or in QGIS, Polygons are."
        )
    return "footprints"
