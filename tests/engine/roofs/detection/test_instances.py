import cv2
import numpy as np
from mansard.engine.roofs.detection.instances import separate_instances


def areas(*boxes):
    """Of the buildings in maps that show these (left, top, width, height, border's probability)."""
    building, border = np.zeros((2, 80, 120), np.float32)
    for *box, chance in boxes:
        cv2.rectangle(building, box, 1, -1)
        cv2.rectangle(border, box, chance, 2)
    return sorted(
        cv2.connectedComponentsWithStats(separate_instances(building, border).astype(np.uint8), connectivity=4)[2][
            1:, 4
        ]
    )


def test_a_clear_border_parts_two_houses_and_a_faint_one_does_not():
    assert len(areas((10, 10, 30, 30, 0.9), (40, 10, 30, 30, 0.9))) == 2
    assert areas((10, 10, 30, 30, 0.5), (40, 10, 30, 30, 0.5)) == [1800]


def test_a_shed_between_two_houses_joins_only_one():
    smaller, larger = areas((10, 10, 30, 30, 0.6), (48, 10, 30, 30, 0.7), (40, 20, 8, 10, 0.6))
    assert 880 <= smaller <= 920 < larger


def test_nothing_is_found_on_open_ground():
    assert areas() == []


def test_a_border_that_is_too_faint_in_a_village_parts_houses_in_a_town():
    assert len(areas((30, 25, 30, 30, 0.72), (60, 25, 30, 30, 0.72))) == 1
    assert len(areas(*[(x, y, 30, 30, 0.72) for x in range(0, 120, 30) for y in (-5, 25, 55)])) == 12
