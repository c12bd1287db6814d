import geopandas
import pytest
import rasterio
import shapely
from mansard import InputError, vectorize_roofs
from support import assert_clean, layer


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("shanghai_16bit_degrees.tif", 10, 35),
        ("musanze_4band.TIF", 25, 60),
        ("vegas_rgb.tif", 2, 8),
        ("atlanta_rgba.tif", 8, 30),
        ("panchromatic_16bit.tif", 10, 80),
        ("drone_fields_collar.tif", 0, 8),
    ],
)
def test_real_files_give_their_buildings(data, tmp_path, name, least, most):
    assert least <= vectorize_roofs(data / "rasters" / name, tmp_path / "roofs.gpkg").buildings <= most
    assert_clean(tmp_path / "roofs.gpkg")


def test_forest_and_bare_field_have_no_buildings(data, tmp_path):
    """The top-left 50 m have a white, roof-like object at the end of a track, which may be taken for one."""
    vectorize_roofs(data / "rasters/forest_naip.tif", tmp_path / "roofs.gpkg")
    west, _, _, north = layer(tmp_path / "roofs.gpkg", "coverage").total_bounds
    buildings = layer(tmp_path / "roofs.gpkg", "buildings")
    assert len(buildings) <= 1 and buildings.within(shapely.box(west - 1, north - 50, west + 50, north + 1)).all()


def test_two_metre_imagery_is_too_coarse(data, tmp_path):
    with pytest.raises(InputError, match="about 2 m a pixel, which is too coarse"):
        vectorize_roofs(data / "rasters/rio_8band_2m.tif", tmp_path / "roofs.gpkg")


def test_footprints_in_a_forest_get_no_faces_and_little_confidence(data, tmp_path):
    with rasterio.open(raster := data / "rasters/forest_naip.tif") as file:
        x, y = file.xy(file.height // 2, file.width // 2)
        plots = [shapely.box(x + step, y, x + step + 14, y + 9) for step in range(-50, 50, 20)]
        geopandas.GeoSeries(plots, crs=file.crs).to_file(tmp_path / "plots.gpkg")
    vectorize_roofs(raster, tmp_path / "roofs.gpkg", footprints=tmp_path / "plots.gpkg")
    buildings = layer(tmp_path / "roofs.gpkg", "buildings")
    assert list(buildings.faces) == [1] * 5 and buildings.confidence.max() < 0.2
