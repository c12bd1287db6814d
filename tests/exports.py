"""Made-up roof files, and the checks of a 3D model."""

import json
from collections import Counter
from itertools import pairwise

import geopandas
import numpy as np
import shapely
from mansard.engine.roofs.graph import Graph


def save_roofs(path, roofs, crs=32631, face_columns=None, **columns):
    """Each roof is a list of faces in EPSG:32631. The file has the layers and fields of 0.3.0, and those given."""
    ids, outlines = np.arange(len(roofs)) + 1, [shapely.union_all(faces) for faces in roofs]
    graphs = [Graph.of_polygons(faces) for faces in roofs]
    parts = {
        "faces": roofs,
        "edges": [graph.lines() for graph in graphs],
        "corners": [shapely.points(graph.corners) for graph in graphs],
    }
    layers = {"buildings": (outlines, {"building_id": ids, "confidence": ids / 10, "source": "graph"} | columns)}
    for name, each in parts.items():
        layers[name] = np.concatenate(each), {"building_id": ids.repeat(list(map(len, each)))}
    layers["faces"][1].update(face_columns or {}, area_m2=shapely.area(layers["faces"][0]))
    layers["edges"][1].update(length_m=shapely.length(layers["edges"][0]))
    for name, (shapes, fields) in layers.items():
        geopandas.GeoDataFrame(fields, geometry=list(shapes), crs=32631).to_crs(crs).to_file(path, layer=name)
    return path


def volume(surfaces, planar_within):
    """Of a solid whose surfaces are lists of rings of (x, y, z), after checking that it is closed and well made."""
    sides = Counter(side for rings in surfaces for ring in rings for side in pairwise([*ring, ring[0]]))
    assert all(count == 1 and sides[b, a] == 1 and a != b for (a, b), count in sides.items()), "not a closed manifold"
    total, origin = 0, np.array(surfaces[0][0][0])
    for rings in surfaces:
        rings = [np.array(ring) - origin for ring in rings]
        normal = sum(np.cross(ring, np.roll(ring, -1, 0)).sum(0) for ring in rings) / 2
        points = np.concatenate(rings)
        points = points - points.mean(0)
        axes = np.linalg.svd(points)[2]
        assert abs(points @ axes[2]).max() <= planar_within, "a surface is not planar"
        outer, *holes = (ring @ axes[:2].T for ring in rings)
        assert shapely.make_valid(shapely.Polygon(outer, holes)).area <= np.linalg.norm(normal) * 1.001, "a twist"
        total += normal @ rings[0].mean(0) / 3
    return total


def read_solids(path):
    """For each city object that has one: its attributes, and its solid's surfaces with their semantics."""
    city, solids = json.loads(path.read_text("utf-8")), {}
    vertices = list(
        map(tuple, np.multiply(city["vertices"], city["transform"]["scale"]) + city["transform"]["translate"])
    )
    for name, it in city["CityObjects"].items():
        for solid in it.get("geometry", []):
            (shell,), (values,) = solid["boundaries"], solid["semantics"]["values"]
            surfaces = [[[vertices[at] for at in ring] for ring in surface] for surface in shell]
            solids[name] = it.get("attributes"), surfaces, [solid["semantics"]["surfaces"][at] for at in values]
    return solids
