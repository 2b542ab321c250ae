"""Knock-downs and deaths, as the rag doll plays them."""

from dataclasses import replace

import numpy as np
import pytest
from fall_sets import FLOOR, HIT, IDLE, boxes, duel

from marionette_fights.backend.benchmark import falls
from marionette_fights.backend.benchmark.targets import FALL_TARGETS
from marionette_fights.backend.errors import ChoreographyError, TerrainError
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.simulation.snapshots import Snapshots
from marionette_fights.backend.world.body.skeleton import HIPS
from marionette_fights.backend.world.choreography.choreography import ActionKey, Lock, Reroll
from marionette_fights.backend.world.measures.depths import find_overlaps
from marionette_fights.backend.world.measures.skin import skin_depth
from marionette_fights.backend.world.measures.surface import Motion
from marionette_fights.backend.world.report.report import problem_report
from marionette_fights.backend.world.terrain.terrain import Terrain


def hips_of(take, body=1):
    return take.bodies[body].scene_points[:, HIPS]


def kinds(take):
    return {each.kind for each in problem_report(take).problems if each.body == "b"}


@pytest.fixture(scope="module")
def death(dynamics):
    return simulate(dynamics, duel(), Terrain.flat())


@pytest.mark.parametrize("name", ["monster", "hunter", "raptor", "wolf"])
def test_falls_go_along_the_blow_differ_and_come_to_rest(dynamics, name):
    found = falls.falls_of(dynamics, dynamics.bodies[name].body, 4)
    for figure in ("along_blow", "least_difference", "past_limit", "depth", "speed_at_rest"):
        assert FALL_TARGETS[figure].is_met(found[figure]), found


def test_a_fall_lists_no_problem_for_its_skid(death):
    assert not kinds(death) and hips_of(death)[-1, 1] < 0.3


def test_a_long_throw_is_not_listed_as_floating(play):
    fighters = [{"name": name, "body": "hunter", "start": {"at": [0, y]}} for name, y in (("A", -2), ("B", 1))]
    hit = {"frame": 40, "by": "A", "action": "slash", "reaction": "knock_down", "knock_back": 8}
    take = play(frames=[1, 120], fighters=fighters, hits=[hit])
    assert hips_of(take)[:, 1].max() > 1.2 and "floating" not in kinds(take)


def test_roll_again_gives_another_fall_and_the_same_seed_the_same(dynamics, death):
    again = simulate(dynamics, duel(), Terrain.flat())
    other = simulate(dynamics, replace(duel(), rerolls=(Reroll((HIT - 5, 190), 7),)), Terrain.flat())
    assert np.array_equal(again.bodies[1].scene_points, death.bodies[1].scene_points)
    assert np.abs(other.bodies[1].scene_points[-1] - death.bodies[1].scene_points[-1]).max() > 0.1


@pytest.mark.parametrize("frame", [HIT + 20, HIT + 70, HIT + 122])
def test_a_partial_run_that_begins_in_a_fall_equals_a_full_one(dynamics, frame):
    snapshots, ground = Snapshots(), Terrain.flat()
    base = simulate(dynamics, duel(), ground, snapshots=snapshots)
    edited = duel().with_track(0, actions=(*duel().fighters[0].actions, ActionKey(frame, "backpedal")))
    begun = []
    partial = simulate(
        dynamics, edited, ground, base=base, snapshots=snapshots, watch=lambda run: begun.append(run.first)
    )
    full = simulate(dynamics, edited, ground)
    assert begun[0] > HIT * 2 / 3
    for one, other in zip(partial.bodies, full.bodies, strict=True):
        assert np.array_equal(one.scene_points, other.scene_points)


def test_without_a_snapshot_the_dead_lie_on_as_they_were(dynamics, death):
    edited = duel().with_track(0, actions=(*duel().fighters[0].actions, ActionKey(180, "backpedal")))
    partial = simulate(dynamics, edited, Terrain.flat(), base=death)
    assert np.abs(partial.bodies[1].scene_points[-1] - death.bodies[1].scene_points[-1]).max() < 0.02


def test_with_little_weight_a_fall_is_the_learned_clip(dynamics):
    one, other = (simulate(dynamics, replace(duel(weight=0.4), seed=seed), Terrain.flat()) for seed in (1, 2))
    assert np.abs(one.bodies[1].scene_pose.hips[-1] - other.bodies[1].scene_pose.hips[-1]).max() < 0.01


@pytest.mark.parametrize(("to", "reaction"), [([1.5, 3], "death"), ([-2, 4], "knock_down")])
def test_a_target_comes_down_on_its_mark_over_a_table(dynamics, to, reaction):
    table = (-3, 3), (0, 0.75), (-1.9, -1.3)
    take = simulate(dynamics, duel(to=to, reaction=reaction), boxes(FLOOR, table))
    down = hips_of(take)[HIT + 55]
    assert np.hypot(down[0] - to[0], -down[2] - to[1]) < 0.2 and down[1] < 0.4
    assert "missed_landing" not in kinds(take) and skin_depth(Motion.of(take, 1), take.terrain).max() < 0.02


def test_a_target_is_thrown_across_a_chasm_to_its_mark(dynamics):
    banks = boxes(((-6, 6), (-1, 0), (-1, 6)), ((-6, 6), (-1, 0), (-9, -2.5)))
    down = hips_of(simulate(dynamics, duel(to=[0, 4.5], reaction="death"), banks))[-1]
    assert np.hypot(down[0], -down[2] - 4.5) < 0.2 and 0 < down[1] < 0.4


def test_a_wall_stops_a_throw_and_the_missed_mark_is_listed(dynamics):
    take = simulate(dynamics, duel(to=[0, 5]), boxes(FLOOR, ((-6, 6), (0, 6), (-2.3, -2))))
    assert take.bodies[1].scene_points[:, HIPS:, 2].min() > -2.02 and "missed_landing" in kinds(take)


def test_the_dead_tumble_down_stairs(dynamics):
    treads = [((-3, 3), (-5, -0.2 * step), (-0.3 - 0.25 * step, -0.05 - 0.25 * step)) for step in range(1, 15)]
    stairs = boxes(((-6, 6), (-5, 0), (-0.3, 8)), *treads, ((-6, 6), (-5, -3), (-12, -3.8)))
    take = simulate(dynamics, duel(), stairs)
    assert hips_of(take)[-1, 1] < -0.5 and np.array_equal(*take.bodies[1].scene_points[-2:])
    assert skin_depth(Motion.of(take, 1)[-1:], stairs).max() < 0.02


def test_one_body_comes_to_rest_on_another(play):
    fighters = [
        {"name": "a", "body": "hunter", "start": {"at": [0, -3]}, "actions": [IDLE, {**IDLE, "frame": 115}]},
        {"name": "b", "body": "hunter", "start": {"at": [0, 0]}, "actions": [IDLE]},
        {
            "name": "c",
            "body": "wolf",
            "start": {"at": [0, 2.6], "heading": 0},
            "actions": [{**IDLE, "action": "death"}],
        },
    ]
    x, _, z = hips_of(play(frames=[0, 90], fighters=fighters), 2)[-1]
    hit = {"frame": 100, "by": "a", "on": "b", "action": "stab", "reaction": "death", "to": [x, -z - 0.3]}
    take = play(frames=[0, 230], fighters=fighters, hits=[hit])
    depths, _ = (found := find_overlaps(Motion.of(take, 1)[-1:], Motion.of(take, 2)[-1:], 0.03)).deepest(
        found.rows == 0, 1
    )
    assert len(found.rows) and depths[0] < 0.03


@pytest.mark.parametrize("heading", [0, 180])
def test_the_living_get_up_whichever_way_up_they_land(dynamics, heading):
    fight = duel(reaction="knock_down")
    take = simulate(
        dynamics, fight.with_track(1, start=replace(fight.fighters[1].start, heading=heading)), Terrain.flat()
    )
    assert hips_of(take)[HIT:, 1].min() < 0.35 and hips_of(take)[HIT + 60 :, 1].max() > 0.7
    assert np.linalg.norm(np.diff(hips_of(take)[HIT + 30 :], axis=0), axis=1).max() < 0.1


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_sword_does_not_whip_round_as_its_owner_gathers_himself(dynamics, seed):
    take = simulate(dynamics, falls.felled(dynamics.bodies["hunter"].body, seed, "knock_down"), Terrain.flat())
    tip = take.bodies[1].scene_points[105:150, -1]  # from 1 s after the blow
    assert np.linalg.norm(np.diff(tip, 2, axis=0), axis=1).max() * 30**2 < 250


def test_a_fall_before_a_lock_is_aimed_at_where_the_lock_has_the_body(dynamics):
    source = simulate(dynamics, duel(last=240, to=[2, 3]), Terrain.flat())
    fight = replace(duel(last=240), locks=(Lock((200, 240), "take", "b"),))
    take = simulate(dynamics, fight, Terrain.flat(), sources={"take": source})
    assert {take.action_names(frame)[1] for frame in range(HIT + 5, 241)} == {"death"}
    assert np.ptp(hips_of(take)[HIT + 50 :, ::2], axis=0).max() < 0.25


@pytest.mark.parametrize(
    ("hit", "words"),
    [({"knock_back": 2}, "both say how far"), ({"reaction": "guard"}, "cannot move a target"), ({"to": [1]}, "to")],
)
def test_a_landing_that_makes_no_sense_is_refused(hit, words):
    with pytest.raises(ChoreographyError, match=words):
        duel(**{"to": [0, 3], **hit})


def test_a_landing_off_the_terrain_is_refused(dynamics):
    with pytest.raises(TerrainError, match="move its `to`"):
        simulate(dynamics, duel(to=[0, 40]), boxes(FLOOR))


def test_a_throw_stops_where_the_terrain_ends(dynamics):
    take = simulate(dynamics, duel(reaction="knock_down", knock_back=6), boxes(((-6, 6), (-1, 0), (-2.5, 6))))
    assert hips_of(take)[:, 2].min() > -2.5 and hips_of(take)[:, 1].min() > 0
