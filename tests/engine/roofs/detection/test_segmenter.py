import cv2
import numpy as np
import pytest
import shapely
from mansard.engine.frames import paint
from mansard.engine.io.raster.mosaic import open_mosaic
from mansard.engine.roofs.detail import Detail
from mansard.engine.roofs.detection.segmenter import BuildingSegmenter
from mansard.engine.roofs.models import load_roof_models
from mansard.engine.roofs.pictures import Picture
from mansard.engine.roofs.pipeline import reconstruct_scene
from support import f1


class ChannelSegmenter(BuildingSegmenter):
    """Takes red for building and green for border, so that a test decides what is found."""

    def __init__(self):
        self.metres_per_pixel = 0.4

    def chances(self, image):
        return image.transpose(2, 0, 1)[:2] / 255 * (image[..., 2] == 0)


def found_in(buildings, area, side):
    image = np.zeros((400, 400, 3), np.uint8)
    image[..., 0] = 255 * paint(shapely.union_all(buildings), (400, 400))
    image[..., 1] = 255 * paint(shapely.union_all(shapely.boundary(buildings)).buffer(0.8), (400, 400))
    picture = Picture(image, 0.4)
    return [
        found.prompt
        for block in ChannelSegmenter().blocks(picture, area or picture.extent, side)
        for found in block.detections
    ]


HALL = shapely.box(20, 20, 380, 300).difference(shapely.box(60, 0, 340, 250))
TERRACE = [shapely.box(x, 330, x + 32, 370) for x in range(32, 320, 32)]


@pytest.mark.parametrize("side", [64, 96, 160, 768])
def test_buildings_come_whole_and_once_whatever_the_blocks(side):
    found, whole = found_in([HALL, *TERRACE], None, side), found_in([HALL, *TERRACE], None, 768)
    assert len(found) == 1 + len(TERRACE)
    assert all(shapely.hausdorff_distance(shape, whole).min() < 0.5 for shape in found)


def test_a_building_is_followed_far_beyond_the_area():
    (found,) = found_in([HALL, *TERRACE], shapely.box(10, 10, 14, 14), 64)
    assert found.area == pytest.approx(HALL.area * 0.4**2, rel=0.05)


def test_a_shifted_block_grid_gives_the_same_roofs(scene):
    models, results = load_roof_models(), []
    with open_mosaic([scene.raster]) as mosaic:
        for side in 768, 96, 160:
            blocks = models.segmenter.blocks(mosaic, mosaic.extent, side)
            steps = reconstruct_scene(mosaic, blocks, models.predictor, Detail.MAIN, mosaic.extent)
            results.append([roof.outline for step in steps for roof in step.roofs])
    for other in results[1:]:
        assert f1(results[0], other) == 1
        assert (
            shapely.union_all(other).symmetric_difference(shapely.union_all(results[0])).area
            < 0.02 * shapely.area(other).sum()
        )


class ShortSighted(ChannelSegmenter):
    """Sees a roof only within 20 pixels of its side."""

    def chances(self, image):
        building, border = super().chances(image)
        return np.stack([building - cv2.erode(building, np.ones((41, 41)), borderValue=0), border])


def test_a_hall_whose_middle_is_missed_is_found_at_half_the_scale():
    image = np.zeros((192, 192, 3), np.uint8)
    image[50:126, 30:170, 0] = 255
    picture = Picture(image, 0.4)
    (found,) = [found.prompt for block in ShortSighted().blocks(picture, picture.extent) for found in block.detections]
    assert found.area == pytest.approx(76 * 140 * 0.4**2, rel=0.03)
