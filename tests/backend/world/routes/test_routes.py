"""The map of where a fighter can walk, and the routes on it. Places are in Blender's world."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.geometry.rotations import UP, length, yaw_matrix
from marionette_fights.backend.world.routes.finding import find_route
from marionette_fights.backend.world.routes.search import cheapest_way
from marionette_fights.backend.world.routes.tiles import tile_at
from marionette_fights.backend.world.routes.walker import walker_of
from marionette_fights.backend.world.solver.compiling import compiled
from marionette_fights.backend.world.terrain.blocks import built_of
from marionette_fights.backend.world.terrain.formats.loading import load_terrain
from marionette_fights.backend.world.terrain.source import TerrainSource
from marionette_fights.backend.world.terrain.tavern import tavern
from marionette_fights.backend.world.terrain.terrain import Terrain
from marionette_fights.backend.world.terrain.underfoot import Use

FLOOR = ((1, -11, -0.2), (11, -1, 0))  # within one tile
SOUTH, NORTH = (6, -9, 0), (6, -3, 0)
QUICKLY = compiled(cheapest_way)


@pytest.fixture(scope="module")
def man(cast):
    return walker_of(cast[1])


def route(walker, terrain, start=SOUTH, goal=NORTH, may_jump=True, search=QUICKLY):
    return find_route(terrain, walker, axes.to_state(start), axes.to_state(goal), may_jump, search)


def across(height, *, above=0.0, thickness=0.2):
    return built_of([FLOOR, ((1, -6, above), (11, -6 + thickness, height))])


def with_door(width, left=8.0):
    return built_of([FLOOR, ((1, -6, 0), (left, -5.8, 3)), ((left + width, -6, 0), (11, -5.8, 3))])


def test_the_way_through_a_door_is_nearly_the_shortest(man):
    found = route(man, with_door(1.2))
    assert found.arrives and 1 < found.distances[-1] / (2 * math.hypot(2.3, 3)) < 1.1


@given(st.floats(0, 0.125), st.floats(0, 1.5))
@settings(max_examples=8)
def test_a_man_fits_any_real_door_and_no_slit(man, offset, yaw):
    def arrives(width):
        turned = [axes.to_blender(axes.to_state(each) @ yaw_matrix(yaw)) for each in (SOUTH, NORTH)]
        built = with_door(width, 6 + offset)
        return route(man, replace(built, vertices=built.vertices @ yaw_matrix(yaw)), *turned).arrives

    assert arrives(0.85) and not arrives(0.45)


def test_a_monster_needs_a_gate(cast):
    assert [route(walker_of(cast[0]), with_door(width, 4.0)).arrives for width in (1.2, 3.5)] == [False, True]


@pytest.mark.parametrize(("height", "jumps", "arrives"), [(0.3, 0, True), (0.75, 1, True), (1.3, 0, False)])
def test_a_fence_is_stepped_over_jumped_or_in_the_way(man, height, jumps, arrives):
    found = route(man, across(height, thickness=0.04))
    assert (found.is_take_off.sum(), found.arrives) == (jumps, arrives)


def test_nobody_jumps_where_a_few_steps_lead_round_or_over_a_marked_obstacle(man):
    table = route(man, built_of([FLOOR, ((5, -6, 0), (7, -5.5, 0.7))]))
    hedge = Terrain.joined([built_of([FLOOR]), built_of([((1, -6, 0), (11, -5.5, 0.3))]).marked(Use.OBSTACLE)])
    assert table.arrives and not table.is_take_off.any() and not route(man, hedge).arrives


@pytest.mark.parametrize(("room", "ducks", "arrives"), [(2.0, False, True), (1.35, True, True), (0.9, False, False)])
def test_a_beam_is_ducked_under(man, room, ducks, arrives):
    found = route(man, across(4, above=room))
    assert (found.must_duck.any(), found.arrives) == (ducks, arrives)


@pytest.mark.parametrize(("top", "goes_under"), [(0.75, False), (1.1, True)])
def test_a_small_fighter_goes_round_a_table_that_it_would_be_put_on(man, top, goes_under):
    small = man._replace(height=0.43, ducked=0.3, step=0.15, climb=0.2)
    found = route(small, built_of([FLOOR, ((5, -7, top - 0.05), (7, -5, top))]))
    assert found.arrives and (np.abs(found.points[:, 0] - 6).max() < 1) == goes_under


def test_the_gallery_is_reached_by_the_stairs_and_left_by_a_drop(man):
    inn, below, above = tavern(), (1, 0, 0), (1, 3.5, 2.8)
    up, down = route(man, inn, below, above), route(man, inn, above, below)
    assert up.arrives and up.points[:, 0].max() > 4.6 and np.abs(np.diff(up.points[:, 1])).max() < 0.2
    assert down.arrives and down.is_take_off.sum() == 1 and down.distances[-1] < 4.5
    assert route(man, inn, above, below, may_jump=False).distances[-1] == pytest.approx(up.distances[-1], rel=0.05)


@given(st.integers(0, 1000))
@settings(max_examples=12)
def test_a_route_keeps_clear_of_every_wall(man, seed):
    random = np.random.default_rng(seed)
    corners = random.uniform((1, -8, 0), (10, -5.5, 0), (7, 3))
    terrain = built_of([FLOOR, *((each, each + np.r_[random.uniform(0.05, 1.5, 2), 2.5]) for each in corners)])
    knees = route(man, terrain).points[:, None] + UP / 2
    assert length(np.diff(knees, axis=0)).max() < 3 * man.cell
    assert not terrain.walls.crossed(knees, knees + 0.7 * man.radius * yaw_matrix(np.arange(12) / 1.91)[..., 2]).any()


def test_the_planner_finds_the_same_route_without_compiling(man):
    assert np.array_equal(route(man, with_door(1.2), search=cheapest_way).points, route(man, with_door(1.2)).points)


def test_only_the_tiles_near_a_moved_rock_are_made_again(man):
    field = ((1, -11, -0.2), (55, -1, 0))
    before, after = (built_of([field, ((x, -6, 0), (x + 1, -5, 2))]) for x in (48, 50))
    assert [tile_at(before, man, each, 0) is tile_at(after, man, each, 0) for each in range(3)] == [True, True, False]


def test_the_tavern_of_the_scenes_is_the_one_that_is_built(root):
    shipped, built = load_terrain(TerrainSource("tavern.obj"), root / "scenes"), tavern()
    assert np.allclose(shipped.vertices[shipped.triangles], built.vertices[built.triangles], atol=1e-4)
