import numpy as np
import pytest
from imagery import halves, raw_counts, view
from mansard import InputError
from mansard.engine.io.raster.stretch import Stretch

DEPTHS = {
    "8 bits": lambda pixels: pixels,
    "11 bits": lambda pixels: pixels * np.uint16(8),
    "12 bits": lambda pixels: pixels * np.uint16(16),
    "16 bits": lambda pixels: pixels * np.uint16(257),
    "32 bits": lambda pixels: pixels * np.uint32(257),
    "to 1": lambda pixels: pixels / np.float32(255),
    "to 255": lambda pixels: pixels.astype(np.float32),
}


def test_few_raw_counts_on_a_hazy_day_are_stretched_band_by_band():
    counts = np.random.default_rng(0).integers(0, 200, (60, 60, 1)) + np.array([150, 190, 170])
    image = Stretch.of(counts.reshape(-1, 3).astype(np.uint16))(counts.astype(np.uint16))
    assert np.ptp(image, axis=2).max() <= 1 and np.ptp(image) == 255


@pytest.mark.parametrize(
    "depths",
    [("16 bits", "to 1"), ("11 bits", "16 bits"), ("11 bits", "12 bits"), ("to 1", "to 255"), ("8 bits", "32 bits")],
)
def test_tiles_may_differ_in_type_and_range(scene, tmp_path, depths):
    tiles = halves(scene, tmp_path, *(DEPTHS[depth](scene.pixels) for depth in depths))
    assert abs(view(scene, *tiles)[0] - scene.pixels).max() <= 1


@pytest.mark.parametrize(("gain", "stretches"), [(np.uint16(1), 1), (np.float32(1), 1), (np.uint16(16), 2)])
def test_raw_tiles_share_a_stretch_unless_their_ranges_differ(scene, tmp_path, gain, stretches):
    counts = raw_counts(scene.pixels)
    image, _, remarks = view(scene, *halves(scene, tmp_path, counts, counts * gain))
    assert abs(image - view(scene, scene.save(tmp_path / "whole.tif", counts))[0]).mean() < 15
    assert remarks.count("The stretch from black to white is red") == stretches


@pytest.mark.parametrize("deepen", [DEPTHS["11 bits"], raw_counts, lambda pixels: raw_counts(pixels) * 4 - 2400])
@pytest.mark.parametrize("glint", [(60_000,) * 3, (2041, 5000, 3333)])
def test_a_glint_does_not_change_the_stretch(scene, tmp_path, deepen, glint):
    plain = view(scene, scene.save(tmp_path / "a.tif", pixels := deepen(scene.pixels)))[0]
    pixels[:, 5, 5] = glint
    assert abs(view(scene, scene.save(tmp_path / "b.tif", pixels))[0] - plain)[:, 6:].max() <= 1


def test_the_users_stretch_is_used_and_named(scene, tmp_path):
    raster = scene.save(tmp_path / "a.tif", raw_counts(scene.pixels[:1]))
    image, valid, remarks = view(scene, raster, stretch=[501, 651, 0.5])
    assert valid.all() and np.median(abs(image - 255 * ((scene.pixels[0] - 100.0) / 50).clip(0, 1) ** 0.5)) < 1
    assert remarks == "The stretch from black to white is 501 to 651, with gamma 0.5."


@pytest.mark.parametrize("stretch", [[5], [9, 3], [0, np.nan], [0, 9, 0], [0, 1, 1, 1]])
def test_a_stretch_that_makes_no_sense_is_refused(scene, stretch):
    with pytest.raises(InputError, match="A stretch is"):
        view(scene, scene.raster, stretch=stretch)
