import cv2
import geopandas
import numpy as np
import pytest
import shapely
from mansard.engine.facades.geometry.rectify import rectified
from mansard.engine.facades.geometry.wall_matching import Walls
from mansard.engine.facades.survey.buildings import footprints_near
from mansard.engine.frames import paint
from mansard.engine.io.photos.capture import Capture
from mansard.engine.io.photos.reading import Photo
from mansard.engine.synthetic.facades import random_walls
from street import HERE, SIZE, save_footprints

STREET = {"school": (-8, 15, 12, 27), "behind": (-8, 40, 12, 50), "east": (30, -5, 40, 5), "far": (-150, -5, -120, 5)}


def faced(path, heading, position=HERE, others=()):
    footprints = footprints_near(path, [position, *others])
    (hit,) = Walls(footprints.geometry).hits(position, np.array([heading]), None)
    return hit and (footprints.columns["name"][hit.wall.footprint], hit.distance_m, hit.wall.length_m, hit.wall.aspect)


@pytest.mark.parametrize("origin", [HERE, (-70.6, -33.4), (15.6, 78.2)])
def test_a_photo_is_tied_to_the_nearest_wall_ahead(tmp_path, origin):
    path = save_footprints(tmp_path / "a.geojson", STREET, origin)
    assert faced(path, 0, origin) == ("school", 15, 20, 180) and faced(path, 90, origin) == ("east", 30, 10, 270)
    assert faced(path, 180, origin) is None and faced(path, 270, origin) is None


def test_a_ray_along_the_street_meets_no_wall(tmp_path):
    path = save_footprints(tmp_path / "a.geojson", {"terrace": (-5, 5, 95, 15)})
    assert faced(path, 80)[0] == "terrace" and faced(path, 86) is None


def test_footprints_in_another_crs_with_corners_along_a_wall(tmp_path):
    footprints = geopandas.read_file(save_footprints(tmp_path / "a.geojson", STREET)).to_crs(3857)
    footprints.set_geometry(footprints.segmentize(3)).to_file(tmp_path / "a.gpkg")
    assert faced(tmp_path / "a.gpkg", 10)[2] == 20


def test_a_photo_from_another_continent_costs_the_others_nothing(tmp_path):
    geopandas.read_file(save_footprints(tmp_path / "a.geojson", STREET)).to_crs(32633).to_file(tmp_path / "a.gpkg")
    for far in (-94.3, 39.1), (105, 0.5):
        assert faced(tmp_path / "a.gpkg", 0, others=[far])[0] == "school"
    assert faced(tmp_path / "a.gpkg", 0, (-94.3, 39.1)) is None


def test_a_fix_inside_a_terrace_skips_its_own_and_its_party_walls(tmp_path):
    path = save_footprints(tmp_path / "a.geojson", {"own": (-5, -5, 5, 2), "next": (5, -5, 15, 2), **STREET})
    assert faced(path, 0)[0] == "school" and faced(path, 90)[0] == "east"


@pytest.mark.parametrize("slant", [-50, 0, 35])
def test_the_rectified_view_has_the_walls_own_shapes(slant):
    (wall,) = random_walls(np.random.default_rng(4), 3, [4], SIZE, slant)
    quads = wall.quads().reshape(-1, 4, 2)
    image = (
        (255 * paint(shapely.multipolygons(2 * quads), (2400, 1800), shrink=2)).astype(np.uint8)[..., None].repeat(3, 2)
    )
    # The wall's two axes are square to each other, which gives the lens away.
    (x1, x2), (y1, y2), (w1, w2) = (wall.photo_from_wall - np.outer([600, 450, 0], wall.photo_from_wall[2]))[:, :2]
    focal = np.sqrt(-(x1 * x2 + y1 * y2) / (w1 * w2)) if slant else None
    lens = focal and np.degrees(2 * np.arctan(600 / focal))
    view = rectified(Photo(image, (2400, 1800), Capture()), 2 * quads, lens)
    _, _, stats, _ = cv2.connectedComponentsWithStats((view[..., 0] > 127).astype(np.uint8))
    _, _, width, height, area = stats[1:].T
    left, top, right, bottom = wall.boxes[0, 0]
    assert len(area) == 12 and (area > 0.94 * width * height).all()
    assert width / height == pytest.approx((right - left) / (bottom - top), rel=0.04)
