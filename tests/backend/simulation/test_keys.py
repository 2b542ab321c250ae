"""Keys mean what an animator takes them to mean, and the problem list says where they cannot."""

from itertools import groupby

import numpy as np
import pytest

from marionette_fights.backend.world.report.problem import describe
from marionette_fights.backend.world.report.report import problem_report
from marionette_fights.backend.world.terrain.terrain import Terrain

KILL = {"frame": 40, "by": "A", "on": "B", "action": "slash", "reaction": "death"}
DECK = 4.0


def duel(hits, last=200, **b):
    fighters = [
        {"name": "A", "body": "hunter", "start": {"at": [0, -2]}},
        {"name": "B", "body": "hunter", "start": {"at": [0, 1]}, **b},
    ]
    return {"frames": [0, last], "hits": hits, "fighters": fighters}


def alone(last=70, body="hunter", **keys):
    return {"frames": [0, last], "fighters": [{"body": body, **keys}]}


def actions_of(take, place=1):
    return [take.cast[place].actions.find(int(each)).name for each, _ in groupby(take.actions[:, place])]


def roots_of(take, place=0):
    return take.bodies[place].scene_points[:, 0]


def listed(take, kind):
    return [problem for problem in problem_report(take).problems if problem.kind == kind]


def sheet(x, z, height):
    corners = np.array([(x[0], height, z[0]), (x[0], height, z[1]), (x[1], height, z[1]), (x[1], height, z[0])], float)
    return Terrain(corners, np.array([[0, 1, 2], [0, 2, 3]]))


def bridge(*more):
    return Terrain.joined([sheet((-30, 30), (-30, 30), 0), sheet((-14, 14), (-2.5, 2.5), DECK), *more])


@pytest.mark.parametrize(
    ("hits", "keys", "kind", "frame"),
    [
        ([{"frame": 120, "by": "A", "on": "B", "action": "heavy", "reaction": "flinch"}], {}, None, None),
        ([{"frame": 120, "by": "A", "on": "B", "action": "stab", "reaction": "guard"}], {}, "lost_key", 120),
        ([{"frame": 150, "by": "B", "on": "A", "action": "slash"}], {}, "lost_key", 150),
        ([], {"actions": [{"frame": 120, "action": "walk"}]}, "lost_key", 120),
        ([], {"actions": [{"frame": 120, "action": "free"}]}, None, None),
        ([], {"jumps": [{"frames": [130, 150], "to": [4, 4]}]}, "missed_jump", 130),
        ([], {"pins": [{"frames": [150, 160], "joint": "hand.L", "at": [6, 6, 1]}]}, "missed_pin", 150),
    ],
)
def test_the_dead_stay_dead_and_where_they_fell(play, hits, keys, kind, frame):
    take = play(**duel([KILL, *hits], **keys))
    played = actions_of(take)
    assert played.index("death") == len(played) - 1
    assert np.ptp(roots_of(take, 1)[100:], axis=0).max() < 0.3
    if kind:
        [problem] = [each for each in listed(take, kind) if each.body == "B"]
        assert problem.frames[0] == frame and (kind == "missed_pin" or "against its death" in describe(problem))


def test_a_keyed_get_up_raises_the_dead(play):
    played = actions_of(play(**duel([KILL], actions=[{"frame": 110, "action": "get_up"}])))
    assert played[played.index("death") + 1] == "get_up" and played[-1] not in ("death", "get_up")


def test_a_death_before_the_first_frame_still_holds(play):
    keys = [{"frame": -90, "action": "death"}, {"frame": -20, "action": "idle"}]
    assert actions_of(play(**alone(20, actions=keys)), 0) == ["death"]


def test_a_fighter_whose_killer_misses_lives_on(play):
    far = [{"frame": 0, "at": [0, -20]}, {"frame": 60, "at": [0, -20]}]
    fight = duel([KILL], 100, actions=[{"frame": 70, "action": "roll"}])
    fight["fighters"][0]["path"] = far
    played = actions_of(play(**fight))
    assert "death" not in played and "roll" in played


@pytest.mark.parametrize(
    ("start", "to", "height"), [([-2, 0, DECK], [1, 0], DECK), ([-2, 0, 0], [1, 0], 0), ([0, 1, DECK], [0, 5], 0)]
)
def test_a_jump_without_a_height_stays_on_its_floor_where_that_reaches(play, start, to, height):
    take = play(bridge(), **alone(start={"at": start}, jumps=[{"frames": [30, 60], "to": to}]))
    assert roots_of(take)[60] == pytest.approx([to[0], height, -to[1]], abs=0.01)
    assert roots_of(take)[:, 1].min() > height - 0.01


@pytest.mark.parametrize("seed", range(3))
def test_a_loop_on_a_bridge_stays_on_it(play, seed):
    path = [{"frame": 20, "at": [-2, 0]}, {"frame": 70, "at": [2, 1], "release": True}]
    fight = alone(160, start={"at": [-4, 0, DECK]}, path=path[: 2 * bool(seed)])
    take = play(bridge(), **fight, loop=True, seed=seed)
    assert roots_of(take)[:, 1] == pytest.approx(DECK, abs=0.01)


def test_a_loop_that_opens_on_a_path_without_heights_stays_on_the_starts_floor(play):
    path = [{"frame": 0, "at": [-4, 0]}, {"frame": 60, "at": [0, 0]}]
    take = play(bridge(), **alone(60, start={"at": [-4, 0, DECK]}, path=path), loop=True)
    assert roots_of(take)[:, 1] == pytest.approx(DECK, abs=0.01)


@pytest.mark.parametrize(
    ("keys", "frame"),
    [
        ({"path": [{"frame": 0, "at": [0, 0, 0.4]}, {"frame": 60, "at": [0, -3, 6]}]}, 60),
        ({"jumps": [{"frames": [30, 50], "to": [0, -2, -6]}], "start": {"at": [0, 0]}}, 50),
        ({"start": {"at": [0, 0, 6]}}, 0),
    ],
)
def test_a_height_that_no_floor_has_is_listed(play, keys, frame):
    [problem] = listed(play(**alone(**keys)), "no_floor")
    assert (problem.frames[0], problem.size) == (frame, pytest.approx(6))


@pytest.mark.parametrize(
    "keys",
    [
        {"path": [{"frame": at, "at": [x, 1]} for at, x in ((0, 0), (45, 0), (65, 0.3), (100, 2))]},
        {"headings": [{"frame": 50, "heading": 20}, {"frame": 90, "heading": 90}]},
        {"poses": [{"frame": 55, "rotations": {"upper_arm.L": [0.924, 0, 0, 0.383]}}]},
        {"looks": [{"frames": [30, 80], "along": [[frame / 5 - 5, -4, 1.6] for frame in range(51)]}]},
    ],
)
def test_nothing_moves_in_a_hit_stop(play, keys):
    take = play(**duel([{**KILL, "reaction": "flinch", "stop": 30}], 100, **keys))
    for body in take.bodies:
        assert np.ptp(body.scene_points[40:71], axis=0).max() < 1e-9 < np.ptp(body.scene_points[70:75], axis=0).max()
    assert problem_report(take).hits[0].landed


def test_a_knock_back_is_listed_only_if_it_falls_short_and_its_flight_never(play):
    fight = duel([{**KILL, "reaction": "knock_down", "knock_back": 8}], 130)
    free = play(**fight)
    assert not listed(free, "short_knock_back")
    assert not [problem for problem in listed(free, "floating") if problem.size > 0.3]
    penned = play(
        sheet((-30, 30), (-30, 30), 0),
        **duel(fight["hits"], 130, path=[{"frame": 0, "at": [0, 1]}, {"frame": 130, "at": [0, 1]}]),
    )
    [short] = listed(penned, "short_knock_back")
    assert (short.body, short.frames[0], short.size) == ("B", 40, pytest.approx(8, abs=0.3))  # its hips still topple
