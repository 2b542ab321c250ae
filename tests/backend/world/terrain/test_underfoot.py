"""Ground as a foot meets it: gaps, grass, marks, and parts that move."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from marionette_fights.backend.errors import TerrainError
from marionette_fights.backend.world.geometry.rotations import unit, yaw_matrix
from marionette_fights.backend.world.solver.ground import floor_of, probe
from marionette_fights.backend.world.terrain.blocks import built_of
from marionette_fights.backend.world.terrain.movers import MAX_MOVERS, STILL, Mover
from marionette_fights.backend.world.terrain.terrain import Terrain
from marionette_fights.backend.world.terrain.underfoot import Use

FLOOR = ((-6, -6, -0.2), (6, 6, 0))
UNMOVED = [0.0, 0, 0, 1, 0, 0, 0]


def tiles(gap, yaw):
    corners = np.arange(-1, 1, 0.3 + gap)
    laid = built_of(((x, y, -0.05), (x + 0.3, y + 0.3, 0)) for x in corners for y in corners)
    return replace(laid, vertices=laid.vertices @ yaw_matrix(yaw))


def cards(count, both_sides=False):
    random = np.random.default_rng(0)
    feet = random.uniform(-2, 2, (count, 1, 3)) * (1, 0, 1)
    shape = np.array([[-0.1, 0, 0], [0.1, 0, 0], [0.1, 0.3, 0.1], [-0.1, 0.3, 0.1]])
    faces = [[0, 1, 2], [0, 2, 3]] + [[2, 1, 0], [3, 2, 0]] * both_sides
    vertices = feet + shape @ yaw_matrix(random.uniform(0, 6, count))
    return Terrain(vertices.reshape(-1, 3), (faces + 4 * np.arange(count)[:, None, None]).reshape(-1, 3))


def heights(terrain, reach):
    points = np.random.default_rng(1).uniform(-reach, reach, (3000, 3)) * (1, 0, 1)
    return terrain.ground(points, 0.0).height


@given(st.floats(0.001, 0.085), st.floats(0, 3))
@example(0.001, 0.8223541581036606)
@example(0.0003, 0.0)
def test_a_gap_narrower_than_a_foot_is_floor(gap, yaw):
    assert np.abs(heights(tiles(gap, yaw), 0.55)).max() < 1e-3


def test_a_wider_gap_is_a_hole():
    assert 0.3 < np.isnan(heights(tiles(0.15, 0.0), 0.9)).mean() < 0.7


@pytest.mark.parametrize("both_sides", [False, True])
def test_grass_is_no_ground_unless_it_is_marked(both_sides):
    floor, grass = built_of([FLOOR]), cards(300, both_sides)
    assert np.abs(heights(Terrain.joined([floor, grass]), 2)).max() < 1e-9
    assert heights(Terrain.joined([floor, grass.marked(Use.GROUND)]), 2).max() > 0.2


@pytest.mark.parametrize("size", [(0.1, 0.1, 0.1), (0.06, 0.06, 0.7), (0.2, 0.02, 0.9)])
def test_a_small_solid_is_not_taken_for_grass(size):
    terrain = built_of([FLOOR, ((0, 0, 0), size)])
    assert terrain.ground(np.array([0.01, 0, -0.01]), 0.0).height == pytest.approx(size[2])


def test_an_obstacle_stops_a_root_however_low_it_is():
    ends = np.array([[-2, 0.5, 0], [2, 0.5, 0]])
    kerb = built_of([((-1, -1, 0), (1, 1, 0.1))])
    plain, marked = (Terrain.joined([built_of([FLOOR]), each]) for each in (kerb, kerb.marked(Use.OBSTACLE)))
    assert marked.barriers.crossed(*ends) and not marked.walls.crossed(*ends) and not plain.barriers.crossed(*ends)


def with_lift(last_placing):
    lift = Mover(built_of([((-1, -1, 0), (1, 1, 0.2))]), np.array([UNMOVED, last_placing]), first_frame=10)
    return replace(built_of([FLOOR]), movers=(lift,))


def test_a_mover_is_where_it_is_on_each_frame():
    terrain, frames = with_lift([0, 0.5, 0, 1, 0, 0, 0]), [0, 10.5, 11, 99]
    ground = terrain.on(frames).ground(np.tile([[0.0, 0, 0], [3, 0, 0]], (4, 1, 1)), 0.0)
    assert np.allclose(ground.height, [[0.2, 0], [0.45, 0], [0.7, 0], [0.7, 0]])
    assert (ground.mover == [0, STILL]).all()
    assert np.allclose(terrain.on(10).carried(np.zeros((2, 3)), [0, STILL], 11), [[0, 0.5, 0], [0, 0, 0]])


@given(st.integers(0, 1000))
def test_a_tilted_mover_is_the_same_to_the_solver_and_as_a_still_mesh(seed):
    random = np.random.default_rng(seed)
    turn = unit(np.r_[1.0, random.uniform(-0.1, 0.1, 3)])
    terrain = with_lift([*random.uniform(0.1, 0.3, 3), *turn]).on(11)
    points = random.uniform(-0.3, 0.3, (10, 3))
    moving, frozen = (each.ground(points, 0.3) for each in (terrain, terrain.frozen()))
    compiled = [probe(floor_of(terrain), x, z, 0.3)[0] for x, _, z in points.tolist()]
    assert np.allclose(moving.height, frozen.height) and np.allclose(compiled, frozen.height)
    assert np.allclose(moving.normal, frozen.normal)


def test_marks_and_movers_are_stored():
    terrain = replace(with_lift([0, 0.5, 0, 1, 0, 0, 0]), uses=np.full(12, Use.OBSTACLE, np.uint8))
    assert Terrain.from_arrays(terrain.to_arrays()).digest == terrain.digest
    assert len({terrain.digest, replace(terrain, uses=None).digest, terrain.still.digest}) == 3


def test_bad_movers_are_refused():
    with pytest.raises(TerrainError, match="no place and rotation"):
        with_lift([0, np.nan, 0, 1, 0, 0, 0])
    with pytest.raises(TerrainError, match="move on their own"):
        replace(built_of([FLOOR]), movers=with_lift(UNMOVED).movers * (MAX_MOVERS + 1))


@pytest.mark.parametrize("lean", [0.0, 1e-7])
def test_an_upright_sheet_may_move_over_a_floor_or_stand_by_one_that_moves(lean):
    sheet = Terrain(np.array([[-2, 0, 0], [2, 0, 0], [2, 3, lean], [-2, 3, lean]]), np.array([[0, 1, 2], [0, 2, 3]]))
    floor, ends = built_of([FLOOR]), np.array([[0, 1.0, -1], [0, 1.0, 1]])
    for still, moving in ((floor, sheet), (sheet, floor)):
        terrain = replace(still, movers=(Mover(moving, np.array([UNMOVED]), 0),)).on(0)
        assert np.allclose(terrain.ground(ends, 0.0).height, 0) and terrain.walls.crossed(*ends)
    assert terrain.still.is_open_country  # so no route is looked for on the sheet alone
    with pytest.raises(TerrainError, match="nothing to stand on"):
        sheet.index()
