import cv2
import numpy as np
import pytest
import shapely
from affine import Affine
from mansard.engine.frames import for_opencv, largest_outline, matrix, projected

TURNED = Affine.translation(40, 0) @ Affine.rotation(30) @ Affine.scale(3)


@pytest.mark.parametrize("transform", [TURNED, matrix(TURNED) @ [[1, 0, 0], [0, 1, 0], [0.002, 0, 1]]])
def test_a_warped_pixel_lands_where_its_middle_does(transform):
    image = np.zeros((20, 20), np.float32)
    image[7, 12] = 1
    warped = cv2.warpPerspective(image, for_opencv(transform), (100, 100))
    middle = (np.indices(warped.shape)[::-1] * warped).sum((1, 2)) / warped.sum() + 0.5
    homography = matrix(transform) if transform is TURNED else transform
    assert middle == pytest.approx(projected(homography, np.array([12.5, 7.5])), abs=0.05)


def test_the_largest_outline_runs_along_the_sides_of_pixels():
    mask = np.zeros((10, 12), bool)
    assert not len(largest_outline(mask))
    mask[0, 0] = mask[3:, 4:9] = True
    assert shapely.Polygon(largest_outline(mask)).equals(shapely.box(4, 3, 9, 10))
