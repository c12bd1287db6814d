"""Whatever the faces and their planes, a solid is closed, and faces outward."""

from collections import Counter

import numpy as np
import pytest
import shapely
from exports import volume
from mansard.engine.roofs.export.solids import closed_solid

OUTLINE = shapely.box(0, 0, 10_000, 8000)
HALVES = np.array([shapely.box(0, 0, 10_000, 4000), shapely.box(0, 4000, 10_000, 8000)])
RIDGE, NO_CREASES = shapely.LineString([(0, 4000), (10_000, 4000)]), shapely.GeometryCollection()
UNKNOWN = [np.nan] * 3


def build(faces, planes, outline=OUTLINE, creases=NO_CREASES):
    """The volume in m³, and the numbers of roof and wall surfaces."""
    surfaces = closed_solid(outline, np.array(faces, object), np.array(planes, float).reshape(-1, 3), creases, 3000)
    kinds = Counter(surface.kind for surface in surfaces)
    return volume([surface.rings for surface in surfaces], 5) / 1e9, kinds["roof"], kinds["wall"]


def test_a_gabled_house_has_its_exact_volume():
    assert build(HALVES, [[0, 0.5, 3000], [0, -0.5, 7000]]) == (pytest.approx(320), 2, 6)


def test_planes_that_miss_each_other_meet_at_a_ridge_and_are_joined_by_a_wall_elsewhere():
    planes = [[0, 0.5, 3000], [0, -0.5, 7800]]
    assert build(HALVES, planes, creases=RIDGE)[1:] == (2, 6)
    assert build(HALVES, planes) == (pytest.approx(352), 2, 7)


def test_faces_stay_on_their_planes_where_closing_a_crease_would_bend_them():
    """The second face wraps round a corner of the first, and no two planes meet along both of those sides."""
    corner = shapely.box(0, 0, 5000, 4000)
    planes = [[0, 0, 5000], [0, 0.5, 1000]]
    size, roofs, _ = build([corner, OUTLINE - corner], planes, creases=corner.boundary)
    assert roofs == 2 and size == pytest.approx(100 + 200, rel=0.1)


def test_faces_whose_heights_cross_have_two_walls_between_them():
    assert build(HALVES, [[0.2, 0, 3000], [-0.2, 0, 5000]]) == (pytest.approx(320), 2, 8)


def test_a_courtyard_stays_open_and_a_dormer_gets_walls():
    inner = shapely.box(4000, 3000, 6000, 5000)
    ring = OUTLINE - inner
    assert build([ring], [[0, 0, 3000]], ring) == (pytest.approx(228), 1, 8)
    assert build([ring, inner], [[0, 0, 3000], [0, 0, 4000]]) == (pytest.approx(244), 2, 8)


def test_a_face_with_no_plane_follows_its_neighbours_and_a_roof_with_none_is_a_block():
    assert build(HALVES, [[0, 0.5, 3000], UNKNOWN]) == build(HALVES[:1], [[0, 0.5, 3000]]) == (pytest.approx(360), 2, 6)
    assert build(HALVES, [UNKNOWN] * 2)[0] == build([], [])[0] == pytest.approx(240)


@pytest.mark.parametrize("seed", range(40))
def test_any_faces_with_any_planes_give_a_closed_solid(seed):
    """Odd seeds have a grid, with four faces at a corner. One seed in three has faces that overlap and leave gaps."""
    rng = np.random.default_rng(seed)
    points = np.mgrid[1500:9000:3000, 2000:8000:3000].reshape(2, -1).T if seed % 2 else rng.uniform(0, 8000, (7, 2))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(points), extend_to=OUTLINE))
    faces = shapely.set_precision(cells, 1) & OUTLINE
    if seed % 3 == 0:
        faces = [shapely.affinity.translate(face, *rng.integers(-300, 300, 2)) for face in faces]
    planes = np.c_[rng.normal(0, 0.3, (len(faces), 2)), rng.uniform(2000, 7000, len(faces))]
    planes[rng.random(len(faces)) < 0.2] = np.nan
    assert build(faces, planes, creases=shapely.boundary(faces[0]))[0] > 80 * 0.1
