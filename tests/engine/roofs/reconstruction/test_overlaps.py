import numpy as np
import pytest
import shapely
from mansard.engine.roofs.reconstruction.confidence import judged
from mansard.engine.roofs.reconstruction.overlaps import Neighbourhood
from mansard.engine.roofs.reconstruction.shared_walls import with_shared_walls
from mansard.engine.roofs.types import Detection, RoofCandidate
from shapely import Polygon, box
from shapely.affinity import rotate, translate

WORLD = box(-100, -100, 300, 300)
GABLE = [box(0, 0, 8, 3), box(0, 3, 8, 6)]


def placed(faces, *neighbours, extent=WORLD):
    candidate = RoofCandidate(np.array(faces), 0.9, shapely.get_exterior_ring(faces), np.full(len(faces), 0.9))
    (roof,) = Neighbourhood(extent, neighbours).place(Detection(shapely.union_all(faces)), candidate)
    assert not shapely.intersects(roof.outline, neighbours).any()
    return roof


def test_a_side_steps_back_from_a_slight_overlap_with_its_ridge():
    roof = placed(GABLE, box(7.7, 1, 15, 2))
    assert roof.outline.bounds == pytest.approx((0, 0, 7.7, 6), abs=0.01)
    assert len(roof.faces) == 2 and len(roof.graph.corners) == 6


@pytest.mark.parametrize(
    ("faces", "neighbour"), [(GABLE, box(2, -5, 5, 2)), ([box(0, 0, 60, 20)], box(20, -5, 25, 0.6))]
)
def test_a_deep_overlap_or_one_on_a_long_side_is_cut_out(faces, neighbour):
    assert placed(faces, neighbour).outline.symmetric_difference(shapely.union_all(faces) - neighbour).area < 0.1


def test_the_border_of_the_imagery_moves_no_side():
    house = Polygon([(-0.3, 5), (5, 0), (10, 5), (5, 10)])
    assert placed([house], extent=box(0, -9, 99, 99)).outline.area == pytest.approx(house.area, abs=0.2)


def test_a_cut_leaves_no_spike():
    roof = placed([box(0, 0, 12, 6)], Polygon([(8, -1), (13, -1), (13, 5.9), (8, 5.8)]))
    assert roof.outline.bounds[2] < 8 and len(roof.graph.corners) <= 5


def test_sheds_annexes_and_parts_of_a_prompt_are_doubted():
    shapes = [box(0, 0, 10, 10), box(20, 0, 23, 3), box(40, 0, 60, 20), box(60.1, 0, 70.1, 10), box(80, 0, 90, 10)]
    roofs = judged([placed([shape]) for shape in shapes], [*shapes[:4], box(80, 0, 110, 10)])
    house, shed, hall, annex, part = (roof.confidence for roof in roofs)
    assert 0.9 > hall > house > 0.8 and max(shed, annex, part) < 0.9 * house


@pytest.mark.parametrize("gap", [-0.4, 0, 0.3])
def test_attached_roofs_share_their_wall_exactly(gap):
    first = placed([box(-8, -2, 0, 9)])
    second = placed([translate(rotate(face, 2, (4, 3)), gap) for face in GABLE], first.outline)
    one, other = (roof.outline for roof in with_shared_walls([first, second]))
    assert one.touches(other) and one.intersection(other).length == pytest.approx(6, abs=0.1)
    assert shapely.coverage_is_valid([one, other])


def test_roofs_with_an_alley_between_them_stay_apart():
    first = placed([box(-8, -2, -1, 9)])
    one, other = with_shared_walls([first, placed(GABLE, first.outline)])
    assert one.outline.distance(other.outline) == pytest.approx(1)
