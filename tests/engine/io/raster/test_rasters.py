"""The same scene, saved as users have it, gives the same buildings."""

import numpy as np
import PIL.Image
import psutil
import pyproj
import pytest
import rasterio
import rasterio.shutil
import shapely
from affine import Affine, dumpsw
from imagery import raw_counts
from mansard import InputError, vectorize_roofs
from mansard.engine.frames import move_shapes
from mansard.engine.io.raster.georeference import converted
from mansard.engine.io.raster.mosaic import open_mosaic
from mansard.engine.io.raster.resampling import read_picture
from mansard.engine.roofs.detail import Detail
from mansard.engine.roofs.models import load_roof_models
from mansard.engine.roofs.tile_processor import TileProcessor
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT
from support import CRS, assert_clean, f1, layer, run, shapes

FEET = "+proj=tmerc +lon_0=3 +lat_0=55 +ellps=WGS84 +units=us-ft"


def warped(crs, add_alpha=True, grid=None, **size):
    def save(scene, path):
        with (
            rasterio.open(scene.raster) as file,
            WarpedVRT(
                file,
                crs=crs,
                resampling=Resampling.cubic,
                add_alpha=add_alpha,
                transform=grid and file.transform @ grid,
                **size,
            ) as view,
        ):
            rasterio.shutil.copy(view, path, driver="GTiff")

    return save


def with_palette(scene, path):
    picture = PIL.Image.fromarray(scene.pixels.transpose(1, 2, 0)).quantize()
    with rasterio.open(scene.save(path, np.array(picture)[None]), "r+") as file:
        file.write_colormap(1, dict(enumerate(map(tuple, np.reshape(picture.getpalette(), (-1, 3)).tolist()))))


def with_nan(scene, path):
    pixels = scene.pixels / np.float32(255)
    pixels[:, :20] = np.nan
    scene.save(path, pixels)


def copied(**options):
    return lambda scene, path: rasterio.shutil.copy(scene.raster, path, **options)


def with_named_bands(scene, path):
    with rasterio.open(scene.save(path, scene.pixels[::-1]), "r+") as file:
        file.descriptions = "Blue", "Green", "Red"


TURNED = {"grid": Affine.translation(480, 240) @ Affine.rotation(30) @ Affine.translation(-560, -480)}
WAYS = {
    "degrees": warped("EPSG:4326"),
    "web mercator": warped("EPSG:3857"),
    "feet with no EPSG code": warped(FEET),
    "south up": lambda s, path: s.save(path, s.pixels[:, ::-1], transform=s.transform @ Affine(1, 0, 0, 0, -1, 480)),
    "turned": lambda s, path: s.save(path, s.pixels.transpose(0, 2, 1), transform=s.transform @ Affine.permutation()),
    "raw counts": lambda s, path: s.save(path, raw_counts(s.pixels)),
    "an untagged white collar": lambda s, path: s.save(
        path, np.pad(s.pixels * np.uint16(8), [(0, 0), (0, 300), (0, 0)], constant_values=65535)
    ),
    "float with NaN": with_nan,
    "BGR": lambda s, path: s.save(path, s.pixels[::-1], ["blue", "green", "red"], photometric="minisblack"),
    "infrared tagged as alpha": lambda s, path: s.save(
        path, np.concatenate([s.pixels, s.pixels[1:2] * (s.pixels[:1] < 130)])
    ),
    "palette": with_palette,
    "turned by 30 degrees, with a black collar": warped(CRS, False, **TURNED, width=1120, height=960),
    "oblong pixels": warped(CRS, grid=Affine.scale(0.5, 1.5), width=1920, height=320),
    "COG with JPEG": copied(driver="COG", compress="jpeg", blocksize=256),
    "JPEG 2000": copied(driver="JP2OpenJPEG", codec="jp2"),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_way_of_saving_does_not_matter(scene, tmp_path, way):
    WAYS[way](scene, raster := tmp_path / "scène 屋.tif")
    vectorize_roofs(raster, output := tmp_path / "roofs.gpkg")
    assert_clean(output)
    assert f1(shapes(scene.roofs), shapes(output)) >= 0.95
    buildings = layer(output, "buildings")
    with rasterio.open(raster) as file:
        assert buildings.crs == file.crs
    assert buildings.area_m2.to_numpy() == pytest.approx([shape.area for shape in shapes(output)], rel=0.002, abs=0.01)


def test_web_mercator_at_60_degrees_north_gives_true_metres(scene, tmp_path):
    north = Affine.translation(0, 8_399_738) @ Affine.scale(0.4, -0.4)
    result = vectorize_roofs(scene.save(tmp_path / "a.tif", crs="EPSG:3857", transform=north), tmp_path / "a.gpkg")
    buildings = layer(tmp_path / "a.gpkg", "buildings")
    assert f1(shapes(scene.roofs), move_shapes(scene.transform @ ~north, buildings.geometry.to_numpy())) >= 0.95
    assert result.metres_per_pixel == pytest.approx(0.2, rel=0.005)
    assert buildings.area_m2.to_numpy() == pytest.approx(buildings.area / 4, rel=0.005)


def test_buildings_across_the_border_of_two_tiles_are_whole(scene, tmp_path):
    west = scene.save(tmp_path / "west.tif", scene.pixels[:, :, :241])
    east = scene.save(
        tmp_path / "east.tif", scene.pixels[:, :, 241:], transform=scene.transform @ Affine.translation(241, 0)
    )
    vectorize_roofs([west, east], output := tmp_path / "roofs.gpkg")
    assert f1(shapes(scene.roofs), shapes(output)) == 1


LOSSLESS = {
    "16 bits": lambda s, path: s.save(path, s.pixels * np.uint16(257)),
    "11 bits": lambda s, path: s.save(path, s.pixels * np.uint16(8), nbits=11),
    "scaled to 2047": lambda s, path: s.save(path, (s.pixels * (2047 / 255)).round().astype(np.uint16)),
    "scaled to 10000": lambda s, path: s.save(path, (s.pixels * (10_000 / 255)).astype(np.int16)),
    "floats up to 1": lambda s, path: s.save(path, s.pixels / np.float32(255)),
    "floats up to 255": lambda s, path: s.save(path, s.pixels.astype(float)),
    "BGR by the bands' names": with_named_bands,
    "VRT": copied(driver="VRT"),
    **{way: WAYS[way] for way in ("south up", "turned", "BGR")},
}


@pytest.mark.parametrize("way", LOSSLESS)
def test_a_way_that_loses_nothing_gives_the_very_same_ground(scene, tmp_path, way):
    LOSSLESS[way](scene, raster := tmp_path / "scene.tif")
    with open_mosaic([scene.raster]) as plain, open_mosaic([raster]) as other:
        assert other.extent.hausdorff_distance(plain.extent) < 1e-6
        first, second = (mosaic.read(Affine.scale(0.2), (900, 400))[0].astype(int) for mosaic in (plain, other))
    assert abs(first - second).max() <= 1 and (first == second).mean() > 0.99


def seen_by_segmenter(raster):
    """40 m of the scene on the segmenter's grid, and how far that is from the grid's coarsest lines."""
    with open_mosaic([raster]) as mosaic:
        grid = TileProcessor(mosaic, load_roof_models(), mosaic.map_extent, Detail.MAIN, finds=True).grid
        place = converted(shapely.Point(500_019.2, 6_099_980.8), pyproj.CRS(CRS), mosaic.crs).coords[0]
        corner = ~grid.ground_from_pixels @ mosaic.ground_from_map @ place
        image = mosaic.read(grid.ground_from_pixels @ Affine.translation(*corner), (100, 100))[0]
    return image.astype(int), (np.add(corner, 0.5) - grid.origin) % 32


@pytest.mark.parametrize("way", ["web mercator", "turned by 30 degrees, with a black collar", "cut"])
def test_the_segmenters_pixels_stay_where_they_are_on_earth(scene, tmp_path, way):
    def cut(scene, path):
        scene.save(path, scene.pixels[:, 7:, 5:], transform=scene.transform @ Affine.translation(5, 7))

    WAYS.get(way, cut)(scene, raster := tmp_path / "scene.tif")
    (plain, plain_phase), (other, phase) = seen_by_segmenter(scene.raster), seen_by_segmenter(raster)
    assert phase == pytest.approx(plain_phase, abs=0.01) and abs(plain - other).mean() < 1.5


def test_a_fine_pattern_looks_the_same_wherever_the_raster_begins(scene, tmp_path):
    stripes = np.tile(np.array([30, 30, 30, 220, 220], np.uint8), (3, 960, 192))
    views = []
    for start in 0, 1, 2:
        place = scene.transform @ Affine.scale(0.5) @ Affine.translation(start, 0)
        views.append(seen_by_segmenter(scene.save(tmp_path / f"{start}.tif", stripes[..., start:], transform=place))[0])
    assert np.ptp(views, axis=0).max() < 30


def test_coverage_follows_a_border_that_is_aslant_to_the_grid(scene, tmp_path):
    raster = scene.save(tmp_path / "a.tif", scene.pixels[:, :90, :90], transform=scene.transform @ Affine.rotation(20))
    assert "no imagery" not in vectorize_roofs(raster, tmp_path / "roofs.gpkg").outcome()
    (coverage,) = shapes(tmp_path / "roofs.gpkg", "coverage")
    assert len(coverage.exterior.coords) == 5 and coverage.area == pytest.approx(18 * 18)


def test_raw_counts_are_stretched(scene, tmp_path):
    with open_mosaic([scene.save(tmp_path / "raw.tif", raw_counts(scene.pixels))]) as mosaic:
        low, high = np.percentile(mosaic.read(Affine.scale(0.2), (900, 400))[0], [0.1, 99.9])
    assert low < 20 and high > 235


def test_a_photograph_that_was_made_in_16_bits_is_only_scaled(scene, tmp_path):
    deep = scene.pixels * np.uint16(256) + np.random.default_rng(0).integers(0, 256, scene.pixels.shape, np.uint16)
    with open_mosaic([scene.save(tmp_path / "deep.tif", deep)]) as mosaic:
        image = mosaic.read(mosaic.ground_from_map @ scene.transform, (960, 480))[0]
    assert abs(image - scene.pixels.transpose(1, 2, 0).astype(int)).max() <= 1


def test_tiles_may_differ_in_crs(scene, tmp_path):
    warped("EPSG:4326")(scene, east := tmp_path / "east.tif")
    vectorize_roofs([scene.save(tmp_path / "west.tif", scene.pixels[:, :, :241]), east], tmp_path / "roofs.gpkg")
    assert layer(tmp_path / "roofs.gpkg", "buildings").crs == CRS
    assert f1(shapes(scene.roofs), shapes(tmp_path / "roofs.gpkg")) >= 0.9


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_a_picture_with_a_world_file_takes_its_crs_from_the_option(scene, tmp_path, suffix):
    PIL.Image.fromarray(scene.pixels.transpose(1, 2, 0)).save(picture := tmp_path / f"scene.{suffix}", quality=90)
    picture.with_suffix(".wld").write_text(dumpsw(scene.transform))
    assert run("roofs", picture, "-o", tmp_path / "roofs.gpkg") == 2
    assert run("roofs", picture, "-o", tmp_path / "roofs.gpkg", "--crs", CRS) == 0
    assert f1(shapes(scene.roofs), shapes(tmp_path / "roofs.gpkg")) >= 0.95


def test_a_bare_picture_gives_roofs_in_its_pixels_and_measures_in_metres(scene, tmp_path):
    PIL.Image.fromarray(scene.pixels.transpose(1, 2, 0)).save(picture := tmp_path / "scene.png")
    output = tmp_path / "roofs.gpkg"
    assert run("roofs", picture, "-o", output, "--pixel-size", 0.2) == 0
    buildings = layer(output, "buildings")
    on_map = move_shapes(scene.transform @ Affine.scale(1, -1), buildings.geometry.to_numpy())
    assert f1(shapes(scene.roofs), on_map) >= 0.95
    assert buildings.area_m2.to_numpy() == pytest.approx(buildings.area * 0.2**2, abs=0.01)
    again = vectorize_roofs(picture, tmp_path / "b.gpkg", pixel_size=0.2, footprints=f"{output}:buildings")
    assert again.buildings == len(buildings)


def gapped(fill, kind="uint8", more=(), tags=None, **profile):
    """The scene with `fill` in its eastern half, and `more` bands that are zero there."""

    def save(scene, path):
        pixels = np.concatenate([scene.pixels.clip(1, 254), *(scene.pixels[:1] * 0 + value for value in more)])
        pixels = pixels.astype(kind)
        pixels[:3, :, 480:], pixels[3:, :, 480:] = fill, 0
        return scene.save(path, pixels, tags, **profile)

    return save


def with_mask(scene, path):
    with rasterio.open(scene.save(path), "r+") as file:
        file.write_mask(np.tile(np.arange(960) < 480, (480, 1)))


def with_clear_colours(scene, path):
    picture = PIL.Image.fromarray(scene.pixels.transpose(1, 2, 0)).quantize(254)
    picture.putpalette(picture.getpalette()[: 3 * 254] + [255, 0, 255] * 2)
    picture.paste(255, (480, 0, 960, 480))
    picture.save(path, "PNG", transparency=bytes([255] * 254 + [0, 0]))
    path.with_suffix(".wld").write_text(dumpsw(scene.transform))


RGB = ["red", "green", "blue"]
GAPS = {
    "nodata": gapped(255, nodata=255),
    "mask": with_mask,
    "alpha": gapped(9, more=[255]),
    "alpha after infrared": gapped(9, more=[80, 255], tags=[*RGB, "undefined", "alpha"]),
    "alpha beside nodata": gapped(9, more=[255], nodata=0),
    "alpha of floats": gapped(9, "float32", [255], [*RGB, "alpha"]),
    "clear colours of a palette": with_clear_colours,
    "untagged black": gapped(0),
    "untagged white": gapped(255),
    "untagged zero in 16 bits": gapped(0, "uint16"),
}


@pytest.mark.filterwarnings("error::rasterio.errors.NodataShadowWarning")
@pytest.mark.parametrize("way", GAPS)
def test_each_kind_of_gap_is_no_data(scene, tmp_path, way):
    GAPS[way](scene, raster := tmp_path / "scene.tif")
    with open_mosaic([raster], crs=CRS) as mosaic:
        valid = mosaic.read(mosaic.ground_from_map @ scene.transform @ Affine.scale(2), (480, 240))[1]
    assert valid[:, :240].all() and not valid[:, 240:].any()


def test_black_shadows_and_glaring_roofs_are_no_collar(scene, tmp_path):
    pixels = scene.pixels.copy()
    pixels[:, 100:140, 100:400], pixels[:, 200:400, 300:600], pixels[:, :, 900:] = 0, 255, 255
    with open_mosaic([scene.save(tmp_path / "scene.tif", pixels)]) as mosaic:
        valid = mosaic.read(mosaic.ground_from_map @ scene.transform, (960, 480))[1]
    assert valid[:, :900].all() and not valid[:, 900:].any()


def test_hundreds_of_tiles_keep_few_files_open(scene, tmp_path):
    tiles = [
        scene.save(
            tmp_path / f"{x}_{y}.tif",
            scene.pixels[:, y : y + 40, x : x + 40],
            transform=scene.transform @ Affine.translation(x, y),
        )
        for y in range(0, 480, 40)
        for x in range(0, 960, 40)
    ]
    with open_mosaic(tiles) as mosaic:
        image, valid = mosaic.read(mosaic.ground_from_map @ scene.transform, (960, 480))
        assert len(psutil.Process().open_files()) < 100
    assert valid.all() and (image == scene.pixels.transpose(1, 2, 0)).all()


@pytest.mark.parametrize("metres", [0.15, 0.4, 0.8])
def test_tiles_give_the_pixels_of_one_file(scene, tmp_path, metres):
    west = scene.save(tmp_path / "west.tif", scene.pixels[:, :, :241])
    east = scene.save(
        tmp_path / "east.tif", scene.pixels[..., 241:], transform=scene.transform @ Affine.translation(241, 0)
    )
    views = []
    for rasters in [scene.raster], [east, west]:
        with open_mosaic(rasters) as mosaic:
            grid = mosaic.ground_from_map @ scene.transform @ Affine.rotation(2) @ Affine.translation(200, 30)
            views.append(mosaic.read(grid @ Affine.scale(metres / 0.2), (100, 100))[0].astype(int))
    assert abs(views[0] - views[1]).max() <= 1


@pytest.mark.parametrize("scale", [0.7, 1, 2, 4, 6])
def test_a_picture_in_memory_is_read_as_its_file_is(scene, scale):
    image_from_out = Affine.translation(-12, 300) @ Affine.rotation(0 if scale == 1 else 5) @ Affine.scale(scale)
    with open_mosaic([scene.raster]) as mosaic:
        image, valid = mosaic.read(mosaic.ground_from_map @ scene.transform @ image_from_out, (90, 60))
    other, there = read_picture(scene.pixels.transpose(1, 2, 0), ~image_from_out, (90, 60))
    assert (there != valid).mean() < 0.005 and abs(other.astype(int) - image)[there & valid].max() <= 1


def test_nodata_has_no_buildings_and_no_coverage(scene, tmp_path):
    pixels = scene.pixels.clip(1)
    pixels[:, :, 480:] = 0
    result = vectorize_roofs(scene.save(tmp_path / "half.tif", pixels, nodata=0), output := tmp_path / "roofs.gpkg")
    assert f1(scene.outlines[:9], shapes(output)) > 0.9
    assert layer(output, "coverage").union_all().area == pytest.approx(96 * 96, rel=0.01)
    assert "50% of the area has no imagery" in result.outcome()


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda s, path: s.save(path, crs=None), "has no CRS"),
        (lambda s, path: s.save(path, crs=None, transform=None), "not georeferenced"),
        (lambda s, path: s.save(path, transform=s.transform @ Affine.scale(10)), "2 m a pixel, which is too coarse"),
        (lambda s, path: s.save(path, crs="EPSG:4326"), "Is the CRS right"),
        (lambda s, path: s.save(path, s.pixels[:1].astype(np.float32)), "elevation model"),
        (lambda s, path: s.save(path, np.indices((1, 480, 960), np.uint16).sum(0, np.uint16)), "elevation model"),
        (lambda s, path: s.save(path, s.pixels.astype(np.complex64)), "radar"),
        (lambda s, path: s.save(path, transform=Affine(2e-6, 0, 3, 0, -2e-6, 55)), "Is the CRS right"),
        (lambda s, path: path.write_bytes(s.raster.read_bytes()[:-100_000]), "cut short"),
        (lambda s, path: path.write_text("roofs"), "cannot be read as a raster"),
        (lambda s, path: None, "There is no file"),
    ],
)
def test_unfit_rasters_are_refused(scene, tmp_path, save, cause):
    save(scene, tmp_path / "bad.tif")
    with pytest.raises(InputError, match=cause):
        vectorize_roofs(tmp_path / "bad.tif", tmp_path / "roofs.gpkg", report=pytest.fail)
    assert not list(tmp_path.glob("*roofs*"))
