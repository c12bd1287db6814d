"""Scores a model on an index. Predictions come from each image and its resolution alone, as a user's do."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS

from ...engine.arrays import Array
from ...engine.facades.predictor import WindowPredictor, load_window_predictor
from ...engine.frames import move_points, move_shapes, rings
from ...engine.io.outputs import drafting
from ...engine.roofs.detail import Detail
from ...engine.roofs.detection.segmenter import BuildingSegmenter
from ...engine.roofs.graph import Graph
from ...engine.roofs.models import load_roof_models
from ...engine.roofs.pictures import Picture, all_roofs, central_roofs
from ...engine.roofs.reconstruction.predictor import RoofPredictor
from ...engine.roofs.storage.tables import roof_tables
from ...engine.roofs.types import Roof
from ..datasets.facades import labelled_windows
from ..datasets.indexes import BUILDINGS, ROOFS, WINDOWS, Row, read_index
from .building_metrics import building_counts
from .roof_metrics import roof_counts
from .window_metrics import SCORES, window_counts

CHUNK = 64
PICTURE_CRS = CRS('LOCAL_CS["Picture",UNIT["metre",1]]')
Results = Iterator[tuple[dict[str, Any], Array]]
"""For each row, what was found in the index's own format, and how it compares with the labels."""


def measured(roofs: Sequence[Roof], picture: Picture) -> dict[str, Any]:
    """The `faces` with their aspects, clockwise from the picture's top, and the `lines` with their roles."""
    map_from_ground = Affine.scale(1, -1)
    layers = roof_tables(roofs, map_from_ground, PICTURE_CRS)
    faces, lines = ([layers[name].row(at) for at in range(len(layers[name].geometry))] for name in ("faces", "edges"))

    def pixels(shape: shapely.Geometry) -> Any:
        return move_points(~(map_from_ground @ picture.ground_from_image), shapely.get_coordinates(shape)).tolist()

    return {
        "faces": [{"ring": pixels(face["geometry"].exterior)[:-1], "aspect": face["aspect"]} for face in faces],
        "lines": [{"line": pixels(line["geometry"]), "role": line["role"]} for line in lines],
    }


def roof_results(rows: Sequence[Row], predictor: RoofPredictor, detail: Detail) -> Results:
    for start in range(0, len(rows), CHUNK):
        chunk = rows[start : start + CHUNK]
        pictures = [Picture(row.image(), row.metres_per_pixel) for row in chunk]
        for row, picture, roofs in zip(chunk, pictures, central_roofs(pictures, predictor, detail), strict=True):
            graph = Graph.of_polygons([face for roof in roofs for face in roof.faces]).moved(~picture.ground_from_image)
            found = {"corners": graph.corners.tolist(), "edges": graph.edges.tolist()} | measured(roofs, picture)
            yield found, roof_counts(row.graph(), graph, max(picture.image.shape[:2]))


def building_results(
    rows: Sequence[Row], segmenter: BuildingSegmenter, predictor: RoofPredictor, detail: Detail
) -> Results:
    for row in rows:
        picture = Picture(row.image(), row.metres_per_pixel)
        outlines = np.array([roof.outline for roof in all_roofs(picture, segmenter, predictor, detail)], object)
        true = shapely.intersection(move_shapes(picture.ground_from_image, row.buildings()), picture.extent)
        found = [
            [ring.tolist() for ring in rings(shape)] for shape in move_shapes(~picture.ground_from_image, outlines)
        ]
        yield {"buildings": found}, building_counts(true, outlines)


def window_results(rows: Sequence[Row], predictor: WindowPredictor) -> Results:
    for row in rows:
        quads, mask = predictor.detect(row.image()).quads, row.mask()
        yield {"quads": quads.tolist()}, window_counts(labelled_windows(row, mask), mask, quads)


def percent(part: float, whole: float) -> float:
    return round(100 * float(part / whole), 1) if whole else 100.0


def f1(hits: float, found: float, true: float) -> float:
    return percent(2 * hits, found + true)


def scores(kind: str, counts: Sequence[Array]) -> dict[str, float]:
    total = np.sum(counts, axis=0)
    if kind == "windows":
        return {name: f1(*row) for name, row in zip(SCORES, total, strict=True)}
    if kind == "roofs":
        return {f"{name}_f1": f1(*row) for name, row in zip(("corner", "edge", "region"), total, strict=True)}
    return {"f1": f1(*total[:3]), "area_iou": percent(*total[3:])}


def evaluate(
    kind: str,
    index: Path,
    *,
    detail: Detail = Detail.MAIN,
    model: Path | None = None,
    device: str = "auto",
    save: Path | None = None,
    overwrite: bool = False,
    report: Callable[[float], None] = lambda share: None,
) -> dict[str, float]:
    """Scores in percent, for `kind` roofs, buildings or windows. `save` takes the predictions as an index."""
    rows = read_index(index, {"roofs": ROOFS, "buildings": BUILDINGS, "windows": WINDOWS}[kind])
    if kind == "windows":
        results = window_results(rows, load_window_predictor(model, device))
    elif kind == "roofs":
        results = roof_results(rows, load_roof_models(model, device).predictor, detail)
    else:
        models = load_roof_models(model, device)
        results = building_results(rows, models.segmenter, models.predictor, detail)
    with drafting(save, overwrite, [index]) if save else nullcontext() as draft:
        lines, counts = [], []
        for row, (found, count) in zip(rows, results, strict=True):
            lines.append(json.dumps({"image": row.fields["image"], **found}) + "\n")
            counts.append(count)
            report(len(lines) / len(rows))
        if draft:
            draft.write_text("".join(lines), encoding="utf-8")
    return scores(kind, counts)
