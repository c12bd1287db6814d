import cv2
import geopandas
import numpy as np
import pytest
from mansard.engine.facades.exif import Capture
from mansard.engine.facades.facing import Walls, ground_in_view
from mansard.engine.facades.photos import Photo
from mansard.engine.facades.rectify import rectified
from mansard.engine.rendered.facades import random_walls
from street import HERE, SIZE, save_footprints

STREET = {"school": (-8, 15, 12, 27), "behind": (-8, 40, 12, 50), "east": (30, -5, 40, 5), "far": (-150, -5, -120, 5)}


def faced(path, heading, position=HERE):
    capture = Capture(position=position, heading=heading)
    table = Walls(path, ground_in_view([capture])).table({1: capture})
    return {name: column[0] for name, column in table.columns.items()} if len(table.geometry) else None


@pytest.mark.parametrize("origin", [HERE, (-70.6, -33.4), (15.6, 78.2)])
def test_a_photo_is_tied_to_the_nearest_wall_ahead(tmp_path, origin):
    path = save_footprints(tmp_path / "a.geojson", STREET, origin)
    wall = {"photo_id": 1, "distance_m": 15, "length_m": 20, "aspect": 180, "name": "school", "footprint_aspect": 7}
    assert faced(path, 0, origin) == wall
    assert faced(path, 90, origin) == wall | {"distance_m": 30, "length_m": 10, "aspect": 270, "name": "east"}
    assert faced(path, 180, origin) is None and faced(path, 270, origin) is None


def test_footprints_in_another_crs_with_corners_along_a_wall(tmp_path):
    footprints = geopandas.read_file(save_footprints(tmp_path / "a.geojson", STREET)).to_crs(3857)
    footprints.set_geometry(footprints.segmentize(3)).to_file(tmp_path / "a.gpkg")
    assert faced(tmp_path / "a.gpkg", 10)["length_m"] == 20


def test_a_fix_inside_a_terrace_skips_its_own_and_its_party_walls(tmp_path):
    path = save_footprints(tmp_path / "a.geojson", {"own": (-5, -5, 5, 2), "next": (5, -5, 15, 2), **STREET})
    assert faced(path, 0)["name"] == "school" and faced(path, 90)["name"] == "east"


@pytest.mark.parametrize("slant", [-50, 0, 35])
def test_the_rectified_view_has_the_walls_own_shapes(slant):
    (wall,) = random_walls(np.random.default_rng(4), 3, [4], SIZE, slant)
    image, quads = np.zeros((900, 1200, 3), np.uint8), wall.quads().reshape(-1, 4, 2)
    cv2.fillPoly(image, np.round((quads - 0.5) * 16).astype(np.int32), (255, 255, 255), shift=4)
    # The wall's two axes are square to each other, which gives the lens away.
    (x1, x2), (y1, y2), (w1, w2) = (wall.photo_from_wall - np.outer([600, 450, 0], wall.photo_from_wall[2]))[:, :2]
    focal = np.sqrt(-(x1 * x2 + y1 * y2) / (w1 * w2)) if slant else None
    lens = focal and np.degrees(2 * np.arctan(600 / focal))
    view = rectified(Photo(image, (2400, 1800), Capture()), 2 * quads, lens)
    _, _, stats, _ = cv2.connectedComponentsWithStats((view[..., 0] > 127).astype(np.uint8))
    _, _, width, height, area = stats[1:].T
    left, top, right, bottom = wall.boxes[0, 0]
    assert len(area) == 12 and (area > 0.9 * width * height).all()
    assert width / height == pytest.approx((right - left) / (bottom - top), rel=0.06)
