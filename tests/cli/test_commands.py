import PIL.Image
from support import f1, run, shapes


def test_the_demo_writes_layers_and_a_picture_and_says_that_it_is_rendered(tmp_path, capsys):
    assert run("demo", "-o", tmp_path) == 0
    assert "rendered, not real" in capsys.readouterr().err
    assert 33 <= len(shapes(tmp_path / "roofs.gpkg")) <= 39
    with PIL.Image.open(tmp_path / "roofs.png") as picture:
        assert picture.size == (1600, 1600)


def test_roofs_tells_the_area_and_time_first(scene, tmp_path, capsys):
    west, south, _, north = scene.bounds
    assert (
        run("roofs", scene.raster, "-o", tmp_path / "roofs.gpkg", "--area", f"{west - 1e6},{south},{west + 96},{north}")
        == 0
    )
    assert capsys.readouterr().err.startswith("0.009 km² at 0.2 m a pixel, bands 1,2,3: roughly")
    assert f1(scene.outlines[:9], shapes(tmp_path / "roofs.gpkg")) > 0.9


def test_a_refusal_is_one_plain_line_and_exit_2(scene, tmp_path, capsys):
    assert run("roofs", scene.raster, "-o", tmp_path / "[bold]roofs.shp") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "must end in .gpkg" in line and "[bold]roofs.shp" in line


def test_doctor_passes_and_names_a_fault(tmp_path, capsys):
    assert run("doctor") == 0
    findings = capsys.readouterr().out
    assert all(words in findings for words in ("pillow_heif", "Self-test: ", " buildings ", " windows "))
    assert run("doctor", "--model", tmp_path) == 1
    assert "Models: FAULT" in capsys.readouterr().out
