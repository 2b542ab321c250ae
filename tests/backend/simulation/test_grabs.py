"""Grabs, throws and rides, as the loop and the finish play them."""

from dataclasses import replace

import numpy as np
import pytest
from fall_sets import FLOOR, boxes

from marionette_fights.backend.benchmark.grabs.trials import trial_of
from marionette_fights.backend.errors import ChoreographyError, TerrainError
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.simulation.snapshots import Snapshots
from marionette_fights.backend.world.body.skeleton import HIPS
from marionette_fights.backend.world.choreography.choreography import Lock
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.measures.grab_frames import held_rows
from marionette_fights.backend.world.measures.grabs import grip_gaps, seat_slip, throw_miss
from marionette_fights.backend.world.planner.planner import plan
from marionette_fights.backend.world.report.events import events_of
from marionette_fights.backend.world.report.report import problem_report
from marionette_fights.backend.world.take.take import Take
from marionette_fights.backend.world.terrain.terrain import Terrain

FLAT = Terrain.flat()
SEIZES, RELEASES = 50, 110
MAN = {"body": "hunter", "weapon": None}
IDLE = [{"frame": 0, "action": "idle"}]


def fight(holder=MAN, held=MAN, last=130, hits=(), **grab):
    fighters = [
        {"name": "a", "start": {"at": [0, -2.5]}, **holder},
        {"name": "b", "start": {"at": [0, 0]}, "actions": IDLE, **held},
    ]
    grabs = [{"frames": [SEIZES, RELEASES], "by": "a", "on": "b", **grab}]
    return parse_choreography({"frames": [0, last], "fighters": fighters, "grabs": grabs, "hits": list(hits)})


def kinds(take):
    return {each.kind for each in problem_report(take).problems}


def hips_of(take, body):
    return take.bodies[body].scene_points[:, HIPS]


def is_same(one, other):
    return all(np.array_equal(a.scene_points, b.scene_points) for a, b in zip(one.bodies, other.bodies, strict=True))


@pytest.fixture(scope="module")
def hip_throw(dynamics):
    snapshots = Snapshots()
    return simulate(dynamics, fight(last=190, to=[0, -4]), FLAT, snapshots=snapshots), snapshots


@pytest.mark.parametrize(
    ("holder", "grip"),
    [(MAN, "collar"), (MAN, "throat"), (MAN, "arm"), (MAN, "waist"), ({"body": "wolf"}, "jaws")],
)
def test_the_grip_stays_on_the_skin_and_nothing_else_is_inside(dynamics, holder, grip):
    take = simulate(dynamics, fight(holder, grip=grip), FLAT)
    rows, trial = held_rows(take, take.grabs[0]), trial_of(take)
    assert rows.start <= SEIZES and rows.stop > RELEASES
    assert trial.gap < 0.02 and trial.depth < 0.05 and trial.unsupported.mean() < 0.03
    assert np.ptp(hips_of(take, 1)[rows, ::2], axis=0).max() > 0.05  # they pull each other about


def test_the_measure_of_a_grip_sees_one_that_is_off(hip_throw):
    take, _ = hip_throw
    held = take.bodies[1]
    away = np.array([0.0, 0.0, -0.5])
    moved = replace(
        held,
        scene_points=held.scene_points + away,
        scene_pose=replace(held.scene_pose, root=held.scene_pose.root + away),
    )
    apart = replace(take, bodies=(take.bodies[0], moved))
    assert grip_gaps(take, take.grabs[0]).max() < 0.02 < grip_gaps(apart, take.grabs[0]).max()
    assert "slipped_grip" in kinds(apart) - kinds(take)


def test_a_body_that_is_thrown_behind_goes_over_the_hip(hip_throw):
    take, _ = hip_throw
    head = take.bodies[1].scene_points[:, take.cast[1].skeleton.names.index("head")]
    assert take.grabs[0].throw == "hip_throw" and throw_miss(take, take.grabs[0]) < 0.2
    assert (hips_of(take, 1) - head)[RELEASES - 3 : RELEASES + 6, 1].max() > 0.3  # it is upside down


def test_seizing_and_releasing_are_events_on_their_keys_and_a_take_keeps_them(hip_throw):
    take = Take.from_bytes(hip_throw[0].to_bytes())
    events = [each for each in events_of(take, [], (0, 190)) if "grip" in each]
    assert take.grabs == hip_throw[0].grabs
    found = [(each["type"], each["frame"], each["body"], each["on"]) for each in events]
    assert found == [("seize", SEIZES, "a", "b"), ("release", RELEASES, "a", "b")]


@pytest.mark.parametrize(("grip", "fallen"), [("collar", [False, True]), ("waist", [True, True])])
def test_a_shove_and_a_tackle_go_over_a_table_to_their_mark(dynamics, grip, fallen):
    table = (-3, 3), (0, 0.75), (-2.6, -2.0)
    take = simulate(dynamics, fight(last=200, grip=grip, to=[0.5, 4.4]), boxes(FLOOR, table))
    assert [name == "knock_down" for name in take.action_names(RELEASES + 20)] == fallen
    assert throw_miss(take, take.grabs[0]) < 0.2


def test_a_monster_lifts_a_man_in_its_jaws_and_tosses_him(dynamics):
    take = simulate(dynamics, fight({"body": "monster", "start": {"at": [0, -4]}}, last=200, to=[3, 3]), FLAT)
    trial = trial_of(take)
    assert trial.gap < 0.02 and trial.depth < 0.05 and trial.miss < 0.2
    assert take.bodies[1].scene_points[90, take.cast[1].skeleton.toes, 1].min() > 1
    assert not kinds(take) & {"floating", "overlap", "too_heavy"}


def test_the_holders_path_moves_both_and_either_strikes(dynamics):
    path = [{"frame": 80, "at": [0, -0.2]}, {"frame": 110, "at": [0, 0.8]}]
    hits = [
        {"frame": 72, "by": "b", "on": "a", "action": "hook"},
        {"frame": 100, "by": "a", "on": "b", "action": "cross"},
    ]
    take = simulate(dynamics, fight({**MAN, "path": path}, hits=hits), FLAT)
    assert np.abs(axes.to_blender(take.bodies[0].scene_pose.root[110]) - (0, 0.8, 0)).max() < 0.01
    assert axes.to_blender(hips_of(take, 1)[110])[1] > 1.3
    assert [hit.landed for hit in problem_report(take).hits] == [True, True]
    assert grip_gaps(take, take.grabs[0]).max() < 0.02


@pytest.mark.parametrize("attack", ["bite", "tail_sweep"])
def test_a_creature_can_be_keyed_to_attack_while_its_jaws_hold(dynamics, attack):
    holder = {"body": "monster", "start": {"at": [0, -4]}, "actions": [{"frame": 60, "action": attack}]}
    take = simulate(dynamics, fight(holder, last=100), FLAT)
    assert take.action_names(90)[0] == attack and grip_gaps(take, take.grabs[0]).max() < 0.02


def test_a_grab_that_is_out_of_reach_misses_and_is_listed(dynamics):
    take = simulate(dynamics, fight({**MAN, "start": {"at": [0, -40]}}, to=[0, 3]), FLAT)
    assert "missed_grab" in kinds(take) and take.action_names(RELEASES + 10)[1] != "knock_down"
    assert not [each for each in events_of(take, [], (0, 130)) if "grip" in each]


def test_a_holder_that_is_felled_loses_its_hold(dynamics):
    take = simulate(dynamics, fight({**MAN, "actions": [{"frame": 75, "action": "death"}]}, to=[0, 3]), FLAT)
    assert "broken_grab" in kinds(take) and take.grabs[0].releases < 52 and take.grabs[0].to is None


def test_a_throw_that_the_masses_forbid_is_played_and_listed(dynamics):
    take = simulate(dynamics, fight(held={**MAN, "scale": 1.3}, last=220, to=[0, 7]), FLAT)
    assert "too_heavy" in kinds(take) and throw_miss(take, take.grabs[0]) < 0.2


@pytest.mark.parametrize("grip", ["collar", "ride"])
def test_a_fight_can_open_in_a_grab(dynamics, grip):
    held = {"body": "monster", "start": {"at": [5, 0]}} if grip == "ride" else MAN
    take = simulate(dynamics, fight(held=held, last=30, frames=[-20, 60], grip=grip), FLAT)
    assert trial_of(take).gap < 0.02
    assert np.abs(np.diff(hips_of(take, 0), axis=0)).max() < 0.05


def test_a_rider_keeps_its_seat_through_a_tail_sweep_strikes_and_jumps_to_its_mark(dynamics):
    mount = {
        "body": "monster",
        "start": {"at": [3, -2], "heading": 0},
        "actions": [*IDLE, {"frame": 55, "action": "tail_sweep"}],
    }
    hits = [{"frame": 160, "by": "a", "on": "b", "action": "stab", "reaction": "none"}]
    keys = fight({"body": "hunter"}, mount, 230, hits, frames=[SEIZES, 185], grip="ride", to=[0, 0])
    take = simulate(dynamics, keys, FLAT)
    assert seat_slip(take, take.grabs[0]) < 0.03 and hips_of(take, 0)[SEIZES:185, 1].min() > 1.5
    assert throw_miss(take, take.grabs[0]) < 0.2 and problem_report(take).hits[0].landed
    assert not kinds(take) & {"floating", "leap", "too_fast"}


def test_a_rider_is_thrown_off(dynamics):
    mount = {"body": "raptor", "scale": 1.3, "start": {"at": [2, -2.5], "heading": 0}}
    take = simulate(dynamics, fight(held=mount, last=190, grip="ride", to=[5, -1], throw="toss"), FLAT)
    assert take.action_names(RELEASES + 15)[0] == "knock_down" and throw_miss(take, take.grabs[0]) < 0.2


def test_a_partial_run_that_begins_in_a_grab_equals_a_full_one(dynamics, hip_throw):
    base, snapshots = hip_throw
    edited = fight(last=190, to=[0, -4], held={**MAN, "actions": [*IDLE, {"frame": 100, "action": "jab"}]})
    begun = []
    partial = simulate(
        dynamics, edited, FLAT, base=base, snapshots=snapshots, watch=lambda run: begun.append(run.first)
    )
    full = simulate(dynamics, edited, FLAT)
    assert begun[0] > base.grabs[0].seizes and is_same(partial, full) and partial.grabs == full.grabs


def test_a_grab_goes_on_without_a_snapshot_and_after_a_lock(dynamics, hip_throw):
    base, _ = hip_throw
    edited = fight(last=190, to=[0, -4], held={**MAN, "actions": [*IDLE, {"frame": 75, "action": "idle"}]})
    locked = replace(base.choreography, seed=3, locks=(Lock((0, 80), "take"),))
    for take in (simulate(dynamics, edited, FLAT, base=base), simulate(dynamics, locked, FLAT, sources={"take": base})):
        assert grip_gaps(take, take.grabs[0]).max() < 0.02 and throw_miss(take, take.grabs[0]) < 0.2


def brawl(aggression, last=450):
    manners = [{"frame": 0, "aggression": aggression}]
    fighters = [{"name": name, **MAN, "manners": manners, "start": {"at": [0, y]}} for name, y in (("a", -1), ("b", 1))]
    return parse_choreography({"frames": [0, last], "fighters": fighters})


def test_free_brawlers_grab_by_their_aggression_and_a_lock_keeps_that(dynamics):
    take = simulate(dynamics, brawl(1.0), FLAT)
    assert take.grabs and not simulate(dynamics, brawl(0.1), FLAT).grabs
    grab = take.grabs[0]
    assert grab.frame is None and grip_gaps(take, grab).max() < 0.02
    middle = held_rows(take, grab).start + 12
    locked = replace(brawl(1.0, middle + 70), seed=9, locks=(Lock((0, middle), "take"),))
    again = simulate(dynamics, locked, FLAT, sources={"take": take})
    assert again.grabs[0].releases == grab.releases and grip_gaps(again, again.grabs[0]).max() < 0.02


@pytest.mark.parametrize(
    ("holder", "held", "grab", "words"),
    [
        (MAN, MAN, {"on": "A"}, "cannot hold itself"),
        (MAN, MAN, {"on": "c"}, "no fighter 'c'"),
        (MAN, MAN, {"frames": [9, 9]}, "let go after seizing"),
        (MAN, MAN, {"throw": "shove"}, "no `to`"),
        (MAN, MAN, {"grip": "jaws"}, "has no jaws"),
        (MAN, MAN, {"grip": "ride"}, "too small to carry"),
        (MAN, {"body": "wolf"}, {"grip": "arm"}, "has no arms"),
        ({"body": "wolf"}, MAN, {"grip": "collar"}, "has no hands"),
        ({"body": "hunter", "shield": True}, MAN, {}, "no hand free"),
    ],
)
def test_a_grab_that_makes_no_sense_is_refused(dynamics, holder, held, grab, words):
    with pytest.raises(ChoreographyError, match=words):
        keys = fight(holder, held, **grab)
        plan(keys, dynamics.cast_of(keys), FLAT)


def test_a_throw_off_the_terrain_is_refused(dynamics):
    with pytest.raises(TerrainError, match="move its `to`"):
        simulate(dynamics, fight(to=[0, 40]), boxes(FLOOR))


def test_random_grabs_are_refused_exactly_when_they_contradict_each_other():
    random = np.random.default_rng(0)
    fighters = [{"name": name, "body": "hunter"} for name in "abc"]
    for _ in range(200):
        grabs = []
        for first in random.integers(0, 40, 2).tolist():
            by, on = random.permutation([*"abc"])[:2].tolist()
            grabs.append(
                {"frames": [first, first + 12], "by": by, "on": on, "grip": str(random.choice(["arm", "ride"]))}
            )
        one, other = grabs
        mounts = [each["on"] for each in grabs if each["grip"] == "ride"]
        holders = [each["by"] for each in grabs if each["grip"] == "arm"]
        shared = {one["by"], one["on"]} & {other["by"], other["on"]}
        only_carries = all(mounts.count(name) + holders.count(name) == 2 and name in mounts for name in shared)
        is_sound = abs(one["frames"][0] - other["frames"][0]) > 12 or only_carries
        try:
            keys = parse_choreography({"frames": [0, 60], "fighters": fighters, "grabs": grabs})
        except ChoreographyError:
            assert not is_sound, grabs
        else:
            assert is_sound and parse_choreography(keys.to_json()) == keys, grabs
