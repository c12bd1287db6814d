"""Roofs with known measures, as the pipeline hands them to measurement."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pyproj
import shapely
from affine import Affine
from mansard.engine.frames import move_shapes
from mansard.engine.io.elevation.source import open_elevation
from mansard.engine.roofs.graph import Graph
from mansard.engine.roofs.storage.tables import RoofTables
from mansard.engine.roofs.types import Roof
from mansard.engine.synthetic import scene
from mansard.engine.synthetic.houses import KINDS, House, random_house

CRS = pyproj.CRS(scene.CRS)
MAP_FROM_GROUND = Affine.translation(scene.WEST, scene.NORTH) @ Affine.scale(1, -1)


def on_map(house):
    return replace(house, faces=move_shapes(MAP_FROM_GROUND, house.faces), slopes=house.slopes * (1, -1))


def house(kind):
    """16 m from west to east and 8 m wide, with its north-west corner at the ground frame's origin."""
    plan = KINDS[kind](16, 8)
    faces, slopes = [shapely.Polygon(corners) for corners, _ in plan], [slope for _, slope in plan]
    return on_map(House(kind, np.array(faces), np.array(slopes, float), 4))


def street(count):
    rng = np.random.default_rng(1)
    return [on_map(random_house(28.0 * np.array(divmod(number, 4)), rng)) for number in range(count)]


def at(x, y):
    """A point of the ground frame, on the map."""
    return shapely.Point(MAP_FROM_GROUND @ (x, y))


def roof(faces, slopes=np.nan):
    faces = shapely.set_precision(move_shapes(~MAP_FROM_GROUND, np.array(faces)), 0.001)
    graph, outline = Graph.of_polygons(faces), shapely.union_all(faces)
    on_outline, evidence = shapely.covers(outline.boundary, graph.lines()), np.full((len(faces), 3), slopes)
    return Roof(outline, faces, graph, on_outline, np.full(len(graph.edges), 0.8), 0.9, "graph", None, evidence)


def measured(roofs, elevation=(), crs=CRS, map_from_ground=MAP_FROM_GROUND, **options):
    place = move_shapes(map_from_ground, shapely.box(-50, -50, 200, 200))
    with open_elevation(elevation, crs, place) as heights:
        mosaic = SimpleNamespace(map_from_ground=map_from_ground, crs=crs)
        return RoofTables(mosaic, {}, heights, **options)(roofs, None)


def value_at(layers, layer, name, place):
    """Of the nearest feature. None is NULL."""
    return layers[layer].row(int(shapely.distance(layers[layer].geometry, place).argmin()))[name]


def lengths_by_role(layers, field="length_m"):
    roles, lengths = (layers["edges"].columns[name] for name in ("role", field))
    return {role: lengths[roles == role].sum() for role in set(roles)}
