import shutil

import pytest
from driver import features
from qgis import processing
from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QImage
from viewing import on_map, windows

PANORAMA = '<meta xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" GPano:ProjectionType="equirectangular"/>'


def by_address(path):
    return {building["address"]: building for building in features(path, "buildings")}


def test_a_building_is_graded_with_one_key_and_keeps_a_note_that_is_left_half_typed(app, tab, path, hand):
    hand.click(next(iter(windows(path).values())).geometry().centroid())
    hand.press("d")
    count = by_address(path)["school"]["windows"]
    assert tab.results.buildings.topLevelItem(0).text(2) == f"1 of {count}, {count - 1} not assessed"
    for key in "e3n":
        hand.press(key)
    app.qtbot.keyClicks(hand.viewer.focusWidget(), "gable 5 cm, O'Neil")
    tab.controller.go(5)
    app.settle()
    school, depot = by_address(path).values()
    assert (school["grade"], school["note"], school["intact"]) == (
        "heavy",
        "gable 5 cm, O'Neil",
        len(windows(path)) - 1,
    )
    assert not depot["note"] and not depot["grade"] and not hand.viewer.building.texts["note"].text()
    hand.do("Undo")
    assert not by_address(path)["school"]["note"] and tab.controller.number() == 1 and not app.errors


def test_a_wall_and_a_photo_are_moved_with_a_click(app, tab, path, hand):
    depot, own = by_address(path)["depot"], set(windows(path))
    hand.click(next(iter(windows(path).values())).geometry().centroid())
    hand.press("b")
    assert not hand.viewer.isVisible()
    app.click(on_map(app, depot))
    assert hand.viewer.isVisible() and not features(path, "photos")[0]["assigned_building"]
    assert {window["building_id"] for window in windows(path).values()} == {depot["building_id"]}
    assert by_address(path)["depot"]["windows"] >= len(own) and by_address(path)["school"]["photos"] == 1
    hand.do("Undo")
    assert by_address(path)["depot"].attributes() == depot.attributes()
    tab.controller.go(3)
    hand.press("b")
    app.click(on_map(app, depot))
    assert by_address(path)["depot"]["photos"] == 2 and tab.results.photos.currentItem().text(2) == "assess"
    assert not app.errors


def test_with_no_footprints_photos_are_grouped_by_hand(app, tab, path, hand):
    with app.editing("buildings") as layer:
        layer.deleteFeatures(layer.allFeatureIds())
    tab.controller.go(3)
    hand.press("5")
    hand.do("Previous")
    hand.press("p")
    (building,) = features(path, "buildings")
    assert (building["grade"], building["photos"], building.hasGeometry()) == ("destroyed", 2, False)
    hand.press("b")
    app.click(place := on_map(app, features(path, "photos")[0], 30, 30))
    (building,) = features(path, "buildings")
    assert on_map(app, building) == pytest.approx(place, abs=2) and not app.errors
    hand.press("b", Qt.KeyboardModifier.ShiftModifier)
    assert [each["photos"] for each in features(path, "buildings")] == [1, 1]
    hand.do("Undo")
    assert [each["photos"] for each in features(path, "buildings")] == [2] and not app.errors


def test_a_building_with_no_photo_is_opened_from_the_map_and_graded(app, tab, path, hand):
    with app.editing("photos") as layer:
        layer.deleteFeature(5)
    app.click(on_map(app, by_address(path)["depot"]))
    hand.press("5")
    depot = by_address(path)["depot"]
    assert (depot["grade"], depot["photos"], depot["windows"]) == ("destroyed", 0, 0) and not app.errors


def test_a_late_photo_is_added_in_the_panel_and_by_processing(app, tab, street, path, hand):
    hand.press("2")
    hand.press("e")
    before = [window.attributes() for window in features(path, "windows")]
    tab.run.photos.setFilePath(str(path.parent))
    shutil.copy(street.photos / "3 no tags.png", path.with_name("6 late.png"))
    app.press(tab.run.again)
    app.settle()
    assert "Added 1 photo" in tab.run.outcome.text() and tab.results.photos.topLevelItem(5).text(2) == "copy"
    processing.run("mansard:windows", {"INPUT": str(street.photos / "dag två"), "OUTPUT": str(path), "UPDATE": True})
    app.settle()
    assert tab.results.photos.topLevelItemCount() == 7 and by_address(path)["school"]["grade"] == "moderate"
    assert [window.attributes() for window in features(path, "windows")][: len(before)] == before
    hand.do("Undo")
    assert {window["condition"] for window in windows(path).values()} == {"unassessed"}
    assert not app.errors and not list(path.parent.glob(".mansard*"))
    QgsProject.instance().clear()
    assert not tab.run.outcome.text() and not tab.run.again.isVisible() and not tab.run.photos.filePath()


def test_a_panorama_is_shown_and_corrected_in_views(app, tab, path, hand):
    from mansard.plugin.facades.quads import quad_of

    (picture := QImage(1200, 600, QImage.Format.Format_RGB32)).fill(0x808080)
    picture.save(str(path.with_name("panorama.jpg")))
    path.with_name("panorama.xmp").write_text(PANORAMA)
    tab.run.photos.setFilePath("")
    app.press(tab.run.again)
    app.settle()
    tab.controller.go(6)
    app.settle()
    while hand.viewer.loader.index:
        hand.do("Turn left")
    hand.do("Add")
    for corner in (corners := [(150, 250), (150, 330), (230, 330), (230, 250)]):
        hand.click(corner)
    (drawn,) = (window for window in windows(path, 6).values() if window["source"] == "drawn")
    assert sum(hand.view.shapes[drawn.id()].corners, ()) == pytest.approx(sum(corners, ()), abs=2)
    assert quad_of(drawn)[0][0] < 1200 < quad_of(drawn)[2][0] < 1300
    hand.do("Turn right")
    hand.do("Turn right")
    assert "view 3 of 8" in hand.viewer.windowTitle() and drawn.id() not in hand.view.shapes and not app.errors
