import numpy as np
import pytest
from mansard.training.datasets.aspects import FLAT, downhill_labels
from shapely import Polygon, box

HIPPED = {
    -1j: [(0, 0), (20, 0), (15, 5), (5, 5)],
    1: [(20, 0), (20, 10), (15, 5)],
    1j: [(20, 10), (0, 10), (5, 5), (15, 5)],
    -1: [(0, 10), (0, 0), (5, 5)],
}


@pytest.mark.parametrize("all_pitched", [True, False])
def test_the_faces_of_a_hipped_roof_fall_to_their_eaves(all_pitched):
    faces = np.array([Polygon(ring) for ring in HIPPED.values()])
    assert downhill_labels(faces, all_pitched) == pytest.approx(list(HIPPED))


def test_a_square_annex_of_a_gabled_roof_is_flat():
    faces = np.array([box(0, 0, 12, 4), box(0, 4, 12, 8), box(3, 8, 6, 17)])
    assert downhill_labels(faces, all_pitched=False) == pytest.approx([-1j, 1j, FLAT])
