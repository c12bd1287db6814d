import shutil
from zipfile import ZipFile

import numpy as np
import PIL.Image
import pytest
import rasterio.shutil
from imagery import halves, view
from mansard import InputError
from mansard.engine.io.raster.mosaic import open_mosaic


@pytest.fixture
def delivery(scene, tmp_path):
    """Tiles in a folder within a folder, among files that are no imagery."""
    west, _ = halves(scene, tmp_path / "order [1]" / "tiles")
    west.rename(west.with_suffix(".TIF"))
    scene.save(west.with_name("heights.tif"), np.ones((1, 9, 9), np.float32))
    PIL.Image.new("RGB", (9, 9)).save(west.with_name("browse.jpg"))
    for name in "licence.txt", "._west.tif":
        west.with_name(name).write_text("no raster")
    shutil.make_archive(tmp_path / "order", "zip", west.parent.parent)
    (tmp_path / "order.zip").rename(tmp_path / "order.ZIP")
    return tmp_path


@pytest.mark.parametrize("given", ["order [1]", "order.ZIP", "*/tiles/*", "**/*.???", "*.ZIP"])
def test_a_folder_a_wildcard_or_a_zip_stands_for_its_imagery(scene, delivery, given):
    image, _, remarks = view(scene, delivery / given)
    assert (image == scene.pixels).all() and "Left out" in remarks and "browse.jpg" in remarks


def test_a_zip_is_the_file_that_holds_the_pixels(delivery):
    with open_mosaic([delivery / "order.ZIP"]) as mosaic:
        assert set(mosaic.parts()) == {str(delivery / "order.ZIP")}
        assert list(mosaic.sources[0].versions()) == list(mosaic.sources[0].versions())


def test_what_is_named_or_damaged_is_never_left_out(scene, delivery):
    with pytest.raises(InputError, match="elevation"):
        view(scene, scene.raster, delivery / "order [1]/tiles/heights.tif")
    (delivery / "order [1]/tiles/east.tif").write_text("no raster")
    with pytest.raises(InputError, match=r"east\.tif cannot be read"):
        view(scene, delivery / "order [1]")


@pytest.mark.parametrize("given", ["", "*.tif"])
def test_no_raster_at_all_is_refused(scene, tmp_path, given):
    with pytest.raises(InputError, match="There is no raster in"):
        view(scene, tmp_path / given)


def test_a_raster_that_others_hide_is_remarked_on(scene, tmp_path):
    tiles = halves(scene, tmp_path)
    assert not view(scene, *tiles)[2] and not view(scene, tiles[0], scene.raster)[2]
    assert view(scene, *tiles, scene.raster)[2].endswith("only in their gaps: scene.tif.")


@pytest.mark.parametrize(
    "name", ["a.bsq:ENVI", "a.bil:EHdr", "a.img:HFA", "a.ers:ERS", "a.png:PNG", "a.jpg:JPEG", "a.jp2:JP2OpenJPEG"]
)
def test_a_raster_of_any_format_that_is_cut_short_is_refused(scene, tmp_path, name):
    name, driver = name.split(":")
    rasterio.shutil.copy(scene.raster, tmp_path / name, driver=driver)
    largest = max(tmp_path.iterdir(), key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[: largest.stat().st_size * 4 // 5])
    with pytest.raises(InputError, match="cannot be read"):
        view(scene, tmp_path / name, crs="EPSG:32631")


@pytest.mark.parametrize(("name", "driver"), [("é a.tif", "GTiff"), ("a.dat", "ENVI"), ("a", "ENVI")])
def test_a_zip_may_hold_just_one_raster_and_lie_beside_others(scene, tmp_path, name, driver):
    (folder := tmp_path / "in").mkdir()
    scene.save(folder / name, driver=driver)
    with ZipFile(tmp_path / "a.zip", "w") as archive, ZipFile(tmp_path / "terms.zip", "w") as terms:
        terms.writestr("terms.txt", "no raster")
        for file in folder.iterdir():
            archive.write(file, file.name)
    for given in "a.zip", "*.zip", "in":
        assert (view(scene, tmp_path / given)[0] == scene.pixels).all()


@pytest.mark.parametrize("given", ["order.zip", "in/a.vrt", "in/b.vrt"])
def test_an_envi_file_that_is_cut_short_is_refused_inside_a_zip_or_a_vrt(scene, tmp_path, given):
    (folder := tmp_path / "in").mkdir()
    rasterio.shutil.copy(pixels := scene.save(folder / "a.dat", driver="ENVI"), folder / "a.vrt", driver="VRT")
    (folder / "b.vrt").write_text((folder / "a.vrt").read_text().replace("a.dat", "a.vrt"))
    pixels.write_bytes(pixels.read_bytes()[:-1000])
    shutil.make_archive(tmp_path / "order", "zip", folder)
    with pytest.raises(InputError, match=r"a\.dat cannot be read: it is cut short"):
        view(scene, tmp_path / given)
