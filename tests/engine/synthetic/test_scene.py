import pytest
import shapely
from mansard.engine.synthetic.scene import render_scene


def test_a_seed_fixes_the_picture_and_the_labels_at_any_resolution(tmp_path):
    runs = [("a", 0.5, 1), ("b", 0.5, 1), ("c", 1.0, 1), ("d", 0.5, 2)]
    a, b, c, d = ([house.outline for house in render_scene(tmp_path / name, (1, 1), *rest)] for name, *rest in runs)
    assert a == b == c != d
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() != (tmp_path / "d").read_bytes()


def test_labels_are_exact(scene):
    assert {house.kind for house in scene.houses} == {"flat", "gabled", "hipped", "l_shaped"}
    assert all(shapely.coverage_is_valid(house.faces) for house in scene.houses)
    assert shapely.union_all(scene.outlines).area == pytest.approx(sum(outline.area for outline in scene.outlines))
