import pytest
from mansard import InputError, vectorize_roofs
from support import assert_clean


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("shanghai_16bit_degrees.tif", 10, 35),
        ("musanze_4band.TIF", 25, 60),
        ("vegas_rgb.tif", 2, 8),
        ("atlanta_rgba.tif", 8, 30),
        ("panchromatic_16bit.tif", 10, 80),
        ("drone_fields_collar.tif", 0, 8),
        ("forest_naip.tif", 0, 0),
    ],
)
def test_real_files_give_their_buildings(data, tmp_path, name, least, most):
    assert least <= vectorize_roofs(data / "rasters" / name, tmp_path / "roofs.gpkg").buildings <= most
    assert_clean(tmp_path / "roofs.gpkg")


def test_two_metre_imagery_is_too_coarse(data, tmp_path):
    with pytest.raises(InputError, match="about 2 m a pixel, which is too coarse"):
        vectorize_roofs(data / "rasters/rio_8band_2m.tif", tmp_path / "roofs.gpkg")
