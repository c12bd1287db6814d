"""CityJSON 2.0: https://www.cityjson.org/specs/2.0.1/"""

import json
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Array
from ...io.vector.table import Table
from .city_model import CityModel, Model
from .projection import crs_in_words
from .solids import Vertex

SURFACE_TYPES = {"roof": "RoofSurface", "wall": "WallSurface", "ground": "GroundSurface"}
NOT_OF_A_SURFACE = {"geometry", "building_id", "type", "parent", "children"}
"""The last three mean something else on a semantic surface."""


def _building(model: Model, faces: Table, first: int) -> tuple[dict[str, Any], Array]:
    """And its vertices on the map, which are numbered from `first`. The triangles of a face share its attributes."""
    meanings, vertices = list(dict.fromkeys((each.kind, each.face) for each in model.surfaces)), dict[Vertex, int]()
    rows = [{} if face is None else faces.row(face) for _, face in meanings]
    shell = [
        [[first + vertices.setdefault(vertex, len(vertices)) for vertex in ring] for ring in surface.rings]
        for surface in model.surfaces
    ]
    semantics = {
        "surfaces": [
            {"type": SURFACE_TYPES[kind]} | {name: value for name, value in row.items() if name not in NOT_OF_A_SURFACE}
            for (kind, _), row in zip(meanings, rows, strict=True)
        ],
        "values": [[meanings.index((each.kind, each.face)) for each in model.surfaces]],
    }
    solid = {"type": "Solid", "lod": "1" if model.is_block else "2", "boundaries": [shell], "semantics": semantics}
    attributes = {"height_source": model.height_source} | model.building
    return {"type": "Building", "attributes": attributes, "geometry": [solid]}, np.add(list(vertices), model.origin)


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=str)


def write_cityjson(city: CityModel, models: Iterable[Model], draft: Path, made_by: str) -> None:
    """`models` are the city's. Only their vertices are held in memory."""
    blocks, count = [np.empty((0, 3), int)], 0
    with draft.open("w", encoding="utf-8") as file:
        file.write('{"type":"CityJSON","version":"2.0","CityObjects":{')
        for model in models:
            building, vertices = _building(model, city.roofs.layers["faces"], count)
            file.write(f'{"," * bool(count)}\n"building-{model.building["building_id"]}":{_json(building)}')
            blocks.append(vertices)
            count += len(vertices)
        vertices = np.concatenate(blocks)
        low, high = (vertices.min(0), vertices.max(0)) if count else np.zeros((2, 3), int)
        metadata = {"title": f"Roofs in {crs_in_words(city.roofs.crs)}. {made_by}", "referenceDate": date.today()}
        metadata["geographicalExtent"] = (np.r_[low, high] / 1000).tolist()
        if code := city.roofs.crs.to_epsg():
            metadata["referenceSystem"] = f"https://www.opengis.net/def/crs/EPSG/0/{code}"
        rest = {"metadata": metadata, "transform": {"scale": [0.001] * 3, "translate": (low / 1000).tolist()}}
        file.write(f'\n}},{_json(rest)[1:-1]},"vertices":[')
        for at, block in enumerate(blocks[1:]):
            file.write(f"{',' * bool(at)}\n{_json((block - low).tolist())[1:-1]}")
        file.write("\n]}\n")
