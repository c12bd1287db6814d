"""Makes the layers of a roofs GeoPackage agree again, after edits with QGIS's own tools or with ogr2ogr."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely

from ...arrays import Array
from ...errors import InputError
from ...formatting import counted, remarks
from ...frames import polygons_in
from ...io.vector.edits import Edit, apply_edits
from ...io.vector.table import Table
from ...overlap import pairwise_iou
from ..measurement.columns import Layers, numbers, words
from ..measurement.layers import FACE_IDS
from ..storage.reading import StoredRoofs, take
from .changes import Change, change_of
from .consistency import Agreement, agreement, owners_of
from .draft import DRAWN, Building, Draft
from .faces import outline_of, tiled, valid
from .rebuild import rebuild
from .stored import LAYERS, PARTS, connect, field_changes, read_layers

VERDICTS = None, "accepted", "rejected", "edited"


def with_fields(roofs: StoredRoofs, layers: Layers, change: Change) -> Change:
    """Gives a file of an earlier release the fields that the change sets."""
    for layer, edits in change.edits.items() if change else ():
        edits.renamed, edits.added = field_changes(roofs, layer, list(layers[layer].columns))
        change.remarks += [f"Your column {old} of {layer} is now {new}." for old, new in edits.renamed.items()]
    return change


def _check(roofs: StoredRoofs, buildings: Table, is_repeated: Array) -> None:
    if unknown := set(words(buildings, "review")) - set(VERDICTS):
        raise InputError(
            f"{roofs.path.name} has the review {min(unknown)!r}. Make it accepted, rejected, edited or NULL, "
            "and keep your own words in a column of your own."
        )
    shapes, ids = shapely.make_valid(buildings.geometry), numbers(buildings, "building_id")
    rows, is_standing = np.flatnonzero(is_repeated), words(buildings, "review") != "rejected"
    one, other, iou = pairwise_iou(shapes[rows], shapes)
    one = rows[one]
    clashes = (one != other) & (iou > 0.5) & ((ids[one] == ids[other]) | is_standing[one] & is_standing[other])
    if clashes.any():
        first, second = buildings.columns["fid"][[other[clashes][0], one[clashes][0]]]
        raise InputError(
            f"{roofs.path.name} has {counted(len(set(one[clashes])), 'building')} twice, such as fid {first} and "
            f"{second}. Were results for the same ground appended? Delete one of each, or use the separate files."
        )


def _adopt(layers: Layers, owners: dict[str, Array], agrees: Agreement) -> None:
    """A part goes to the building that it lies on if it was drawn there, or if that building lacks its own parts."""
    outlines, faces, of_face = (
        shapely.make_valid(layers["buildings"].geometry),
        layers["faces"].geometry,
        owners["faces"],
    )
    for row in np.flatnonzero(~agrees.outline & (shapely.area(outlines) > 0)):
        own = faces[of_face == row]
        is_moved = np.isclose(shapely.area(own).sum(), outlines[row].area, 1e-3, 0)
        if not is_moved and not shapely.intersects(shapely.point_on_surface(own), outlines[row]).any():
            for layer in PARTS:
                owners[layer][owners[layer] == row] = -1
    tree, is_rejected = shapely.STRtree(outlines), words(layers["buildings"], "review") == "rejected"
    for layer in PARTS:
        strays = np.flatnonzero(owners[layer] < 0)
        stray, host = tree.query(shapely.point_on_surface(layers[layer].geometry[strays]), "intersects")
        fits = ~agrees.outline[host] | _is_drawn(layers, layer)[strays[stray]] & ~is_rejected[host]
        owners[layer][strays[stray[fits]]] = host[fits]


def _is_drawn(layers: Layers, layer: str) -> Array:
    """By a person, since Mansard would have filled this field."""
    return np.isnan(numbers(layers[layer], {"faces": "area_m2", "edges": "length_m"}.get(layer, "building_id")))


def _rebuilt(
    layers: Layers, owners: dict[str, Array], roofs: StoredRoofs, rows: Array, ids: Array, new_id: Callable[[], int]
) -> Change:
    """`ids` are those that the buildings are to have. Faces that were drawn on no building make new ones."""
    new_rows = np.full(len(ids) + 2, -1)
    new_rows[rows] = np.arange(len(rows))
    own = {layer: new_rows[owners[layer]] for layer in LAYERS}
    own["faces"][(owners["faces"] < 0) & _is_drawn(layers, "faces")] = len(rows)
    some = {layer: take(layers[layer], own[layer] >= 0) for layer in LAYERS}
    own = {layer: each[each >= 0] for layer, each in own.items()}
    if not len(shapes := valid([*some["buildings"].geometry, *some["faces"].geometry])):
        return Change()
    draft, agrees = Draft(some, own, roofs.crs, shapes[0]), agreement(some, own, roofs.crs)
    stored_ids = numbers(some["buildings"], "building_id")
    for row in range(len(rows)):
        rebuild(draft, row, sorted({row, *np.flatnonzero(stored_ids == stored_ids[row]).tolist()}), agrees)
    draft.ids = ids[rows].tolist()
    drawn = valid(draft.parts("faces", [len(rows)]))
    draft.buildings += [
        Building(tiled(drawn, each), [], DRAWN, donors=[len(rows)]) for each in polygons_in(outline_of(drawn))
    ]
    return change_of(draft, new_id)


def reconcile(roofs: StoredRoofs) -> Change:
    """The edits after which each building has an id of its own, and parts that agree with it."""
    if not roofs.has_layers(LAYERS):
        raise InputError(f"{roofs.path.name} lacks one of the layers {', '.join(LAYERS)}. Copy them all together.")
    layers = read_layers(roofs)
    buildings, stored_ids = layers["buildings"], numbers(layers["buildings"], "building_id")
    is_repeated = ~np.isnan(stored_ids)
    is_repeated[np.unique(stored_ids, return_index=True)[1]] = False
    _check(roofs, buildings, is_repeated)
    owners = owners_of(layers)
    _adopt(layers, owners, agreement(layers, owners, roofs.crs))
    has_shape = shapely.area(shapely.make_valid(buildings.geometry)) > 0
    is_rebuilt = ~agreement(layers, owners, roofs.crs).whole & has_shape

    new_ids, is_new = count(int(np.nanmax(stored_ids, initial=0)) + 1), is_repeated | np.isnan(stored_ids)
    ids = np.array([next(new_ids) if new else old for old, new in zip(stored_ids, is_new, strict=True)], "int64")
    change, deleted = _rebuilt(layers, owners, roofs, np.flatnonzero(is_rebuilt), ids, lambda: next(new_ids)), set()
    for layer in LAYERS:
        table, owner, edits = layers[layer], owners[layer], change.edits[layer].edits
        had, fids = numbers(table, "building_id"), table.columns["fid"].tolist()
        for row in np.flatnonzero(np.append(~is_rebuilt, False)[owner] & (np.append(ids, 0)[owner] != had)).tolist():
            values = {"building_id": (number := int(ids[owner[row]]))}
            if layer == "faces" and (face_id := table.row(row)["face_id"]):
                values["face_id"] = number * FACE_IDS + face_id % FACE_IDS
            edits.append(Edit(fids[row], values))
        if layer in PARTS:
            orphans = np.flatnonzero((owner < 0) & ~_is_drawn(layers, layer))
            edits += [Edit(fids[row], None) for row in orphans]
            deleted |= set(had[orphans].tolist())
    figures = {
        "Buildings rebuilt after edits made with other tools: {}.": int(is_rebuilt.sum()),
        "Buildings given an id of their own: {}.": int(is_new.sum()),
        "Deleted buildings whose faces, edges and corners went too: {}.": len(deleted),
    }
    change.remarks = remarks(figures) + list(dict.fromkeys(change.remarks))
    return with_fields(roofs, layers, change)


@contextmanager
def reconciled(roofs: StoredRoofs) -> Iterator[StoredRoofs]:
    """The roofs themselves if their layers agree, or else a copy that has been reconciled."""
    if not (change := reconcile(roofs)):
        yield roofs
        return
    with TemporaryDirectory(prefix="mansard-") as folder:
        with closing(connect(roofs)) as source, closing(sqlite3.connect(path := Path(folder, roofs.path.name))) as copy:
            source.backup(copy)
        apply_edits(path, change.edits)
        yield StoredRoofs(path)
