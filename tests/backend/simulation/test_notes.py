"""A director's notes are met, or else reported."""

from dataclasses import replace

import numpy as np
import pytest

from marionette_fights.backend.benchmark import notes
from marionette_fights.backend.errors import MarionetteError
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.simulation.snapshots import Snapshots
from marionette_fights.backend.world.choreography.choreography import Fighter, Lock
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.choreography.notes import Slow
from marionette_fights.backend.world.measures.slide import slide, sole_speeds
from marionette_fights.backend.world.measures.surface import Motion
from marionette_fights.backend.world.planner.changes import first_affected_step
from marionette_fights.backend.world.planner.planner import plan
from marionette_fights.backend.world.report.problem import describe
from marionette_fights.backend.world.report.report import build_report
from marionette_fights.backend.world.terrain.terrain import Terrain

IDLE = [{"frame": 0, "action": "idle"}]
RAISED = {"upper_arm.L": [0.924, 0, 0, 0.383], "forearm.L": [0.707, 0.707, 0, 0]}  # the second is a twist


def alone(last=80, **keys):
    return {"frames": [0, last], "fighters": [{"name": "a", "body": "hunter", "start": {"at": [0, 0]}, **keys}]}


def told(take):
    return {problem.kind: describe(problem) for problem in build_report(take).problems}


def test_whole_poses_from_other_takes_are_met_without_sliding(dynamics):
    found = notes.poses(dynamics, 4)
    assert found["degrees"] < 1 and found["metres"] < 0.005 and found["slide"] < 0.03


def test_a_pose_of_some_joints_is_held_between_steps_and_leaves_the_rest_free(play):
    take = play(
        **alone(actions=[{"frame": 0, "action": "walk"}], poses=[{"frame": 40, "hold": 9, "rotations": RAISED}])
    )
    turns, names = take.bodies[0].scene_pose.rotations, take.cast[0].skeleton.names
    for joint, turn in RAISED.items():
        assert np.abs(turns[40:50, names.index(joint)] @ turn).min() > 0.9995
    assert np.ptp(turns[40:50, names.index("thigh.L")], axis=0).max() > 0.05
    assert np.abs(np.diff(turns[:, names.index("forearm.L")], axis=0)).max() < 0.2


def test_a_fight_can_open_in_a_pose_and_go_straight_to_the_next(play):
    lowered = {"upper_arm.L": [0.924, 0, 0, -0.383]}
    take = play(
        **alone(30, actions=IDLE, poses=[{"frame": 0, "rotations": RAISED}, {"frame": 20, "rotations": lowered}])
    )
    arm = take.bodies[0].scene_pose.rotations[:21, take.cast[0].skeleton.names.index("upper_arm.L")]
    assert (np.diff(arm[:, 3] * np.sign(arm[:, 0])) < 0.01).all() and "missed_pose" not in told(take)


@pytest.mark.parametrize("trial", [notes.pins, notes.looks])
def test_pins_and_looks_hold_on_every_body(dynamics, trial):
    found = trial(dynamics, 4)
    assert found["met"] >= 0.75 and found["unreported"] == 0


def test_a_pin_follows_another_fighters_joint(play):
    pin = {"frames": [70, 90], "joint": "hand.L", "at": "b", "part": "upper_arm.R"}
    fighters = [
        {"name": "a", "body": "hunter", "start": {"at": [0, -3]}, "pins": [pin]},
        {"name": "b", "body": "hunter", "start": {"at": [0, 0]}, "actions": IDLE},
    ]
    take = play(frames=[0, 95], fighters=fighters)
    hand, arm = (
        played.scene_points[70:91, take.cast[0].skeleton.names.index(joint)]
        for played, joint in zip(take.bodies, ("hand.L", "upper_arm.R"), strict=True)
    )
    assert np.abs(hand - arm).max() < 0.005


def test_a_pin_out_of_reach_is_reported_with_its_shortfall(play):
    take = play(**alone(pins=[{"frames": [50, 60], "joint": "hand.L", "at": [0, -1, 4]}]))
    [problem] = [each for each in build_report(take).problems if each.kind == "missed_pin"]
    assert 1.5 < problem.size < 3 and take.bodies[0].planted[35:40].any(1).all()


def test_keys_that_contradict_each_other_are_both_named(play):
    rest = {joint: [1, 0, 0, 0] for joint in ("hips", "spine_1", "spine_2", "chest", "shoulder.L", *RAISED)}
    pose = {"frame": 50, "hold": 10, "rotations": rest, "hips": [0, 0.95, 0]}
    take = play(**alone(poses=[pose], pins=[{"frames": [52, 58], "joint": "hand.L", "at": [0, -0.5, 0.6]}]))
    assert told(take)["missed_pin"].endswith("against the pose on frames 50 to 60")
    path = [{"frame": 30, "at": [0, 0]}, {"frame": 50, "at": [3, 0]}]
    take = play(**alone(jumps=[{"frames": [40, 60], "to": [0, -3]}], path=path))
    assert told(take)["lost_key"].endswith("against the jump on frames 40 to 60")


def test_jumps_land_on_their_frame_and_fall_at_g(dynamics):
    found = notes.jumps(dynamics, 4)
    assert found["metres"] < 0.01 and 0.8 < found["least_gravity"] <= found["most_gravity"] < 1.2


def test_a_jump_crouches_before_and_after(play):
    hips = play(**alone(actions=IDLE, jumps=[{"frames": [30, 54], "to": [0, -2]}])).bodies[0].scene_points[:, 1, 1]
    assert max(hips[20:30].min(), hips[54:64].min()) < hips[0] - 0.15 and hips[42] > hips[0] + 0.5


def test_a_plunge_from_a_ledge_lands_its_hit(dynamics):
    assert notes.plunge(dynamics) <= 0.03


def test_a_path_over_an_edge_is_a_fall_and_a_jump_too_short_for_it_is_reported(play):
    path = [{"frame": 0, "at": [0, 2]}, {"frame": 80, "at": [0, -5]}]
    roots = play(notes.ledge(), **alone(path=path)).bodies[0].scene_points[:, 0, 1]
    falling = np.flatnonzero((roots > 0.01) & (roots < 2.99))
    assert len(falling) / 30 == pytest.approx(np.sqrt(2 * 3 / 9.81), abs=0.15)
    hasty = alone(start={"at": [0, 0.8]}, actions=IDLE, jumps=[{"frames": [30, 42], "to": [0, -3]}])
    assert "short_jump" in told(play(notes.ledge(), **hasty))


def test_slow_motion_plays_the_same_fight_smoothly(play):
    slash = alone(last=90, actions=[{"frame": 0, "action": "heavy_spin"}])
    plain, slowed = play(**slash), play(**slash, slow=[{"frames": [18, 78], "rate": 0.1, "ramp": 0}])
    assert np.array_equal(slowed.state, plain.state[: len(slowed.state)])
    # The finish solves other frames round this one, so only the steps are the same to the last bit.
    assert np.allclose(slowed.bodies[0].scene_points[78], plain.bodies[0].scene_points[24], atol=0.013)
    blade = slowed.bodies[0].scene_points[19:78, -1]
    speeds, bends = (np.linalg.norm(np.diff(blade, order, axis=0), axis=1) for order in (1, 2))
    assert np.sort(bends)[-3] < 0.1 * speeds.max()
    assert bends.max() < 0.26 * speeds.max()  # a ceiling at the measured value: the tip steps by 1.3 cm on one frame


def test_the_feet_of_a_walk_cycle_step_into_its_seam_and_do_not_slide(dynamics):
    take = simulate(dynamics, notes.looping(dynamics, 5), Terrain.flat())
    assert slide(*sole_speeds(Motion.of(take, 0)[-20:], take.terrain)) < 0.03


@pytest.mark.parametrize("seed", [0, 3])
def test_a_loops_seam_is_no_rougher_than_its_other_frames(dynamics, seed):
    fight = notes.looping(dynamics, seed)
    take = simulate(dynamics, fight, Terrain.flat())
    for body, played in enumerate(take.bodies):
        roots = played.scene_points[:, 0]
        assert notes.seam(take, body) <= 1 and (np.linalg.norm(roots[-1] - roots[0]) < 0.05) == (seed == 0)
    assert (
        first_affected_step(take, fight, take.cast, take.terrain, plan(fight, take.cast, take.terrain)) == fight.steps
    )


@pytest.mark.parametrize(
    "edit",
    [
        {"poses": [{"frame": 100, "rotations": RAISED}]},
        {"pins": [{"frames": [100, 110], "joint": "hand.L", "at": [1, 0, 1]}]},
        {"looks": [{"frames": [100, 110], "at": [4, 0, 1]}]},
        {"jumps": [{"frames": [95, 115], "to": [2, 2]}]},
        Slow((95, 115), 0.5),
    ],
)
def test_after_a_note_a_partial_run_equals_a_full_one(dynamics, edit):
    before, snapshots, flat = parse_choreography(alone(120)), Snapshots(), Terrain.flat()
    after = replace(before, slow=(edit,)) if isinstance(edit, Slow) else parse_choreography(alone(120, **edit))
    base = simulate(dynamics, before, flat, snapshots=snapshots)
    partial, full = simulate(dynamics, after, flat, base=base, snapshots=snapshots), simulate(dynamics, after, flat)
    step = first_affected_step(base, after, base.cast, flat, plan(after, base.cast, flat))
    assert step > 10 and np.array_equal(partial.state[:step], base.state[:step])
    unreached = slice(max(int(after.frame_at(step) - after.fps), 0))
    assert np.array_equal(partial.bodies[0].scene_points[unreached], base.bodies[0].scene_points[unreached])
    assert np.allclose(partial.bodies[0].scene_points, full.bodies[0].scene_points, atol=1e-6)
    assert not np.allclose(partial.bodies[0].scene_points, base.bodies[0].scene_points, atol=1e-3)


def test_a_fallen_body_gets_up_before_it_travels_to_a_lock(dynamics):
    source = simulate(dynamics, parse_choreography(alone(170, start={"at": [4, 0]}, actions=IDLE)), Terrain.flat())
    for frame, joins in ((10, True), (112, False)):
        fight = parse_choreography(alone(170, actions=[{"frame": frame, "action": "knock_down"}]))
        fight = replace(fight, locks=(Lock((160, 170), "kept"),))
        take = simulate(dynamics, fight, Terrain.flat(), sources={"kept": source})
        assert (not {"dragged", "leap", "too_fast"} & set(told(take))) == joins


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"poses": [{"frame": 5, "rotations": {"haed": [1, 0, 0, 0]}}]}, "no joint 'haed'.*head"),
        ({"poses": [{"frame": 5, "rotations": {"head": [0, 0, 0, 0]}}]}, "quaternion"),
        ({"pins": [{"frames": [5, 9], "joint": "hand.L"}]}, "either `at`"),
        ({"pins": [{"frames": [5, 9], "joint": "hand.L", "along": [[0, 0, 1]]}]}, "has 1 points; give 5"),
        ({"looks": [{"frames": [5, 9], "at": "nobody"}]}, "no fighter 'nobody'"),
        ({"jumps": [{"frames": [9, 5], "to": [0, 0]}]}, "swap them"),
        ({"jumps": [{"frames": [5, 9], "to": [99, 0]}]}, "no ground at"),
    ],
)
def test_a_note_that_makes_no_sense_is_refused(play, keys, words):
    with pytest.raises(MarionetteError, match=words):
        play(notes.ledge(), **alone(10, **keys))


def test_the_way_into_a_pose_with_no_foot_down_is_not_taken_for_a_hop(dynamics, play):
    """An arc for the centre of mass would fling the arms up, since the key has the legs."""
    rolling = play(**alone(last=30, actions=[{"frame": 0, "action": "roll"}]))
    weightless = Fighter(name="a", body="hunter", weight=0)  # or its balance would shift it too
    for row in (6, 10, 14):
        take = notes.noted(dynamics, 1, weightless, poses=(notes.pose_from(rolling, 0, row, 90),))
        played = take.bodies[0]
        assert np.abs(played.scene_points[60:91:3] - played.points[40:61:2]).max() < 0.15
