"""Notes on a take: partial runs, locks, splices and ranges that are rolled again."""

from dataclasses import replace

import numpy as np
import pytest

from marionette_fights.backend.benchmark.joins import join_jolt
from marionette_fights.backend.errors import ChoreographyError
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.simulation.snapshots import Snapshots
from marionette_fights.backend.world.body.bridge import world_points
from marionette_fights.backend.world.choreography.choreography import (
    ActionKey,
    Hit,
    Lock,
    PathKey,
    Reroll,
    Start,
    Track,
)
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.report.report import build_report
from marionette_fights.backend.world.take.take import Take
from marionette_fights.backend.world.terrain.terrain import Terrain

FIGHT = parse_choreography(
    {
        "frames": [1001, 1200],
        "seed": 5,
        "hunter": {"actions": [{"frame": 1150, "action": "roll_left"}]},
        "hits": [{"frame": 1080, "by": "hunter", "action": "slash"}],
    }
)
LATER = replace(FIGHT, hunter=Track(actions=(ActionKey(1158, "roll_left"),)))
LOCK = (1121, 1160)
REACH = 30  # frames before the first step that changes, which the finish may change too


@pytest.fixture(scope="module")
def snapshots():
    return Snapshots()


@pytest.fixture(scope="module")
def first(dynamics, hills, snapshots):
    return Take.from_bytes(simulate(dynamics, FIGHT, hills, snapshots=snapshots).to_bytes())


def rows(take, body, frames):
    """Everything that a lock holds, as bytes."""
    played, scene = take.bodies[body], slice(take.row_of(frames[0]), take.row_of(frames[1]) + 1)
    steps = slice(int(np.ceil(take.choreography.step_at(frames[0]))), int(take.choreography.step_at(frames[1])) + 1)
    arrays = (played.scene_points[scene], played.scene_pose.rotations[scene], played.scene_pose.hips[scene])
    return [
        each.tobytes() for each in (*arrays, played.points[steps], played.planted[steps], take.actions[steps, body])
    ]


def same(one, other, frames):
    return all(rows(one, body, frames) == rows(other, body, frames) for body in range(2))


def counted(dynamics, *arguments, **options):
    """The take, and the step that its run began on."""
    begun = []
    take = simulate(dynamics, *arguments, watch=lambda run: begun.append(run.first), **options)
    return take, begun[0] if begun else None


@pytest.mark.parametrize(
    ("edited", "step"),
    [
        (LATER, 99),
        (replace(FIGHT, monster=Track(actions=(ActionKey(1008, "roar"),))), 4),
        (replace(FIGHT, hits=(*FIGHT.hits, Hit(1190, "monster", "bite", "head"))), 66),
        (replace(FIGHT, frames=(1001, 1230)), 133),
    ],
)
def test_from_a_snapshot_a_partial_run_equals_a_full_one(dynamics, hills, first, snapshots, edited, step):
    partial, begun = counted(dynamics, edited, hills, base=first, snapshots=snapshots)
    full = simulate(dynamics, edited, hills)
    assert begun == step and partial.state.tobytes() == full.state.tobytes() and same(partial, full, edited.frames)


def test_without_a_snapshot_it_goes_on_from_the_stored_rows(dynamics, hills, first):
    take, begun = counted(dynamics, LATER, hills, base=first)
    assert begun == 99 and same(take, first, (1001, 1148 - REACH)) and take.action_names(1158)[1] == "roll_left"
    assert take.state[:begun].tobytes() == first.state[:begun].tobytes()
    for body in range(2):
        assert join_jolt(take, body, begun) < max(1, 1.1 * join_jolt(first, body, begun))  # which has no join there
        assert np.abs(world_points(take.state, take.origins[body], body) - take.bodies[body].points).max() < 1e-4


@pytest.mark.parametrize("frame", range(1100, 1112))
def test_an_edit_changes_no_frame_over_a_second_before_its_first_step(dynamics, hills, frame):
    """Both are full runs, so nothing is copied. The edits fall on each step of one of the finish's windows."""
    leaping = ActionKey(1088, "heavy_spin")
    plain = replace(FIGHT, frames=(1040, 1130), hits=(), hunter=Track(actions=(leaping,)))
    edited = replace(plain, hunter=Track(actions=(leaping, ActionKey(frame, "roll_left"))))
    one, other = simulate(dynamics, plain, hills), simulate(dynamics, edited, hills)
    first_changed = int(np.flatnonzero((one.state != other.state).any(1))[0])
    assert same(one, other, (1040, int(plain.frame_at(first_changed)) - REACH))
    assert not same(one, other, (1040, frame - 1))


def test_only_ground_that_a_body_comes_near_counts(dynamics, hills, first):
    def raised(around, radius):
        near = np.linalg.norm((hills.vertices - around)[:, ::2], axis=1) < radius
        return Terrain(hills.vertices + 0.2 * near[:, None] * [0, 1, 0], hills.triangles)

    assert counted(dynamics, FIGHT, raised([30, 0, 30], 3), base=first)[1] is None
    assert counted(dynamics, replace(FIGHT, frames=(1001, 1010)), raised([0, 0, 4], 2), base=first)[1] == 0


def test_a_lock_alone_changes_nothing(dynamics, hills, first):
    take, begun = counted(dynamics, replace(FIGHT, locks=(Lock(LOCK, "a"),)), hills, base=first, sources={"a": first})
    assert begun is None and same(take, first, FIGHT.frames)


def test_a_lock_survives_other_keys_seed_and_terrain_and_reports_what_it_overrules(dynamics, hills, first):
    hunter = Track(Start((2, -6)), (ActionKey(1140, "heavy"),), (PathKey(1150, (9, 9)),))
    edited = replace(FIGHT, seed=6, hits=(), hunter=hunter, locks=(Lock(LOCK, "a"),))
    take = simulate(dynamics, edited, Terrain(hills.vertices - [0, 0.15, 0], hills.triangles), sources={"a": first})
    assert same(take, first, LOCK) and not same(take, first, (1001, 1100))
    for body in range(2):
        assert np.abs(world_points(take.state, take.origins[body], body) - take.bodies[body].points).max() < 1e-4
        for step in (80, 107):  # the locked take may have a pop of its own there
            assert join_jolt(take, body, step) < max(1, 1.1 * join_jolt(first, body, step))
    found = {(problem.kind, problem.body, problem.frames[0]) for problem in build_report(take).problems}
    assert found >= {("locked_key", "hunter", 1140), ("locked_key", "hunter", 1150), ("locked_ground", "monster", 1121)}


@pytest.mark.parametrize("timing", [{"frames": (1102, 1170)}, {"frames": (1100, 1170), "fps": 24}])
def test_a_lock_keeps_its_frames_when_the_steps_move(dynamics, hills, first, timing):
    take = simulate(dynamics, replace(FIGHT, locks=(Lock(LOCK, "a"),), **timing), hills, sources={"a": first})
    assert all(rows(take, body, LOCK)[:3] == rows(first, body, LOCK)[:3] for body in range(2))


def test_the_other_body_responds_to_a_locked_one(dynamics, hills, first):
    def beside(hunter):
        fight = replace(FIGHT, frames=(1001, 1120), hits=(), locks=(Lock((1001, 1120), "a", "hunter"),))
        return simulate(dynamics, fight, hills, sources={"a": hunter})

    away = replace(FIGHT, frames=(1001, 1120), hits=(), hunter=Track(Start((0, -4)), (ActionKey(1001, "run_left"),)))
    one, other = beside(first), beside(simulate(dynamics, away, hills))
    assert rows(one, 1, (1001, 1120)) == rows(first, 1, (1001, 1120))
    assert np.linalg.norm(one.bodies[0].points[-1, 13] - other.bodies[0].points[-1, 13]) > 0.5


def test_a_range_is_rolled_again_and_the_rest_is_kept(dynamics, hills, first):
    fight = replace(FIGHT, rerolls=(Reroll((1090, 1140), 11),))
    take = simulate(dynamics, fight, hills, base=first, keep_from=1185)
    assert same(take, first, (1001, 1090 - REACH)) and same(take, first, (1185, 1200)) and take.choreography == fight
    assert take.state[:60].tobytes() == first.state[:60].tobytes()
    assert (take.actions[60:93] != first.actions[60:93]).any()


@pytest.mark.parametrize(
    ("locks", "words"),
    [
        ((Lock((1, 9), "a"),), "only has frames 1001 to 1200"),
        ((Lock(LOCK, "c"),), "'c' was not supplied"),
        ((Lock(LOCK, "a"), Lock((1150, 1170), "b", "hunter")), "different motion on frames 1150 to 1160"),
    ],
)
def test_locks_that_cannot_hold_are_refused(dynamics, hills, first, locks, words):
    moved = replace(first, bodies=tuple(replace(body, scene_points=body.scene_points + 1) for body in first.bodies))
    with pytest.raises(ChoreographyError, match=words):
        simulate(dynamics, replace(FIGHT, locks=locks), hills, sources={"a": first, "b": moved})
