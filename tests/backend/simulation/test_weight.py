"""Momentum, traction, heft, wounds and holds, with the shipped bodies."""

import numpy as np
import pytest

from marionette_fights.backend.world.body.bridge import world_rotations
from marionette_fights.backend.world.body.skeleton import HIPS, ROOT
from marionette_fights.backend.world.measures.support import unsupported_in
from marionette_fights.backend.world.report.report import build_report, problem_report
from marionette_fights.backend.world.report.spans import action_spans
from marionette_fights.backend.world.state import STEP_RATE

IDLE = {"frame": 0, "action": "idle"}
HIT = 70


@pytest.fixture(scope="module")
def alone(play):
    def played(body, *keys, last=100, **fields):
        actions = [IDLE, *({"frame": frame, "action": action} for frame, action in keys)]
        fighter = {"body": body, "start": {"at": [0, 0]}, "actions": actions, **fields}
        return play(frames=[0, last], temperature=0, fighters=[fighter])

    return played


@pytest.fixture(scope="module")
def struck(play):
    def played(action, weight=1, first=0, **hit):
        fighters = [
            {"name": "a", "body": "hunter", "start": {"at": [0, -3]}, "actions": [IDLE]},
            {"name": "b", "body": "hunter", "start": {"at": [0, 0]}, "actions": [IDLE], "weight": weight},
        ]
        hits = [{"frame": HIT, "by": "a", "action": action, "reaction": "flinch", **hit}]
        return play(frames=[first, HIT + 20], temperature=0, fighters=fighters, hits=hits)

    return played


def joint(take, body, name):
    return take.bodies[body].scene_points[:, take.cast[body].skeleton.names.index(name)]


@pytest.mark.parametrize(
    ("body", "action", "ceiling"), [("hunter", "slash", 0.03), ("monster", "walk", 0.011), ("raptor", "rake", 0.036)]
)
def test_the_more_weight_the_less_is_unsupported(alone, body, action, ceiling):
    none, half, full = (np.nanmean(unsupported_in(alone(body, (20, action), weight=each), 0)) for each in (0, 0.5, 1))
    assert full < half < none and full < ceiling


def test_a_roll_sets_off_and_stops_no_harder_than_soles_can_push(alone):
    def hardest(take):
        return np.linalg.norm(np.diff(take.bodies[0].points[:, ROOT], 2, axis=0), axis=1).max() * 20**2 / 9.81

    assert hardest(alone("hunter", (20, "roll"))) < 1 < 2 < hardest(alone("hunter", (20, "roll"), weight=0))


@pytest.mark.parametrize("action", ["slash", "backhand", "slash_finisher", "heavy"])
def test_a_blade_keeps_its_frames_and_stays_under_35_metres_a_second(alone, action):
    heavy, light = (alone("hunter", (15, action), weight=weight) for weight in (1, 0))
    speeds = [
        np.linalg.norm(np.diff(each.bodies[0].points[:, -1], axis=0), axis=1).max() * 20 for each in (heavy, light)
    ]
    assert speeds[0] < 35 < speeds[1] and np.array_equal(heavy.progress[:30], light.progress[:30])


def test_a_cut_leg_buckles_and_the_head_does_not_fly_back(struck):
    heavy, light = (struck("slash", weight, part="shin.L") for weight in (1, 0))
    assert joint(heavy, 1, "hips")[HIT, 1] - joint(heavy, 1, "hips")[HIT:, 1].min() > 0.2
    back = [(joint(each, 1, "hips") - joint(each, 1, "head"))[HIT:, 2].max() for each in (heavy, light)]
    assert back[0] < back[1] / 2


def test_a_blow_to_the_gut_folds_the_body_over_it(struck):
    take = struck("stab", part="spine_1")
    assert (joint(take, 1, "head") - joint(take, 1, "hips"))[HIT:, 2].max() > 0.25


def test_a_blow_to_the_head_turns_it_further_than_the_chest(struck):
    take = struck("slash", part="head")
    skeleton = take.cast[1].skeleton
    turns = world_rotations(skeleton, take.bodies[1].scene_pose[[HIT, HIT + 4]].widened())
    cosines = (np.einsum("jab,jab->j", turns[0], turns[1]) - 1) / 2
    head, chest = (np.degrees(np.arccos(cosines[skeleton.names.index(name)])) for name in ("head", "chest"))
    assert head > chest + 15


def test_a_hold_keeps_the_wind_up_and_its_root_nearly_still_and_the_hit_on_its_frame(struck):
    plain, held = struck("heavy"), struck("heavy", hold=18)
    begins = [next(frame for frame in take.frames if take.action_names(frame)[0] == "heavy") for take in (plain, held)]
    assert begins[0] - begins[1] == pytest.approx(18, abs=2)
    still = held.bodies[0].scene_points[HIT - 26 : HIT - 14]
    assert np.ptp(still[:, ROOT], axis=0).max() < 0.03
    assert 0 < np.linalg.norm(np.diff(still[:, -1], axis=0), axis=1).max() * 30 < 1.5
    assert build_report(held).hits[0].landed


@pytest.mark.parametrize("speeds", [(0.5, 2, 1), (2, 0.5, 0.5), (1, 1, 2)])
def test_each_phase_of_a_hit_plays_at_its_speed_and_the_blow_lands_on_its_frame(struck, speeds):
    take = struck("heavy", speeds=speeds)
    [span] = (each for each in action_spans(take, 0) if each.action.name == "heavy")
    progress = take.progress[take.actions[:, 0] == span.action.id, 0]
    played = np.diff(progress) * span.action.seconds * STEP_RATE
    before_impact = np.searchsorted(progress, span.action.impact.progress) - 2
    assert played[[0, before_impact, before_impact + 4]] == pytest.approx(speeds, rel=1e-3)
    assert span.impact == pytest.approx(HIT, abs=0.2) and build_report(take).hits[0].landed


def test_a_hold_that_begins_before_the_range_still_lands_on_its_frame(struck):
    take = struck("heavy", first=45, hold=30)
    [span] = (each for each in action_spans(take, 0) if each.action.name == "heavy")
    assert span.first == 45 and span.impact == pytest.approx(HIT, abs=0.2)


def test_a_path_that_physics_forbids_is_met_and_listed(alone):
    corners = [{"frame": 20 + 12 * turn, "at": [0, -2.2 * (turn % 2)], "heading": 0} for turn in range(6)]
    take = alone("hunter", path=corners)
    for key in corners:
        assert take.bodies[0].scene_points[key["frame"], ROOT, 2] == pytest.approx(-key["at"][1], abs=1e-6)
    assert any(each.kind == "unsupported" for each in problem_report(take).problems)
    assert all(each.kind != "unsupported" for each in problem_report(alone("hunter", (20, "walk"))).problems)


def test_a_standing_fighter_is_left_as_it_is(alone):
    heavy, light = (alone("hunter", weight=weight).bodies[0].scene_points[:, HIPS] for weight in (1, 0))
    assert np.abs(heavy - light).max() < 0.02
