"""The dead drop their weapons, which fall in the same physics as they do."""

from dataclasses import replace

import numpy as np
import pytest
from fall_sets import FLOOR, HIT, boxes, duel

from marionette_fights.backend.errors import TakeError
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.simulation.snapshots import Snapshots
from marionette_fights.backend.world.body.body_mesh import build_mesh, placed
from marionette_fights.backend.world.body.bridge import pose_points
from marionette_fights.backend.world.body.performers.outfit import UNARMED, Outfit, Weapon
from marionette_fights.backend.world.body.performers.weapons import base_of
from marionette_fights.backend.world.choreography.choreography import ActionKey, Lock, Reroll
from marionette_fights.backend.world.choreography.notes import Slow
from marionette_fights.backend.world.measures.skin import skin_depth
from marionette_fights.backend.world.measures.surface import Motion, cones_of
from marionette_fights.backend.world.report.events import events_of
from marionette_fights.backend.world.report.report import problem_report
from marionette_fights.backend.world.shots.shot import Shot
from marionette_fights.backend.world.take.loose import Grip
from marionette_fights.backend.world.take.take import Take
from marionette_fights.backend.world.terrain.terrain import Terrain

FPS = 30
FLAT = Terrain.flat()
TREADS = [((-6, 6), (-5, -0.2 * step), (-0.3 - 0.25 * step, -0.05 - 0.25 * step)) for step in range(1, 15)]
SLOPE = Terrain(
    np.array([(x, 0.35 * z, z) for x in (-30.0, 30.0) for z in (-30.0, 30.0)]), np.array([(0, 1, 3), (0, 3, 2)])
)
SETS = {
    "flat": FLAT,
    "slope": SLOPE,
    "stairs": boxes(((-6, 6), (-5, 0), (-0.3, 8)), *TREADS, ((-6, 6), (-5, -3), (-12, -3.8))),
}


def weapon_points(take):
    return take.bodies[1].scene_points[:, -2:]


def weapon_vertices(take):
    """(F, V, 3) of the mesh that is painted."""
    skeleton, views = take.cast[1].skeleton, Shot.of_take(take).views.values()
    mesh = build_mesh(skeleton)
    of_weapon = mesh.joints >= len(skeleton.names) - skeleton.weapon_points
    return np.array([placed(skeleton, mesh, view.points[1], view.turns[1])[0][of_weapon] for view in views])


def heights_of(take):
    """Metres (F, V) from the ground up to the weapon's vertices. One that is under 2 cm into a riser is beside it."""
    nudged = weapon_vertices(take) + np.array([[0, 0, -0.02], [0, 0, 0], [0, 0, 0.02]])[:, None, None]
    heights = nudged[..., 1] - take.terrain.ground(nudged, nudged[..., 1] - 0.9).height
    return np.where(np.ptp(heights, axis=0) > 0.1, heights.max(0), heights[1])


def first_loose(take):
    return int(take.bodies[1].is_weapon_loose.argmax())


def weapon_events(take):
    events = events_of(take, [], take.choreography.frames)
    return [(each["type"], each["frame"], each["body"]) for each in events if each.get("item") == "weapon"]


def largest_move(take):
    """Metres from one frame to the next, of either end of the weapon, from a second after the blow."""
    return np.linalg.norm(np.diff(weapon_points(take)[HIT + FPS :], axis=0), axis=2).max()


@pytest.fixture(scope="module")
def death(dynamics):
    return simulate(dynamics, duel(), FLAT)


@pytest.mark.parametrize("weapon", [None, Weapon(kind="spear"), Weapon(length=0.35)])
@pytest.mark.parametrize("ground", SETS)
def test_a_weapon_falls_stays_out_of_the_ground_and_comes_to_rest(dynamics, ground, weapon):
    take = simulate(dynamics, duel().with_track(1, outfit=Outfit(weapon=weapon)), SETS[ground])
    first = first_loose(take)
    assert HIT < first < HIT + FPS / 2 and take.bodies[0].weapon is None
    heights = heights_of(take)[first:]
    assert heights.min() > -0.02 and heights[-1].min() < 0.3
    assert not np.ptp(weapon_points(take)[HIT + 4 * FPS :], axis=0).any()


@pytest.mark.parametrize("rate", [1, 0.25])
def test_it_leaves_the_hand_at_the_hands_speed_and_falls_at_g_on_the_fights_clock(dynamics, rate):
    """A dagger is well clear of the ground, and with the rule for bodies off, nobody is in its way."""
    fight = duel(to=[0, 3]).with_track(1, outfit=Outfit(weapon=Weapon(length=0.35)))
    fight = replace(fight, slow=(Slow((HIT + 2, 190), rate, ramp=0),), rules=replace(fight.rules, bodies=False))
    take = simulate(dynamics, fight, FLAT)
    first, skeleton = first_loose(take), take.cast[1].skeleton
    cones = cones_of(skeleton)
    masses = cones.masses[cones.joints >= base_of(skeleton)]
    centre = masses @ cones.ends[cones.joints >= base_of(skeleton)].mean(1) / masses.sum()
    turns = take.bodies[1].scene_turns(skeleton, slice(None))[:, -2]
    speeds = np.diff(weapon_points(take)[:, 0] + turns @ centre, axis=0) * FPS / rate
    assert np.linalg.norm(speeds[first - 2]) > 1 and np.linalg.norm(speeds[first - 1] - speeds[first - 2]) < 0.6
    falling = np.diff(speeds[first : first + 5], axis=0) * FPS / rate
    assert np.abs(falling - [0, -9.81, 0]).max() < 0.3
    assert weapon_events(take) == [("drop", first, "b")]


def test_a_wall_stops_it(dynamics):
    thrown = duel(to=[0, 5])
    assert weapon_points(simulate(dynamics, thrown, FLAT))[-1, :, 2].max() < -2.3
    take = simulate(dynamics, thrown, boxes(FLOOR, ((-6, 6), (0, 6), (-2.3, -2))))
    assert weapon_vertices(take)[..., 2].min() > -2.02


def test_the_body_and_the_report_go_on_without_it(dynamics):
    """Wherever the empty hand ends up, a spear that were still in it would be in the ground on some of these."""
    deepest = []
    for seed in range(3):
        take = simulate(dynamics, replace(duel(), seed=seed).with_track(1, outfit=Outfit(weapon=Weapon(2.2))), FLAT)
        deepest.append(pose_points(take.cast[1].skeleton, take.bodies[1].scene_pose)[:, -1, 1].min())
        assert skin_depth(Motion.of(take, 1), FLAT).max() < 0.02
        assert not [each for each in problem_report(take).problems if each.body == "b" and "weapon" in each.joint]
    assert min(deepest) < -0.1


@pytest.mark.parametrize("fight", [duel(weight=0.4), duel(reaction="knock_down"), duel(on="wolf")])
def test_only_a_simulated_death_with_a_weapon_drops_one(dynamics, fight):
    assert simulate(dynamics, fight, FLAT).bodies[1].weapon is None


def test_the_unarmed_die_too(dynamics):
    take = simulate(dynamics, duel().with_track(1, outfit=Outfit(weapon=UNARMED)), FLAT)
    assert take.action_names(190)[1] == "death" and take.bodies[1].weapon is None


def test_a_stored_take_has_it(death):
    stored = Take.from_bytes(death.to_bytes())
    assert np.array_equal(weapon_vertices(stored), weapon_vertices(death))
    arrays = {name: np.asarray(each) for name, each in death.to_arrays().items()}
    [name] = (name for name in arrays if "grips" in name)
    with pytest.raises(TakeError, match="a grip on it that is not known"):
        Take.from_arrays(arrays | {name: arrays[name] + 5})


@pytest.mark.parametrize("frame", [HIT + 15, 150])
def test_a_partial_run_equals_a_full_one(dynamics, frame):
    snapshots = Snapshots()
    base = simulate(dynamics, duel(), FLAT, snapshots=snapshots)
    edited = replace(duel(), rerolls=(Reroll((frame, 190), 7),))
    partial, full = simulate(dynamics, edited, FLAT, base=base, snapshots=snapshots), simulate(dynamics, edited, FLAT)
    assert np.array_equal(weapon_points(partial), weapon_points(full))
    assert np.array_equal(partial.bodies[1].weapon.track, full.bodies[1].weapon.track)


def test_one_who_is_keyed_to_get_up_keeps_hold_of_it_and_no_earlier_step_changes(dynamics):
    snapshots, fight = Snapshots(), duel(last=260)
    dead = simulate(dynamics, fight, FLAT, snapshots=snapshots)
    raised = fight.with_track(1, actions=(*fight.fighters[1].actions, ActionKey(170, "get_up")))
    take = simulate(dynamics, raised, FLAT, base=dead, snapshots=snapshots)
    full = simulate(dynamics, raised, FLAT)
    assert np.array_equal(take.bodies[1].scene_points, full.bodies[1].scene_points)
    assert np.array_equal(full.state[:110], dead.state[:110])
    played = take.bodies[1]
    held = pose_points(take.cast[1].skeleton, played.scene_pose)[:, -2:]
    assert Grip.DROPPED not in played.weapon.grips and not weapon_events(take)
    assert np.linalg.norm(weapon_points(take) - held, axis=2)[:, 0].max() < 0.2
    assert np.allclose(weapon_points(take)[220:], held[220:]) and weapon_vertices(take)[..., 1].min() > -0.02
    assert largest_move(take) < 0.35


@pytest.mark.parametrize("frames", [(HIT + 10, HIT + 16), (150, 190)])
def test_locking_frames_that_the_take_has_changes_nothing(dynamics, death, frames):
    locked = replace(duel(), locks=(Lock(frames, "take"),))
    take = simulate(dynamics, locked, FLAT, sources={"take": death}, base=death)
    assert np.array_equal(weapon_points(take), weapon_points(death))


def test_after_a_lock_it_flies_on_or_lies_on(dynamics, death):
    for last in (HIT + 12, 170):
        other = replace(duel(), seed=5, locks=(Lock((0, last), "take"),))
        take = simulate(dynamics, other, FLAT, sources={"take": death})
        assert np.array_equal(weapon_points(take)[: last + 1], weapon_points(death)[: last + 1])
        assert np.abs(weapon_points(take)[last + 2] - weapon_points(death)[last + 2]).max() < 0.03
        assert weapon_vertices(take)[-1, :, 1].min() < 0.3


def test_with_keep_rest_another_fall_throws_it_to_where_the_kept_frames_have_it(dynamics, death):
    take = simulate(dynamics, replace(duel(), rerolls=(Reroll((HIT - 20, 140), 7),)), FLAT, base=death, keep_from=170)
    assert np.array_equal(weapon_points(take)[170:], weapon_points(death)[170:])
    assert not np.array_equal(weapon_points(take)[HIT + 15], weapon_points(death)[HIT + 15])
    assert np.abs(weapon_points(take)[169] - weapon_points(take)[170]).max() < 0.01
    assert weapon_vertices(take)[first_loose(take) :, :, 1].min() > -0.02


def test_a_lock_on_a_take_in_which_the_dead_hold_on_keeps_the_weapon_in_the_hand(dynamics):
    source = simulate(dynamics, duel(weight=0.4), FLAT)
    take = simulate(dynamics, replace(duel(), locks=(Lock((160, 190), "take", "b"),)), FLAT, sources={"take": source})
    assert np.array_equal(weapon_points(take)[160:], weapon_points(source)[160:])
    assert not weapon_events(take) and np.abs(weapon_points(take)[159] - weapon_points(take)[160]).max() < 0.02
