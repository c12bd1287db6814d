import shutil

import numpy as np
import pytest
import rasterio
from imagery import view
from mansard import InputError

GREY = {"photometric": "minisblack"}


def save(scene, path, order, descriptions=None, **options):
    """`order` picks the scene's bands, of which 3 is a made-up infrared."""
    pixels = np.concatenate([scene.pixels, 255 - scene.pixels[1:2]])[order]
    with rasterio.open(scene.save(path, pixels, **GREY, **options), "r+") as file:
        file.descriptions = descriptions or [None] * len(order)
    return path


def imd(code):
    return ".IMD", f'version = "28.4";\nbandId = "{code}";\nEND;\n'


@pytest.mark.parametrize(
    ("order", "sidecar"),
    [
        ([2, 1, 0, 3], imd("BGRN")),
        ([2, 1, 0, 3], imd("Multi")),
        ([0, 1, 2], imd("RGB")),
        ([3, 2, 1, 3, 0, 3, 3, 3], imd("Multi")),
        ([2, 1, 0, 3], (".XML", '<?xml version="1.0"?><isd><IMD><BANDID>BGRN</BANDID></IMD></isd>')),
    ],
)
def test_a_satellites_sidecar_gives_the_order(scene, tmp_path, order, sidecar):
    save(scene, path := tmp_path / "a.tif", order).with_suffix(sidecar[0]).write_text(sidecar[1])
    image, _, remarks = view(scene, path)
    assert (image == scene.pixels).all() and not remarks


@pytest.mark.parametrize("given", ["in", "order.zip"])
def test_a_scenes_sidecar_gives_the_order_of_its_tiles(scene, tmp_path, given):
    (folder := tmp_path / "in").mkdir()
    save(scene, folder / "19MAY-M2AS_R1C2-05_P001.TIF", [2, 1, 0, 3])
    (folder / "19MAY-M2AS-05_P001.IMD").write_text(imd("BGRN")[1], newline="\r\n")
    shutil.make_archive(tmp_path / "order", "zip", folder)
    assert (view(scene, tmp_path / given)[0] == scene.pixels).all()


@pytest.mark.parametrize(
    "names",
    [
        ["NIR", "B", "G", "R"],
        ["Red edge", "B2 (Blue)", "SR_B3_green", "Band 4: red"],
        ["NIRBand", "BlueBand", "GreenBand", "RedBand"],
        ["842 nm", "475 nm", "560nm", "668.5 nm"],
    ],
)
def test_names_give_the_order(scene, tmp_path, names):
    assert (view(scene, save(scene, tmp_path / "a.tif", [3, 2, 1, 0], names))[0] == scene.pixels).all()


def test_wavelengths_give_the_order(scene, tmp_path):
    scene.save(path := tmp_path / "a.bsq", scene.pixels[::-1], driver="ENVI")
    with path.with_suffix(".hdr").open("a") as header:
        header.write("wavelength units = Micrometers\nwavelength = {0.48, 0.545, 0.66}\n")
    assert (view(scene, path)[0] == scene.pixels).all()


def test_a_guessed_order_is_remarked_on(scene, tmp_path):
    assert "1,2,3 as red, green and blue is a guess" in view(scene, save(scene, tmp_path / "a.tif", [0, 1, 2, 3]))[2]
    assert not view(scene, tmp_path / "a.tif", bands=[1, 2, 3])[2]


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("a.tif", ["Red", "Green", "NIR"]),
        ("a.tif", ["Near infrared", "Red", "Green"]),
        ("IMG_NED_R1C1.TIF", None),
        ("a.tif", ["NearInfraRed", "Red", "Green"]),
        ("a.tif", ["Green", "Red", "RE"]),
        ("ortho_cir_2020.tif", None),
    ],
)
def test_infrared_is_not_read_as_a_colour_unasked(scene, tmp_path, name, names):
    with pytest.raises(InputError, match="infrared"):
        view(scene, save(scene, tmp_path / name, [0, 1, 3], names))
    assert (view(scene, tmp_path / name, bands=[1, 2, 2])[0] == scene.pixels[[0, 1, 1]]).all()


@pytest.mark.parametrize(
    ("names", "descriptions"),
    [
        (["red_river_blue", "red_river_green", "red_river_nir", "red_river_r"], [None] * 4),
        (["sceneBlue", "sceneGreen", "sceneNIR", "sceneRed"], [None] * 4),
        (["blue/a", "green/a", "nir/a", "red/a"], [None] * 4),
        (["B1", "B2", "B3", "B4"], ["blue", "green", "nir", "red"]),
    ],
)
def test_a_file_for_each_band_is_one_picture(scene, tmp_path, names, descriptions):
    for name, band, description in zip(names, [2, 1, 3, 0], descriptions, strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        save(scene, tmp_path / f"{name} & co.tif", [band], [description])
    assert (view(scene, tmp_path)[0] == scene.pixels).all()


def test_files_of_bands_that_have_no_names_need_an_order(scene, tmp_path):
    paths = [save(scene, tmp_path / f"B{3 - band}.tif", [band]) for band in (2, 1, 0)]
    with pytest.raises(InputError, match="B1, B2, B3 are bands of one picture"):
        view(scene, *paths)
    assert (view(scene, *paths, bands=[3, 2, 1])[0] == scene.pixels).all()
    assert (view(scene, *paths, bands=[1])[0] == scene.pixels[2]).all()


@pytest.mark.parametrize(("ground_cm", "unit_cm"), [(0, 1), (20_000, 1), (20_097, 100)])
def test_heights_in_whole_numbers_are_no_imagery(scene, tmp_path, ground_cm, unit_cm):
    rows, columns = np.indices((480, 960))
    roofs = (400 + 12 * abs(rows % 80 - 25)) * (rows % 80 < 50) * (columns % 90 < 50)
    heights = ground_cm + roofs + np.random.default_rng(0).integers(0, 6, roofs.shape)
    with pytest.raises(InputError, match="elevation model"):
        view(scene, scene.save(tmp_path / "a.tif", (heights[None] // unit_cm).astype(np.uint16)))
    with pytest.raises(InputError, match="one value throughout"):
        view(scene, scene.save(tmp_path / "a.tif", np.zeros((1, 99, 99), np.uint16)))
