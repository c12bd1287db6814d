"""How the bundled models bear coarse imagery, and what their confidence is worth: python benchmarks/robustness.py"""

import os
from pathlib import Path

import cv2
import numpy as np
import shapely
from affine import Affine
from mansard.engine.frames import move_shapes
from mansard.engine.imagery.mosaic import open_mosaic
from mansard.engine.layers.vectors import read_polygons
from mansard.engine.roofs.detail import Detail
from mansard.engine.roofs.graph import Graph
from mansard.engine.roofs.pictures import Picture, central_roofs
from mansard.engine.roofs.scene import read_scene
from mansard.engine.roofs.tools import load_tools
from mansard.training.evaluation import scores
from mansard.training.indexes import ROOFS, read_index
from mansard.training.roofs.metrics import roof_counts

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
    for row, roofs in zip(rows, central_roofs(pictures, load_tools().reader, detail), strict=True):
        graph = Graph.of_polygons([face for roof in roofs for face in roof.faces])
        side = max(row.fields["width"], row.fields["height"])
        counts.append(roof_counts(row.graph(), graph.moved(Affine.scale(1 / row.metres_per_pixel)), side))
    return scores("roofs", counts)


def doubted(name: str, detail: Detail) -> str:
    """A building is wrong unless it has an IoU over a half with a label."""
    tools, scene = load_tools(), DATA / "roof_scenes" / name
    with open_mosaic([f"{scene}.tif"]) as mosaic:
        true = move_shapes(mosaic.ground_from_map, read_polygons(f"{scene}.gpkg:footprints", mosaic.crs).shapes)
        steps = read_scene(mosaic, tools.finder.blocks(mosaic, mosaic.extent), tools.reader, detail, mosaic.extent)
        roofs = sorted((roof for step in steps for roof in step.roofs), key=lambda roof: roof.confidence)
    found = np.array([roof.outline for roof in roofs], object)
    mine, theirs = shapely.STRtree(true).query(found, "intersects")
    pairs = found[mine], true[theirs]
    right = shapely.area(shapely.intersection(*pairs)) > shapely.area(shapely.union(*pairs)) / 2
    wrong = ~np.isin(np.arange(len(found)), mine[right])
    return f"{wrong.sum()} of {len(wrong)} wrong, {wrong[: len(wrong) // 5].sum()} of them in the least confident fifth"


if __name__ == "__main__":
    for name, detail in SETS.items():
        print(f"{name}, degraded: {degraded(name, detail)}", flush=True)
    for name, detail in SCENES.items():
        print(f"{name}: {doubted(name, detail)}", flush=True)
