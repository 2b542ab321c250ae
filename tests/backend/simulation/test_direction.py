"""Keys are obeyed, by the shipped pack."""

from dataclasses import replace

import numpy as np
import pytest

from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.geometry.rotations import matrix_from, wrap, yaw_of
from marionette_fights.backend.world.report.measures import hit_gap
from marionette_fights.backend.world.report.report import build_report
from marionette_fights.backend.world.terrain.terrain import Terrain


def keys(*pairs):
    return {"actions": [{"frame": frame, "action": action} for frame, action in pairs]}


def joint(take, body, name):
    """Its path in the root's frame."""
    played = take.bodies[body]
    offsets = played.scene_points[:, take.cast[body].skeleton.names.index(name)] - played.scene_points[:, 0]
    return np.einsum("fi,fij->fj", offsets, matrix_from(played.scene_pose.rotations[:, 0]))


@pytest.mark.parametrize("temperature", [0, 0.9])
def test_an_action_key_changes_nothing_before_its_step(play, hills, temperature):
    one, other = (
        play(hills, frames=[1, 120], seed=3, temperature=temperature, hunter=keys((20, "guard"), (63, action)))
        for action in ("roll", "slash")
    )
    assert one.state[:41].tobytes() == other.state[:41].tobytes()
    assert (one.state[41:] != other.state[41:]).any(1).all()
    assert (one.action_names(63)[1], other.action_names(63)[1]) == ("roll", "slash")


def test_seeds_repeat_and_differ_and_do_not_matter_at_temperature_zero(play):
    def state(seed, temperature):
        return play(frames=[1, 150], seed=seed, temperature=temperature).state.tobytes()

    assert state(1, 0.9) == state(1, 0.9) != state(2, 0.9)
    assert state(1, 0) == state(2, 0)


@pytest.mark.parametrize(("fps", "first"), [(23.976, 1001), (24, -40), (25, 1), (30, 1), (60, 0), (12, 1)])
def test_path_keys_are_met_on_their_own_frames(play, hills, fps, first):
    path = [
        {"frame": first + round(1.5 * fps) + 1, "at": [1, -5], "heading": 90},
        {"frame": first + round(2.5 * fps), "at": [4, -4]},
        {"frame": first + round(3.5 * fps) + 1, "at": [5, -1.5], "heading": 200},
    ]
    take = play(
        hills, fps=fps, frames=[first, first + round(4 * fps)], hunter={"path": path}, monster=keys((first, "idle"))
    )
    pose = take.bodies[1].scene_pose
    for key in path:
        row = take.row_of(key["frame"])
        assert np.allclose(axes.to_blender(pose.root[row])[:2], key["at"], atol=1e-6)
        assert pose.root[row, 1] == pytest.approx(hills.ground(pose.root[row], 0.0).height)
        if "heading" in key:
            assert abs(wrap(yaw_of(matrix_from(pose.rotations[row, 0])) - np.radians(key["heading"]))) < 1e-4
    assert np.linalg.norm(np.diff(pose.root, axis=0), axis=1).max() * fps < 8, "it travels to the first key"


def test_loops_hold_one_shots_hand_back_and_death_holds(play):
    take = play(
        frames=[1, 330],
        hunter=keys((1, "guard"), (100, "roll"), (200, "death")),
        monster=keys((1, "idle"), (90, "free")),
    )
    monster, hunter = zip(*(take.action_names(frame) for frame in take.frames), strict=True)
    assert set(hunter[:98]) == {"guard"} and set(hunter[99:126]) == {"roll"} and set(hunter[199:]) == {"death"}
    assert set(hunter[130:198]) - {"roll", "guard"}
    assert set(monster[:88]) == {"idle"} and len(set(monster[89:])) > 1


def test_a_repeated_key_restarts_and_speed_scales(play):
    actions = [{"frame": 0, "action": "slash"}, {"frame": 10, "action": "slash", "speed": 2}]
    progress = play(frames=[0, 16], fps=20, hunter={"actions": actions}).progress[:, 1]
    assert progress[10] == 0 and progress[14] == pytest.approx(progress[8])


def test_the_moves_are_what_their_names_say(play):
    apart = {"start": {"at": [0, -14]}}
    take = play(
        frames=[0, 270],
        hunter={**apart, **keys((0, "roll"), (30, "idle"), (60, "slash"), (100, "idle"))},
        monster=keys((0, "tail_sweep"), (85, "bite"), (145, "roar")),
    )
    assert (joint(take, 1, "crown") - joint(take, 1, "hips"))[:28, 1].min() < -0.1, "a roll goes head over heels"
    assert take.bodies[1].scene_points[0, 0, 2] - take.bodies[1].scene_points[30, 0, 2] > 2.5
    blade = joint(take, 1, "weapon_tip")[60:95]
    assert blade[:, 1].max() > 2.2 and blade[:, 2].max() > 1.7
    assert joint(take, 0, "tail_tip")[:80, 2].max() > 3, "the tail comes round to the front"
    assert 0.9 < joint(take, 0, "jaw_tip")[111, 1] < 1.5, "a bite comes down to the hunter's chest"
    gape = np.linalg.norm(joint(take, 0, "snout") - joint(take, 0, "jaw_tip"), axis=1)
    assert gape[145:265].max() > 1.7 * gape[0]


def test_a_hit_closes_in_and_times_its_impact(play):
    hit = {"frame": 111, "by": "hunter", "action": "slash", "reaction": "flinch"}
    take = play(frames=[1, 130], hits=[hit], monster=keys((1, "idle")))
    progress = np.interp(take.choreography.step_at(111), np.arange(len(take.state)), take.progress[:, 1])
    assert progress == pytest.approx(take.cast[1].actions.find("slash").impact.progress)
    assert take.action_names(114) == ["flinch", "slash"]
    assert build_report(take).hits[0].landed


def test_an_unreachable_hit_reports_its_gap(play):
    hit = {"frame": 25, "by": "hunter", "action": "slash"}
    [result] = build_report(play(frames=[1, 30], hits=[hit], hunter={"start": {"at": [0, -30]}})).hits
    assert not result.landed and result.gap > 20


def test_keys_that_beat_the_rules_are_reported(play):
    heights = np.zeros((41, 41))
    heights[:, 30:] = 6
    path = [{"frame": 1, "at": [-9, 4]}, {"frame": 60, "at": [4, 4]}, {"frame": 80, "at": [15, 4]}]
    hunter = {"path": path, **keys((100, "roll"), (101, "stab"))}
    take = play(Terrain.from_heights(heights, (40, 40)), frames=[1, 110], hunter=hunter, monster=keys((1, "idle")))
    assert {problem.kind for problem in build_report(take).problems} >= {"overlap", "too_fast", "wall", "lost_key"}


@pytest.mark.parametrize(("by", "action"), [("hunter", "slash"), ("monster", "bite")])
def test_a_near_miss_stays_just_clear_for_its_whole_swing(play, by, action):
    """At a lower frame rate, a blade passes its nearest place between two frames."""
    take = play(frames=[4, 860], fps=240, hits=[{"frame": 800, "by": by, "action": action, "reaction": "miss"}])
    gaps = [hit_gap(take, replace(take.choreography.hits[0], frame=frame)) for frame in range(768, 833)]
    assert 0.1 < min(gaps) < 0.45 and not any("hit" in problem.kind for problem in build_report(take).problems)


def test_a_pinned_attacker_bends_to_its_target_and_the_target_is_not_moved(play):
    hunter = {"path": [{"frame": frame, "at": [0, 2.0], "heading": 180} for frame in (1, 60)]}
    fields = {"frames": [1, 60], "hunter": hunter, "monster": keys((1, "idle"))}
    aimed, plain = (
        play(**fields, hits=[{"frame": 45, "by": "hunter", "action": "slash", **part}])
        for part in ({"part": "neck_2"}, {})
    )
    assert hit_gap(aimed, aimed.choreography.hits[0]) < 0.05 < 0.3 < hit_gap(plain, aimed.choreography.hits[0])
    assert np.abs(aimed.bodies[0].scene_points[:45, 0] - [0, 0, -4]).max() < 0.05
    assert np.allclose(aimed.bodies[1].scene_points[:, 0], [0, 0, -2], atol=1e-6)


def test_a_path_is_entered_and_left_smoothly(play):
    path = [{"frame": 60, "at": [5, -5]}, {"frame": 80, "at": [5, -1]}]
    take = play(
        frames=[0, 100], fps=20, hunter={"path": path, **keys((0, "idle"), (2, "free"))}, monster=keys((0, "idle"))
    )
    changes = np.linalg.norm(np.diff(take.bodies[1].points[:, 0], 2, axis=0), axis=1) * 20  # metres a second, per step
    assert changes[52:66].max() < 0.6 and changes[77:84].max() < 1.5


def test_no_limb_flies_off_when_a_calm_action_follows_a_fast_one(play):
    monster = keys((0, "charge"), (25, "idle"), (50, "swipe"), (63, "idle"), (90, "stomp"), (104, "idle"))
    take = play(frames=[0, 130], fps=20, monster=monster, hunter={"start": {"at": [0, -60]}, **keys((0, "idle"))})
    for name in ("toe.L", "toe.R", "claw.R", "snout"):
        path = joint(take, 0, name)
        assert np.linalg.norm(path[[*range(40, 50), *range(78, 90), *range(119, 130)]] - path[-1], axis=1).max() < 0.8


def test_a_near_miss_that_touches_on_another_frame_of_its_swing_is_a_problem(play):
    take = play(frames=[1, 115], hits=[{"frame": 100, "by": "hunter", "action": "slash"}])
    early = replace(take.choreography.hits[0], frame=97, reaction="miss")
    report = build_report(replace(take, choreography=replace(take.choreography, hits=(early,))))
    assert report.hits[0].gap > 0.1 and "unwanted_hit" in {problem.kind for problem in report.problems}
