import numpy as np
import pytest
import shapely
from affine import Affine
from hypothesis import example, given, settings
from hypothesis import strategies as st
from mansard.engine.frames import as_complex, move_shapes, paint
from mansard.engine.roofs.detail import Detail
from mansard.engine.roofs.graph import Graph
from mansard.engine.roofs.reconstruction.overlaps import Neighbourhood
from mansard.engine.roofs.reconstruction.polygonize import RoofPrediction, polygonize
from mansard.engine.roofs.reconstruction.regularize import regular_outline, square
from mansard.engine.roofs.types import Detection, RoofCandidate
from mansard.engine.synthetic.houses import random_house

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)
seeds = given(st.integers(0, 10**6))
WORLD = shapely.box(-100, -100, 300, 300)
METRES = Affine.scale(0.2)


def polygonized(prediction, ground_from_crop=METRES, detail=Detail.FINE):
    return polygonize(prediction, ground_from_crop, detail)


def house_faces(rng):
    return move_shapes(~METRES, random_house(np.array([12.8, 12.8]), rng).faces)


def prediction_of(faces, rng, noise, spare=0, doubt=0.2):
    """All pairs of the true corners and some spare ones, the true edges scored high and the others low."""
    true = Graph.of_polygons(faces)
    corners = np.concatenate([true.corners + rng.normal(0, noise, true.corners.shape), rng.uniform(0, 128, (spare, 2))])
    pairs = np.column_stack(np.triu_indices(len(corners), 1))
    is_true = (pairs[:, None] == true.edges).all(2).any(1)
    scores = abs(is_true - rng.uniform(0, doubt, len(pairs)))
    maps = np.full((4, 64, 64), np.nan, np.float32)
    maps[0] = paint(shapely.union_all(faces), (128, 128), 2)
    return RoofPrediction(Graph(corners, pairs), scores, maps, 2), is_true


@seeded
@seeds
def test_a_fair_prediction_gives_the_true_faces(seed):
    rng = np.random.default_rng(seed)
    faces = house_faces(rng)
    candidate = polygonized(prediction_of(faces, rng, 0.3, spare=3, doubt=0.1)[0], Affine.identity())
    assert len(candidate.faces) == len(faces)
    assert all(
        shapely.area(shapely.symmetric_difference(face, candidate.faces)).min() < 0.15 * face.area for face in faces
    )


@seeded
@seeds
def test_an_outline_edge_that_was_missed_costs_no_face(seed):
    rng = np.random.default_rng(seed)
    faces = house_faces(rng)
    prediction, is_true = prediction_of(faces, rng, 0, doubt=0.005)
    outer = shapely.covers(shapely.union_all(faces).boundary, prediction.candidates.lines())
    prediction.scores[rng.choice(np.flatnonzero(is_true & outer))] = 0
    assert shapely.union_all(polygonized(prediction, Affine.identity()).faces).area == pytest.approx(
        shapely.area(faces).sum(), rel=0.1
    )


@seeded
@seeds
@example(95594)
def test_any_scores_give_roofs_that_tile_and_do_not_overlap(seed):
    rng = np.random.default_rng(seed)
    neighbourhood, roofs = Neighbourhood(WORLD), []
    for _ in range(3):
        faces, ground_from_crop = house_faces(rng), Affine.translation(*rng.uniform(0, 20, 2)) @ METRES
        candidate = polygonized(prediction_of(faces, rng, 2, spare=8, doubt=rng.uniform(0.2, 1))[0], ground_from_crop)
        roofs += neighbourhood.place(Detection(move_shapes(ground_from_crop, shapely.union_all(faces))), candidate)
    assert roofs
    for roof in roofs:
        assert roof.outline.is_valid and shapely.is_valid(roof.faces).all()
        # With simple lines, below, this is a valid coverage. GEOS misjudges one in which a hole touches its shell.
        assert shapely.area(roof.faces).sum() == pytest.approx(roof.outline.area, abs=1e-9)
        assert shapely.union_all(roof.faces).equals(roof.outline)
        assert min(map(len, roof.graph.neighbours())) >= 2
        assert shapely.multilinestrings(roof.graph.lines()).is_simple
        assert 0 <= roof.confidence <= 1
    outlines = [roof.outline for roof in roofs]
    assert shapely.union_all(outlines).area == pytest.approx(shapely.area(outlines).sum(), abs=1e-9)


def test_a_graph_that_does_not_close_keeps_the_prompts_outline():
    rng = np.random.default_rng(0)
    faces = house_faces(rng)
    prediction, _ = prediction_of(faces, rng, 0)
    prediction.scores[:] = 0
    prompt = move_shapes(METRES, shapely.union_all(faces))
    (roof,) = Neighbourhood(WORLD).place(Detection(prompt), polygonized(prediction, METRES))
    assert roof.source == "fallback" and roof.confidence <= 0.1
    assert roof.outline.symmetric_difference(prompt).area < 0.05 * prompt.area


def test_a_courtyard_of_the_prompt_is_no_face():
    ring = shapely.box(0, 0, 30, 30).difference(yard := shapely.box(10, 10, 20, 20))
    candidate = RoofCandidate(np.array([ring, yard]), 0.9, np.array([ring.exterior]), np.array([0.9]))
    (roof,) = Neighbourhood(WORLD).place(Detection(ring), candidate)
    assert roof.outline.equals(ring)


def test_squaring_makes_right_angles_and_leaves_hips():
    corners = np.array([[0, 0.1], [20, -0.1], [20.1, 10], [-0.1, 10.1], [5, 5.1], [15, 4.9]])
    edges = np.array([[0, 1], [1, 2], [2, 3], [3, 0], [4, 5], [0, 4], [3, 4], [1, 5], [2, 5]])
    graph = Graph(corners, edges).moved(Affine.rotation(33))
    squared = as_complex(square(graph, 0.3).corners)
    squared = squared[abs(as_complex(graph.corners)[:, None] - squared).argmin(1)]
    angles = np.angle(np.diff(squared[edges])[:, 0], deg=True)
    off = abs((angles - angles[0] + 45) % 90 - 45)
    assert off[:5].max() < 1e-6 and off[5:].min() > 40


def test_a_rounded_blob_becomes_a_few_corners():
    shape = shapely.box(0, 0, 20, 8).union(shapely.box(0, 0, 8, 20))
    outline = regular_outline(shape.buffer(-0.6).buffer(0.6), 0.7)
    assert len(outline.exterior.coords) == 7 and outline.symmetric_difference(shape).area < 0.1 * shape.area


NORTH, SOUTH, FLAT = (0, -1, 0), (0, 1, 0), (0, 0, 1)
HALVES = np.array([shapely.box(20, 30, 100, 56), shapely.box(20, 56, 100, 82)])


def with_slopes(faces, slopes, inner_score):
    """A sure outline, inner edges with one score, and an aspect field that has one slope for each face."""
    prediction, is_true = prediction_of(faces, np.random.default_rng(0), 0, doubt=0.005)
    outer = shapely.covers(shapely.union_all(faces).boundary, prediction.candidates.lines())
    prediction.scores[is_true & ~outer] = inner_score
    prediction.maps[1:] = np.tensordot(np.transpose(slopes), [paint(face, (128, 128), 2) for face in faces], 1)
    return prediction


@pytest.mark.parametrize(
    ("slopes", "inner_score", "count"),
    [((NORTH, SOUTH), 0.2, 2), ((NORTH, SOUTH), 0, 2), ((FLAT, FLAT), 0.45, 1), ((FLAT, FLAT), 0.95, 2)],
    ids=["a faint ridge", "a missed ridge", "a faint line on a flat roof", "a plain step"],
)
def test_the_aspect_field_settles_doubtful_edges(slopes, inner_score, count):
    candidate = polygonized(with_slopes(HALVES, slopes, inner_score), detail=Detail.MAIN)
    assert shapely.area(candidate.faces) == pytest.approx([80 * 52 * 0.2**2 / count] * count, rel=0.06)


def test_slopes_turn_with_the_crop():
    candidate = polygonized(with_slopes(HALVES, (NORTH, SOUTH), 1), Affine.rotation(90) @ METRES, Detail.MAIN)
    west_first = np.argsort(shapely.bounds(candidate.faces)[:, 0])
    assert candidate.slopes[west_first] == pytest.approx(np.array([[-1, 0, 0], [1, 0, 0]]), abs=0.1)


def test_the_detail_outline_has_no_inner_edge_however_likely():
    assert len(polygonized(with_slopes(HALVES, (NORTH, SOUTH), 1), detail=Detail.OUTLINE).faces) == 1


def test_a_sliver_needs_more_than_a_fair_score():
    sliver = shapely.Polygon([(20, 30), (30, 30), (20, 38)])
    faces = np.array([sliver, shapely.box(20, 30, 100, 82) - sliver])
    assert len(polygonized(with_slopes(faces, (NORTH, SOUTH), 0.7), detail=Detail.MAIN).faces) == 1


def test_a_courtyard_that_no_edge_shows_stays_a_hole():
    stadium = shapely.box(0, 0, 90, 60)
    candidate = RoofCandidate(np.array([stadium]), 0.9, np.array([stadium.exterior]), np.array([0.9]))
    (roof,) = Neighbourhood(WORLD).place(Detection(ring := stadium - shapely.box(15, 15, 75, 45)), candidate)
    assert roof.outline.equals(ring)
