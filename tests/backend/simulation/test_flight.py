"""Flight on wings: keys, take-offs and landings, fights in the air, and locks and partial runs."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.benchmark.flight import fights, paths
from marionette_fights.backend.benchmark.targets import FIGHT_TARGETS, FLIGHT_TARGETS
from marionette_fights.backend.errors import ChoreographyError, TerrainError
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.simulation.snapshots import Snapshots
from marionette_fights.backend.world.body.body_mesh import build_mesh
from marionette_fights.backend.world.choreography.choreography import (
    ActionKey,
    Choreography,
    Fighter,
    Jump,
    Lock,
    PathKey,
    Start,
)
from marionette_fights.backend.world.choreography.grabs import Grab
from marionette_fights.backend.world.choreography.paths import path_heights, path_positions, place
from marionette_fights.backend.world.measures.grabs import grip_gaps
from marionette_fights.backend.world.measures.wings import flying_frames
from marionette_fights.backend.world.report.events import events_of
from marionette_fights.backend.world.report.report import build_report, problem_report
from marionette_fights.backend.world.take.take import Take
from marionette_fights.backend.world.terrain.terrain import Terrain

FLAT = Terrain.flat()
PATH = (PathKey(50, (0, 9)), PathKey(130, (0, -5, 6), fly=True), PathKey(220, (8, -15)))
DRAGON = Fighter(name="Rex", body="dragon", start=Start((0, 9), 0), actions=(ActionKey(1, "idle"),), path=PATH)
FLIGHT = Choreography((1, 260), fighters=(DRAGON,))


def with_path(*keys, **changes):
    return replace(FLIGHT.with_track(0, path=keys), **changes)


def roots_of(take):
    return take.bodies[0].scene_points[:, 0]


def hardest_acceleration(take):
    """Of the root, over three frames."""
    return np.linalg.norm(np.diff(roots_of(take)[::3], 2, axis=0), axis=1).max() * 10**2


def flight_events(take):
    events = events_of(take, [], take.choreography.frames)
    return [(each["type"], each["frame"]) for each in events if each["type"] in ("take_off", "landing")]


@pytest.fixture(scope="module")
def snapshots():
    return Snapshots()


@pytest.fixture(scope="module")
def flight(dynamics, snapshots):
    return Take.from_bytes(simulate(dynamics, FLIGHT, FLAT, snapshots=snapshots).to_bytes())


def test_random_flights_meet_their_targets_at_every_size(dynamics):
    found = paths.flights(dynamics, Fighter(name="Rex", body="dragon"), len(paths.SIZES))
    for name in ("key_miss", "wing_depth", "on_its_feet", "banks_in"):
        assert FLIGHT_TARGETS[name].is_met(found[name]), name
    assert FIGHT_TARGETS["jolt"].is_met(found["jolt"]) and FIGHT_TARGETS["slide"].is_met(found["slide"])
    assert FIGHT_TARGETS["worst_jolt"].is_met(max(found["take_off_jolt"], found["landing_jolt"]))
    assert found["crouch"] > 0.15 and found["bank"] > 8 and found["climbing_pitch"] > 8 > 0 > found["sinking_pitch"]
    assert found["climbing_beats"] > 1.15 * found["level_beats"]


def test_a_flight_has_events_and_is_neither_floating_nor_unsupported(flight):
    report = build_report(flight)
    assert flight_events(flight) == [("take_off", 50), ("landing", 220)]
    assert not report.problems and report.measures["floating"]["Rex"] == 0
    assert flight.action_names(100) == ["fly"] and flight.action_names(240) == ["idle"]
    without_wings = problem_report(replace(flight, aloft=None))
    assert "floating" in {problem.kind for problem in without_wings.problems}


def test_a_path_that_begins_and_ends_in_the_air_takes_off_and_lands_by_itself(dynamics):
    keys = PathKey(100, (3, -3, 5), fly=True), PathKey(150, (3, -12, 5), fly=True)
    take = simulate(dynamics, with_path(*keys, frames=(1, 300)), FLAT)
    roots = roots_of(take)
    assert [kind for kind, _ in flight_events(take)] == ["take_off", "landing"]
    assert roots[[0, -1], 1] == pytest.approx(0, abs=1e-4) and take.bodies[0].planted[-1].all()
    assert roots[[99, 149]] == pytest.approx(np.array([place(key.at) for key in keys]), abs=0.01)
    assert hardest_acceleration(take) < 15 and not problem_report(take).problems


def test_a_shot_that_opens_in_flight_is_under_way_and_passes_over_a_hill(dynamics):
    across = np.linspace(-40, 40, 41)
    x, z = np.meshgrid(across, across)
    corners = np.arange(41 * 41).reshape(41, 41)[:-1, :-1].reshape(-1, 1)
    triangles = (corners + np.array([0, 41, 1, 1, 41, 42])).reshape(-1, 3)
    hill = Terrain(np.stack([x, 7 * np.exp(-((z / 6) ** 2)), z], -1).reshape(-1, 3), triangles)
    keys = PathKey(-20, (0, 24, 3), fly=True), PathKey(160, (0, -24, 3), fly=True)
    take = simulate(dynamics, with_path(*keys, frames=(1, 150)), hill)
    roots = roots_of(take)
    assert flying_frames(take, 0).all() and np.diff(roots[:3, 2]) == pytest.approx(48 / 180, rel=0.02)
    assert (roots[:, 1] - hill.ground(roots, roots[:, 1]).height).min() > 1 and paths.wing_depths(take).max() == 0


def test_a_flyer_swoops_to_bite_and_falls_when_it_is_shot_dead(dynamics):
    found = fights.fights_in_the_air(dynamics, Fighter(name="Rex", body="dragon"), 1)
    assert found["bites_landed"] == found["shots_landed"] == found["fell"] == 1
    assert found["bite_key_miss"] < 0.01 and max(found["bite_depth"], found["fall_depth"]) < 0.02
    assert 0.8 < found["least_gravity"] <= found["most_gravity"] < 1.2


def test_a_flyer_swoops_to_seize_and_carries_its_prey_off(dynamics):
    keys = {0: (0, -22, 5), 30: (0, -14, 5), 150: (0, 14, 7)}
    dragon = Fighter(name="Rex", body="dragon", path=tuple(PathKey(*each, fly=True) for each in keys.items()))
    prey = Fighter(name="Ada", body="hunter", start=Start((1, 0)), actions=(ActionKey(0, "idle"),))
    fight = Choreography((0, 150), fighters=(dragon, prey), grabs=(Grab((90, 160), "Rex", "Ada"),))
    take = simulate(dynamics, fight, FLAT)
    assert take.grabs[0].has_held and grip_gaps(take, take.grabs[0]).max() < 0.02
    assert np.abs(roots_of(take)[150] - place(keys[150])).max() < 0.01
    assert take.bodies[1].scene_points[150, 1:, 1].min() > 6


def test_one_that_is_knocked_out_of_the_air_is_not_dragged_along_its_path(dynamics):
    felled = FLIGHT.with_track(0, actions=(ActionKey(110, "knock_down"),))
    take = simulate(dynamics, felled, FLAT)
    assert not flying_frames(take, 0)[115:].any() and flight_events(take) == [("take_off", 50)]
    assert roots_of(take)[170, 1] < 0.05 and np.linalg.norm(np.diff(roots_of(take), axis=0), axis=1).max() < 0.6
    assert (130, 130) in [each.frames for each in problem_report(take).problems if each.kind == "lost_key"]
    killed = simulate(dynamics, FLIGHT.with_track(0, actions=(ActionKey(110, "death"),)), FLAT)
    assert "lost_key" not in {each.kind for each in problem_report(killed).problems} and roots_of(killed)[-1, 1] < 0.05


def test_a_partial_run_equals_a_full_one(dynamics, flight, snapshots):
    edited = FLIGHT.with_track(0, actions=(*DRAGON.actions, ActionKey(150, "roar")))
    full = simulate(dynamics, edited, FLAT)
    partial = simulate(dynamics, edited, FLAT, base=flight, snapshots=snapshots)
    assert np.array_equal(partial.bodies[0].scene_points, full.bodies[0].scene_points)
    assert np.array_equal(full.state[:95], flight.state[:95]) and not np.array_equal(full.state, flight.state)
    from_rows = simulate(dynamics, edited, FLAT, base=flight)
    assert roots_of(from_rows) == pytest.approx(roots_of(full), abs=1e-3)
    assert from_rows.aloft == pytest.approx(full.aloft, abs=1e-3)


@pytest.mark.parametrize("keys", [(PATH[0], PathKey(130, (4, -5, 8), fly=True), PATH[2]), ()], ids=["moved", "removed"])
def test_a_lock_in_the_air_holds_whatever_becomes_of_the_keys(dynamics, flight, keys):
    locked = with_path(*keys, locks=(Lock((120, 150), "a"),), frames=(1, 290))
    take = simulate(dynamics, locked, FLAT, sources={"a": flight})
    assert np.array_equal(take.bodies[0].scene_points[119:150], flight.bodies[0].scene_points[119:150])
    assert [kind for kind, _ in flight_events(take)] == ["take_off", "landing"]
    assert hardest_acceleration(take) < 25 and take.bodies[0].planted[-1].all()


def test_keys_that_cannot_be_flown_are_refused(dynamics):
    with pytest.raises(ChoreographyError, match="Rex, path key on frame 130: it flies, and this wolf has no wingbeat"):
        simulate(dynamics, FLIGHT.with_track(0, body="wolf"), FLAT)
    with pytest.raises(TerrainError, match=r"at a height of -1, where the ground is at 0\.00; raise it"):
        simulate(dynamics, with_path(PathKey(9, (0, 0, -1), fly=True)), FLAT)
    with pytest.raises(ChoreographyError, match="frame 90: it cannot jump while it flies, on frames 50 to 220"):
        simulate(dynamics, FLIGHT.with_track(0, jumps=(Jump((90, 110), (3, -12)),)), FLAT)


def test_a_key_that_leaves_no_time_to_take_off_is_still_met(dynamics):
    keys = PathKey(8, (0, 6, 2), fly=True), PathKey(70, (0, -5, 4), fly=True)
    take = simulate(dynamics, with_path(*keys, frames=(1, 20)), FLAT)
    assert np.linalg.norm(roots_of(take)[take.row_of(8)] - place(keys[0].at)) < 0.01


@given(st.lists(st.tuples(st.integers(10, 90), st.floats(-20, 20), st.floats(0, 20)), min_size=2, max_size=5))
def test_a_flight_leaves_from_rest_passes_its_keys_and_stays_between_their_heights(legs):
    frames = np.cumsum([0, *(frames for frames, _, _ in legs)])
    keys = [PathKey(0, (0, 0, 0))]
    keys += [PathKey(int(at), (x, at / 9, z), fly=True) for at, (_, x, z) in zip(frames[1:], legs, strict=True)]
    heights = [key.at[2] for key in keys]
    assert path_heights(keys, heights, frames) == pytest.approx(heights)
    assert path_positions(keys, frames) == pytest.approx(np.array([place(key.at)[::2] for key in keys]), abs=1e-6)
    between = path_heights(keys, heights, np.arange(frames[-1]))
    assert between.min() > -1e-9 and between.max() < max(heights) + 1e-9
    soon = np.array([0.001])
    assert np.abs(path_positions(keys, soon)).max() < 1e-5 and path_heights(keys, heights, soon) < 1e-5


def test_each_wing_has_a_closed_web_that_faces_outwards(flight):
    skeleton = flight.cast[0].skeleton
    mesh, bare = build_mesh(skeleton), build_mesh(replace(skeleton, wings=()))
    web = mesh.triangles[len(bare.triangles) :]
    edges = {tuple(edge) for edge in web[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2).tolist()}
    assert edges and all((b, a) in edges for a, b in edges)
    for side in (1, -1):
        corners = mesh.vertices[web[side * mesh.vertices[web[:, 0], 0] > 0]]
        assert np.linalg.det(corners).sum() > 0  # six times its volume
