import numpy as np
import pytest
from mansard.engine.facades.geometry.quads import ordered
from mansard.engine.facades.geometry.window_grid import number_windows
from mansard.engine.synthetic.facades import random_walls

SIZE = 4000, 3000


def grid(rng, count, missing=0.2, noise=0.03, timid=0.0, tight=False):
    """Quads and their wall, storey and column. Each corner strays by `noise` of its window's width and height.

    `timid` takes that share of the slant out of each quad, as a model does that leans towards upright boxes.
    `tight` grows the windows until little wall is left between them.
    """
    slant = rng.uniform(-60, 60) if count == 1 else rng.uniform(25, 65)
    walls = random_walls(rng, rng.integers(2, 11), rng.integers(3, 11, count).tolist(), SIZE, slant)
    quads, truth = [], []
    for number, wall in enumerate(walls, 1):
        if tight:
            room = (wall.boxes[0, 1, 0] - wall.boxes[0, 0, 2], wall.boxes[0, 0, 1] - wall.boxes[1, 0, 3])
            wall.boxes[..., 2:] += room * rng.uniform(0.3, 0.85, 2)
        kept = rng.random(wall.boxes.shape[:2]) > missing
        places = np.argwhere(kept)
        quads.append(wall.quads()[kept])
        truth.append(np.c_[np.full(len(places), number), places - places.min(0) + 1])
    quads = np.concatenate(quads)
    upright = np.stack([(quads + quads[:, [1, 0, 3, 2]])[..., 0], (quads + quads[:, ::-1])[..., 1]], -1) / 2
    quads += timid * (upright - quads)
    return quads + noise * np.ptp(quads, axis=1, keepdims=True) * rng.normal(size=quads.shape), np.concatenate(truth)


def share_right(count, photos, seed=0, **options):
    rng, right = np.random.default_rng(seed), []
    for _ in range(photos):
        quads, truth = grid(rng, count, **options)
        right.extend((np.transpose(number_windows(quads, SIZE)) == truth).all(1))
    return np.mean(right)


@pytest.mark.parametrize("options", [{}, {"timid": 0.4}, {"tight": True}], ids=["plain", "timid", "tight"])
@pytest.mark.parametrize("walls", [1, 2])
def test_walls_storeys_and_columns_are_right_on_noisy_grids_with_windows_missing(walls, options):
    share = share_right(walls, 60, **options)
    print(f"{walls} wall(s) {options}: {share:.1%} right")
    assert share >= 0.95


def boxes(*places):
    return np.array([[(x, y), (x, y + 160), (x + 100, y + 160), (x + 100, y)] for x, y in places], float).reshape(
        -1, 4, 2
    )


def test_none_one_and_the_same_window_twice():
    assert not len(number_windows(boxes(), SIZE).wall)
    for count in 1, 2, 5:
        assert (np.array(number_windows(boxes(*[(50, 50)] * count), SIZE)) == 1).all()


def test_a_hidden_storey_keeps_its_number_and_paired_columns_skip_none():
    numbers = number_windows(boxes(*((x, y) for y in (1500, 1200, 600, 300) for x in (0, 150, 540, 690))), SIZE)
    assert numbers.storey[::4].tolist() == [1, 2, 4, 5] and numbers.column[:4].tolist() == [1, 2, 3, 4]


def test_a_stairwell_adds_no_storeys():
    flats = [(x, y) for y in (900, 600, 300) for x in (0, 250, 750, 1000)]
    numbers = number_windows(boxes(*flats, (500, 760), (500, 460)), SIZE)
    assert numbers.storey.max() == 3 and numbers.wall.max() == 1 and numbers.column[-1] == 3
    assert numbers.storey[-2:].tolist() == [0, 0]


def test_the_two_sides_of_a_street_seen_end_on_are_two_walls():
    places = [(x, y, z) for x in (-5, 4) for y in (-0.9, -3.9) for z in (8, 11, 14, 17)]
    corners = np.array(places)[:, None] + [(0, 0, 0), (0, 1.5, 0), (0, 1.5, 1.1), (0, 0, 1.1)]
    numbers = number_windows(ordered(corners[..., :2] / corners[..., 2:] * 3000 + (2000, 1500)), SIZE)
    assert numbers.wall.tolist() == [1] * 8 + [2] * 8 and numbers.storey.tolist() == ([1] * 4 + [2] * 4) * 2
    assert numbers.column.tolist() == [1, 2, 3, 4] * 2 + [4, 3, 2, 1] * 2


def test_a_tower_block_of_600_windows():
    (wall,) = random_walls(np.random.default_rng(1), 30, [20], SIZE, 30)
    numbers = number_windows(wall.quads().reshape(-1, 4, 2), SIZE)
    assert (np.c_[numbers.storey, numbers.column] == np.argwhere(np.ones((30, 20))) + 1).all()
