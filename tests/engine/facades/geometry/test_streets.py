"""Walls and storeys where a photo or a panorama shows several houses."""

import numpy as np
import pytest
from mansard.engine.facades.geometry.levelling import level_rays
from mansard.engine.facades.geometry.quads import ordered
from mansard.engine.facades.geometry.seams import joined
from mansard.engine.facades.geometry.window_grid import number_windows
from mansard.engine.io.photos.camera import Camera, bearings_of
from terrace import house, seen, terrace

PHONE, PANORAMA = Camera((4000, 3000), 67), Camera((6000, 3000), 360)
STREET = [house(-20, 8, 4, 15), house(-20, 6, 3, 15) * (-1, 1, -1)]


def numbered(quads, camera):
    return number_windows(quads, camera.size, camera.field_of_view)


def test_a_near_and_a_far_house_are_two_walls():
    quads, truth = seen([house(-8, 15, 3, 3), house(3, 45, 8, 5)], PHONE, pitch=12)
    numbers = numbered(quads, PHONE)
    assert (np.c_[numbers.wall - 1, numbers.storey] == truth).all()


@pytest.mark.parametrize(("distance", "yaw"), [(20, 10), (10, 45)])
def test_the_storeys_of_houses_on_a_slope_do_not_add_up(distance, yaw):
    rng, right = np.random.default_rng(1), []
    for _ in range(10):
        quads, truth = seen(terrace(rng, distance, 7), PHONE, yaw, 15, rng)
        storeys = numbered(quads, PHONE).storey
        assert storeys.max() <= 7
        right.extend(storeys == truth[:, 1])
    assert np.mean(right) > 0.9


@pytest.mark.parametrize("yaw", [0, 37, 90])
def test_each_side_of_a_street_is_one_wall_all_round_a_panorama(yaw):
    quads, truth = seen(STREET, PANORAMA, yaw)
    numbers = numbered(quads, PANORAMA)
    assert len({*zip(truth[:, 0], numbers.wall, strict=True)}) == numbers.wall.max() == 2
    assert (numbers.storey == truth[:, 1]).all() and (numbers.column == np.tile(np.arange(1, 16), 7)).all()


@pytest.mark.parametrize("yaw", [0, 11, 22.5])
def test_a_window_in_several_views_is_kept_once_and_whole(yaw):
    quads, found = seen(STREET, PANORAMA, yaw)[0], []
    for view in PANORAMA.views:
        own = PANORAMA.to_view(view, quads)
        own = ordered(own[((own > 0) & (own < view.size)).all(2).any(1)].clip(0, view.size))
        found.append((own, np.ones(len(own))))
    kept = joined(PANORAMA, found)[0]
    assert len(kept) == len(quads) and abs(kept[:, None] - quads).max((2, 3)).min(0).max() < 0.01


def test_a_tilted_cameras_rays_are_levelled():
    corners = house(-6, 12, 4, 5, ground=3)
    quads, _ = seen([corners], PHONE, 0, 30)
    assert bearings_of(level_rays(quads, PHONE)) == pytest.approx(bearings_of(corners.reshape(-1, 4, 3)), abs=0.3)


def test_scattered_windows_as_of_a_far_town_have_no_storeys():
    rng = np.random.default_rng(0)
    squares = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) * rng.uniform(6, 20, (300, 1, 2))
    assert not numbered(squares + rng.uniform(50, 2900, (300, 1, 2)), PHONE).storey.any()


def test_any_quadrangles_get_a_wall():
    rng = np.random.default_rng(0)
    for camera in [PHONE, PANORAMA] * 10:
        middles = rng.uniform(0.08, 0.92, (rng.integers(1, 20), 1, 2)) * camera.size
        quads = ordered(
            middles + np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) * rng.uniform(5, 200, (len(middles), 4, 2))
        )
        assert numbered(quads, camera).wall.min() == 1
