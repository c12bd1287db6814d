"""What the report says, read as a person reads it."""

import base64
import io
import re

import geopandas
import numpy as np
import PIL.Image
import rasterio
import shapely
from affine import Affine
from exports import save_roofs
from mansard.engine.roofs.export.api import export_roofs
from mansard.engine.roofs.export.report import page


def report(path, **options):
    """The words of the totals and of each sheet."""
    export_roofs(path, output := path.with_suffix(".html"), overwrite=True, **options)
    parts = output.read_text("utf-8").partition("</style>")[2].split("<section")
    return [" ".join(re.sub("<[^>]*>", " ", part).split()) for part in parts]


def test_sloped_sizes_are_unknown_until_a_pitch_is_typed_and_then_marked(roofs):
    totals, gabled, hipped = report(roofs)
    assert "2 buildings 1 not reviewed 192.2 plan area, m² unknown sloped area" in totals
    assert "gabled roof, accepted" in gabled and "hipped roof, not reviewed" in hipped
    assert "S 1 48.0 unknown" in gabled and "rake 4 16.0 unknown ridge 1 12.0 12.0 total 7 52.0 ≥ 52.0" in gabled
    _, gabled, _ = report(roofs, pitch=60, eave_height=4)
    assert "4.0 T eave height, m 10.9 T ridge height" in gabled
    assert "S 1 48.0 96.1 T" in gabled and "eave 2 24.0 24.0 rake 4 16.0 32.0 T" in gabled


def test_measured_figures_have_no_mark_and_a_partial_sum_is_a_lower_bound(tmp_path, houses):
    faces = {"face_id": [1001, 1002], "pitch": [60, None], "pitch_source": ["elevation", None]}
    _, sheet = report(save_roofs(tmp_path / "a.gpkg", houses[:1], face_columns=faces))
    assert "≥ 144.1 sloped area" in sheet and "S 180° 60.0° 20.8 measured 48.0 96.1" in sheet and " T " not in sheet


def test_a_chosen_building_has_the_only_sheet_in_feet_and_the_totals_stay_the_areas(roofs):
    totals, sheet = report(roofs, buildings=[1], units="feet")
    assert "2,068 plan area, ft²" in totals and "1,034 plan area, ft²" in sheet and "39.4 39.4 39.4" in sheet


def test_a_sheet_says_where_its_roof_is_and_whether_the_imagery_ends_at_it(tmp_path, houses):
    """The coverage ends at the first house's west wall, and runs through the last, as a chosen area may."""
    west, south, east, north = shapely.total_bounds(np.concatenate(houses))
    coverage = [
        shapely.box(west, south - 9, west + 26, north + 9),
        shapely.box(west + 26, south - 9, east - 4, north + 9),
    ]
    geopandas.GeoSeries(coverage, crs=32631).to_file(path := save_roofs(tmp_path / "a.gpkg", houses), layer="coverage")
    totals, *sheets = report(path)
    assert ["Cut off" in sheet for sheet in sheets] == [True, False, False] and totals.count("cut off") == 1
    location = re.search(r"(55\.\d{6}), (3\.\d{6})", sheets[0])
    point = geopandas.GeoSeries.from_xy([location[2]], [location[1]], crs=4326).to_crs(32631)[0]
    assert shapely.union_all(houses[0]).contains(point) and location[0] in totals


def test_without_a_choice_the_sheets_are_limited(roofs, monkeypatch):
    monkeypatch.setattr(page, "MOST_SHEETS", 1)
    totals, _ = report(roofs)
    assert "the other 1 count in the totals" in totals


def test_the_picture_shows_the_building_and_the_page_needs_and_runs_nothing(tmp_path, houses):
    path = save_roofs(tmp_path / "a.gpkg", houses[:1], 4326, **{"<b>": "<script>alert(1)</script>"})
    west, _, _, north = shapely.total_bounds(houses[0])
    pixels = np.zeros((3, 100, 100), np.uint8) + np.random.default_rng(0).integers(50, 60, (100, 100), np.uint8)
    pixels[0, 20:36, 20:44] = 220
    grid = {"crs": 32631, "transform": Affine(0.5, 0, west - 10, 0, -0.5, north + 10), "width": 100, "height": 100}
    with rasterio.open(tmp_path / "a.tif", "w", count=3, dtype="uint8", **grid) as raster:
        raster.write(pixels)
    assert "no picture" in report(path)[1] and "no picture" not in report(path, imagery=tmp_path / "a.tif")[1]
    html = path.with_suffix(".html").read_text("utf-8")
    assert "<script" not in html and "<dt>&lt;b&gt;" in html and not re.search("""(src|href)=["'](?!#|data:)""", html)
    (jpeg,) = re.findall('base64,([^"]*)', html)
    rows, columns = np.nonzero(np.array(PIL.Image.open(io.BytesIO(base64.b64decode(jpeg))))[..., 0] > 137)
    assert np.allclose([columns.min(), columns.max(), rows.min(), rows.max()], [48, 512, 125, 435], atol=4)
