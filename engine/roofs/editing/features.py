"""The edits that put new features in the place of stored ones, which pass on their ids and their users' values."""

import re
from typing import Any

from ...arrays import Array
from ...io.vector.edits import Edit, LayerEdits, plain_values
from ...io.vector.table import Table
from ..matching import Pair, inheritance
from ..storage.reading import own_fields


def _differing(stored: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name != "geometry" and value != stored[name]}


def value_edits(layer: str, stored: Table, new: Table) -> list[Edit]:
    """What gives stored features the values of the same rows in `new`."""
    edits: dict[int, dict[str, object]] = {}
    for name in own_fields(layer):
        pairs = zip(*map(plain_values, (stored.columns["fid"], stored.columns[name], new.columns[name])), strict=True)
        for fid, old, value in pairs:
            if value != old:
                edits.setdefault(fid, {})[name] = value
    return [Edit(fid, values) for fid, values in edits.items()]


def user_values(table: Table, layer: str, rows: Array) -> dict[int, dict[str, Any]]:
    ours = {"fid", "geometry", *own_fields(layer)}
    stored = ((row, table.row(row)) for row in rows.tolist())
    return {row: {k: v for k, v in each.items() if k not in ours and v not in (None, "")} for row, each in stored}


def feature_edits(
    stored: Table, layer: str, new: Table, pairs: list[Pair], rows: Array, remarks: list[str]
) -> LayerEdits:
    """Replaces the stored `rows` by the new features that `pairs` match them with.

    Texts that compete for one field are joined. Any other value that nothing takes is added to `remarks`.
    """
    values = user_values(stored, layer, rows)
    heirs, fids = inheritance(pairs, values), stored.columns["fid"].tolist()
    edits, lost = [], {(old, name) for old in heirs.blocked for name in values[old]}
    for row, shape in enumerate(new.geometry):
        own, predecessor, inherited = new.row(row), heirs.predecessors.get(row), {}
        del own["geometry"]
        for name, source in heirs.sources.get(row, {}).items():
            rivals = {old: values[old][name] for old, heir in pairs if heir == row and name in values[old]}
            if len(texts := dict.fromkeys(rivals.values())) > 1 and _are_free_texts(texts):
                own[name] = "; ".join(texts)
            elif source != predecessor:
                inherited[name] = fids[source]
            lost -= {(old, name) for old, value in rivals.items() if name in own or value == rivals[source]}
        if predecessor is None:
            edits.append(Edit(None, own, shape, inherited))
            continue
        before = stored.row(predecessor)
        is_same = before["geometry"] and before["geometry"].normalize().equals_exact(shape.normalize(), 0)
        if (changed := _differing(before, own)) or inherited or not is_same:
            edits.append(Edit(fids[predecessor], changed, None if is_same else shape, inherited))
    if lost:
        old, name = min(lost)
        more = f" and {len(lost) - 1} more" * (len(lost) > 1)
        remarks.append(f"Your {name} {str(values[old][name])[:40]!r}{more} went with the old {layer}.")
    return LayerEdits(edits + [Edit(fids[row], None) for row in sorted(set(values) - set(heirs.predecessors.values()))])


def _are_free_texts(values: Any) -> bool:
    """Times with a zone are read as text too."""
    return all(isinstance(text, str) and not re.match(r"\d{4}-\d\d-\d\dT", text) for text in values)
