"""How the bundled models bear coarse imagery, and what their confidence is worth: python benchmarks/robustness.py"""

import os
from pathlib import Path

import cv2
import numpy as np
import shapely
from affine import Affine
from mansard.engine.arrays import Array
from mansard.engine.frames import move_shapes
from mansard.engine.io.raster.mosaic import open_mosaic
from mansard.engine.io.vector.reading import read_polygons
from mansard.engine.overlap import best_iou
from mansard.engine.roofs.detail import Detail
from mansard.engine.roofs.graph import Graph
from mansard.engine.roofs.models import load_roof_models
from mansard.engine.roofs.pictures import Picture, all_roofs, central_roofs
from mansard.engine.roofs.types import ImageSource
from mansard.training.datasets.indexes import BUILDINGS, ROOFS, read_index
from mansard.training.validation.evaluation import scores
from mansard.training.validation.roof_metrics import roof_counts

DATA = Path(__file__).parent.parent / os.environ.get("MANSARD_DATA", "../shared/data")
SETS = {"sga21": Detail.MAIN, "roofvec": Detail.MAIN, "enschede": Detail.FINE, "sofia": Detail.FINE}
SCENES = {"enschede": Detail.FINE, "sofia": Detail.FINE, "banepa_middle": Detail.MAIN, "banepa_west": Detail.MAIN}


def degraded(name: str, detail: Detail) -> dict[str, float]:
    """At 0.3 m where the resolution is known, and otherwise at a third of the size."""
    rows, pictures, counts = read_index(DATA / "roofs" / name / "val.jsonl", ROOFS), [], []
    for row in rows:
        share = row.metres_per_pixel / 0.3 if "metres_per_pixel" in row.fields else 1 / 3
        small = cv2.resize(row.image(), None, fx=share, fy=share, interpolation=cv2.INTER_AREA)
        pictures.append(Picture(small, row.metres_per_pixel / share))
    for row, roofs in zip(rows, central_roofs(pictures, load_roof_models().predictor, detail), strict=True):
        graph = Graph.of_polygons([face for roof in roofs for face in roof.faces])
        side = max(row.fields["width"], row.fields["height"])
        counts.append(roof_counts(row.graph(), graph.moved(Affine.scale(1 / row.metres_per_pixel)), side))
    return scores("roofs", counts)


def judged(ground: ImageSource, true: Array, detail: Detail) -> Array:
    """Each found building's confidence, and whether it lacks a label with which its IoU is over a half."""
    models = load_roof_models()
    roofs = all_roofs(ground, models.segmenter, models.predictor, detail)
    found, true = np.array([roof.outline for roof in roofs], object), shapely.intersection(true, ground.extent)
    return np.column_stack([[roof.confidence for roof in roofs], best_iou(found, true) <= 0.5])


def in_scene(name: str, detail: Detail) -> Array:
    scene = DATA / "roof_scenes" / name
    with open_mosaic([f"{scene}.tif"]) as mosaic:
        true = read_polygons(f"{scene}.gpkg:footprints", mosaic.crs).shapes
        return judged(mosaic, move_shapes(mosaic.ground_from_map, true), detail)


def in_tiles(name: str) -> Array:
    parts = []
    for row in read_index(DATA / "buildings" / name / "val.jsonl", BUILDINGS):
        picture = Picture(row.image(), row.metres_per_pixel)
        parts.append(judged(picture, move_shapes(picture.ground_from_image, row.buildings()), Detail.MAIN))
    return np.concatenate(parts)


def show(name: str, buildings: Array) -> Array:
    confidence, wrong = buildings[np.argsort(buildings[:, 0])].T
    doubted = wrong[: len(wrong) // 5]
    print(
        f"{name}: {wrong.sum():.0f} of {len(wrong)} wrong, {doubted.sum():.0f} of them in the least confident fifth, "
        f"{doubted.mean() / wrong.mean():.2f} times its share; mean confidence {confidence.mean():.2f}",
        flush=True,
    )
    return buildings


if __name__ == "__main__":
    for name, detail in SETS.items():
        print(f"{name}, degraded: {degraded(name, detail)}", flush=True)
    places = [show(name, in_scene(name, detail)) for name, detail in SCENES.items()]
    show("all", np.concatenate(places + [show(name, in_tiles(name)) for name in ("world", "florida", "drone")]))
