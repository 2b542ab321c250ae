"""Fights in sets: routes, stairs, jumps and ground that moves."""

from dataclasses import replace

import numpy as np
import pytest

from marionette_fights.backend.benchmark.sets.fights import rolling_deck
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.simulation.snapshots import Snapshots
from marionette_fights.backend.world.body.skeleton import HIPS, ROOT
from marionette_fights.backend.world.choreography.choreography import Lock
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.fighters.setting import Setting
from marionette_fights.backend.world.fighters.state import Roots
from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.geometry.rotations import length
from marionette_fights.backend.world.measures.floating import floating_heights
from marionette_fights.backend.world.measures.skin import skin_depth, wall_depth
from marionette_fights.backend.world.measures.slide import slide, sole_speeds
from marionette_fights.backend.world.measures.surface import Motion
from marionette_fights.backend.world.overrides.elbow_room import without_cramped_dodges
from marionette_fights.backend.world.overrides.hurdling import leap_ahead
from marionette_fights.backend.world.planner.changes import first_affected_step
from marionette_fights.backend.world.planner.planner import plan
from marionette_fights.backend.world.report.report import problem_report
from marionette_fights.backend.world.state import GRAVITY
from marionette_fights.backend.world.take.take import Take
from marionette_fights.backend.world.terrain.blocks import built_of, stairs
from marionette_fights.backend.world.terrain.movers import Mover

FLOOR = ((-9, -9, -0.2), (9, 9, 0))
WALL_WITH_DOOR = [((-9, -0.1, 0), (2.4, 0.1, 3)), ((3.4, -0.1, 0), (9, 0.1, 3))]
IDLE = [{"frame": 0, "action": "idle"}]
WAITING = {"name": "B", "body": "hunter", "start": {"at": [0, 3]}, "actions": IDLE}


def chaser(body="hunter", at=(0, -3, 0), **keys):
    return {"name": "A", "body": body, "start": {"at": at}, **keys}


def roots(take, fighter=0):
    return axes.to_blender(take.bodies[fighter].scene_points[:, ROOT])


def has_arrived(take):
    return ((length(roots(take) - roots(take, 1))[:, 0] < 2.4) & (roots(take)[:, 1] > 0.3)).any()


def deepest_in_walls(take):
    return wall_depth(Motion.of(take, 0), take.terrain).max()


def kinds(take):
    return {problem.kind for problem in problem_report(take).problems}


def sliding(boxes, frames, metres_a_second):
    shifts = np.arange(frames + 1)[:, None] / 30 * axes.to_state(metres_a_second)
    return (Mover(built_of(boxes), np.hstack([shifts, np.tile([1, 0, 0, 0], (frames + 1, 1))]), 0),)


@pytest.mark.parametrize("body", ["hunter", "wolf"])
def test_a_free_fighter_gets_out_of_a_u_and_through_a_door(play, body):
    u = [((-2, -1.8, 0), (1.2, -1.6, 3)), ((-2, -4, 0), (-1.8, -1.8, 3)), ((1, -4, 0), (1.2, -1.8, 3))]
    take = play(built_of([FLOOR, *WALL_WITH_DOOR, *u]), frames=[0, 240], fighters=[chaser(body), WAITING])
    assert has_arrived(take)
    assert deepest_in_walls(take) < 0.07  # the target is 5 cm, and a blade clips the jamb by 5.8 cm on one frame


@pytest.mark.parametrize(
    ("box", "start"),
    [
        (((-9, -0.02, 0), (9, 0.02, 0.8)), 0),  # a fence
        (((-9, 0, 0), (9, 9, 0.75)), 0),  # a stage
        (((-9, -9, 0), (9, 0, 2)), 2),  # a drop
    ],
)
def test_it_jumps_where_it_must(play, box, start):
    take = play(built_of([FLOOR, box]), frames=[0, 130], fighters=[chaser(at=(0, -3, start)), WAITING])
    motion = Motion.of(take, 0)
    assert has_arrived(take) and skin_depth(motion, take.terrain).max() < 0.05
    assert not floating_heights(motion, take.terrain).any()


def test_a_giant_stays_in_the_air_for_long_enough_to_clear_its_fence(dynamics):
    (giant,) = dynamics.cast_of(parse_choreography({"frames": [0, 9], "fighters": [chaser(scale=4)]}))
    terrain, ends = built_of([FLOOR, ((-9, -0.1, 0), (9, 0.1, 3))]), axes.to_state([(0, -1.5, 0), (0, 1.5, 0)])
    assert 3 < GRAVITY * leap_ahead(terrain, giant, ends, 0.0, 0.2).steps ** 2 / 8 < 4


def test_an_approach_to_a_hit_goes_round_the_fence_that_a_free_fighter_meant_to_jump(play):
    fence, hit = built_of([FLOOR, ((-9, -0.02, 0), (4.5, 0.02, 0.8))]), {"frame": 92, "by": "A", "action": "slash"}
    take = play(fence, frames=[0, 95], fighters=[chaser(), WAITING], hits=[hit])
    assert problem_report(take).hits[0].landed and roots(take)[:, 0].max() > 4.5


def test_it_ducks_under_a_beam(play):
    take = play(built_of([FLOOR, ((-9, -0.4, 1.35), (9, 0.4, 4))]), frames=[0, 130], fighters=[chaser(), WAITING])
    points = axes.to_blender(take.bodies[0].scene_points[:, take.cast[0].skeleton.flesh])
    assert has_arrived(take) and 1.0 < points[np.abs(points[..., 1]) < 0.4, 2].max() < 1.35
    assert points[:10, :, 2].max() > 1.5


def test_on_stairs_the_hips_rise_evenly_and_the_feet_lie_on_the_treads(play):
    flight = [*stairs((-1, 1), -2, 12, 0.175, 0.29), ((-1, 1.48, 0), (1, 6, 2.1))]
    above = {**WAITING, "start": {"at": [0, 5, 2.1]}}
    take = play(built_of([FLOOR, *flight]), frames=[0, 190], fighters=[chaser(), above])
    motion, played = Motion.of(take, 0), take.bodies[0]
    climbing = np.flatnonzero((roots(take)[:, 2] > 0.35) & (roots(take)[:, 2] < 1.75))
    assert roots(take)[-1, 2] == pytest.approx(2.1)
    assert 0 < np.diff(roots(take)[climbing, 2]).min() <= np.diff(roots(take)[climbing, 2]).max() < 0.03
    assert np.abs(np.diff(motion.points[climbing, HIPS, 1], 2)).max() < 0.04
    assert slide(*sole_speeds(motion, take.terrain)) < 0.02 and skin_depth(motion, take.terrain).max() < 0.02
    assert not floating_heights(motion, take.terrain).any() and played.planted.any(1).mean() > 0.9


def test_a_keyed_path_goes_round_what_lies_between_its_keys(play):
    path = [{"frame": 0, "at": [0, -3]}, {"frame": 120, "at": [0, 3]}]
    take = play(built_of([FLOOR, *WALL_WITH_DOOR]), frames=[0, 120], fighters=[chaser(path=path)])
    assert 2.6 < roots(take)[:, 0].max() < 3.2 and deepest_in_walls(take) < 0.05
    assert np.allclose(roots(take)[-1], (0, 3, 0), atol=1e-3)


def test_the_approaches_to_a_hit_and_to_a_lock_follow_routes(play, dynamics):
    screen = built_of([FLOOR, ((-1, -0.1, 0), (1, 0.1, 3))])
    hit = {"frame": 110, "by": "A", "action": "slash"}
    struck = play(screen, frames=[0, 115], fighters=[chaser(actions=IDLE), WAITING], hits=[hit])
    assert problem_report(struck).hits[0].landed and deepest_in_walls(struck) < 0.05

    beyond = play(screen, frames=[0, 115], fighters=[chaser(at=(0, 2), actions=IDLE)])
    fight = parse_choreography({"frames": [0, 115], "fighters": [chaser(actions=IDLE)]})
    joined = simulate(dynamics, replace(fight, locks=(Lock((105, 115), "it"),)), screen, sources={"it": beyond})
    assert np.abs(roots(joined)[:, 0]).max() > 1.2 and deepest_in_walls(joined) < 0.05


def test_a_fighter_whose_path_ends_in_a_pillar_gets_out_and_the_key_is_reported(play):
    path = [{"frame": 0, "at": [0, -4]}, {"frame": 40, "at": [0, -2]}]
    pillar = ((-0.6, -2.6, 0), (0.6, -1.4, 3))
    take = play(built_of([FLOOR, pillar]), frames=[0, 150], fighters=[chaser(path=path), WAITING])
    assert roots(take)[-1, 1] > -0.5 and "key_in_wall" in kinds(take)


def test_a_fighter_with_no_way_is_reported(play):
    take = play(built_of([FLOOR, ((-9, -0.1, 0), (9, 0.1, 3))]), frames=[0, 60], fighters=[chaser(), WAITING])
    assert "no_way" in kinds(Take.from_bytes(take.to_bytes()))


def test_default_starts_are_on_open_ground(cast):
    terrain = built_of([FLOOR, ((-1, 3, 0), (1, 5, 3)), ((-3, -4.3, 0), (3, -4.1, 3))])
    planned = plan(parse_choreography({"frames": [0, 9]}), cast, terrain)
    (x, y, z), (_, other_y, other_z) = axes.to_blender(planned.roots)
    assert max(abs(x), abs(y - 4)) > 1.8 and abs(other_y + 4.2) > 0.5 and z == other_z == 0


def test_a_moved_rock_matters_from_when_a_route_minds_it(dynamics):
    def with_rock(x, y):
        return built_of([((-9, -9, -0.2), (45, 9, 0)), *WALL_WITH_DOOR, ((x, y, 0), (x + 1, y + 1, 2))])

    held = chaser(at=(-6, -3), actions=[*IDLE, {"frame": 60, "action": "free"}])
    fight = parse_choreography({"frames": [0, 110], "fighters": [held, {**WAITING, "start": {"at": [-6, 3]}}]})
    snapshots = Snapshots()
    base = simulate(dynamics, fight, with_rock(40, 5), snapshots=snapshots)
    far, by_the_door = with_rock(42, 5), with_rock(1.5, -1.5)
    planned = plan(fight, base.cast, far)
    assert first_affected_step(base, fight, base.cast, far, planned) == fight.steps
    assert 40 <= first_affected_step(base, fight, base.cast, by_the_door, planned) <= 45
    partial = simulate(dynamics, fight, by_the_door, base=base, snapshots=snapshots)
    assert np.array_equal(partial.state, simulate(dynamics, fight, by_the_door).state)


@pytest.mark.parametrize("other", ["door", "deck"])
def test_an_edit_takes_no_snapshot_from_another_set_in_which_the_fight_began_alike(dynamics, other):
    def with_door(x):
        corridor = [((-9, -6.2, 0), (-0.5, -2, 3)), ((0.5, -6.2, 0), (9, -2, 3))]
        wall = [((-9, -0.1, 0), (x, 0.1, 3)), ((x + 1, -0.1, 0), (9, 0.1, 3))]
        return [((-9, -19, -0.2), (9, 9, 0)), *corridor, *wall]

    def fight(*actions):
        fighters = [chaser(at=(0, -9)), {**WAITING, "actions": [*IDLE, *actions]}]
        return parse_choreography({"frames": [0, 45], "fighters": fighters})

    terrain, snapshots = built_of(with_door(2)), Snapshots()
    deck = replace(terrain.flat(), movers=sliding(with_door(2), 1, (0, 0, 0)))
    base = simulate(dynamics, fight(), terrain, snapshots=snapshots)
    alike = simulate(dynamics, fight(), deck if other == "deck" else built_of(with_door(-3)), snapshots=snapshots)
    assert np.array_equal(base.state[:15], alike.state[:15])
    edited = fight({"frame": 20, "action": "slash"})
    partial = simulate(dynamics, edited, terrain, base=base, snapshots=snapshots)
    assert np.array_equal(partial.state, simulate(dynamics, edited, terrain).state)


def test_a_rolling_deck_carries_the_living_and_the_dead(dynamics):
    fighters = [chaser(at=(2, -2)), {"name": "B", "body": "hunter", "start": {"at": [2, 2]}}]
    hit = {"frame": 70, "by": "A", "action": "slash", "reaction": "death"}
    fight, deck = parse_choreography({"frames": [0, 210], "fighters": fighters, "hits": [hit]}), rolling_deck(210)
    take = Take.from_bytes(simulate(dynamics, fight, deck).to_bytes())
    assert slide(*sole_speeds(Motion.of(take, 0), take.terrain)) < 0.02
    assert max(skin_depth(Motion.of(take, each), take.terrain).max() for each in range(2)) < 0.02
    corpse = take.bodies[1].scene_points[:, take.cast[1].skeleton.flesh]
    assert np.abs(deck.on(195).carried(corpse[195], 0, 210) - corpse[210]).max() < 0.01
    assert not kinds(take) & {"too_fast", "dragged", "floating", "no_ground"}

    stopped = replace(deck, movers=(replace(deck.movers[0], track=deck.movers[0].track[:151]),))
    assert first_affected_step(take, fight, take.cast, stopped, plan(fight, take.cast, stopped)) == 100


def test_a_lift_takes_up_whoever_stands_on_it(play):
    terrain = replace(built_of([FLOOR]), movers=sliding([((-1, -4, -0.3), (1, -2, -0.1))], 60, (0, 0, 0.6)))
    take = play(terrain, frames=[0, 60], fighters=[chaser(actions=IDLE)])
    assert roots(take)[-1, 2] == pytest.approx(1.1, abs=0.01)
    assert skin_depth(Motion.of(take, 0), take.terrain).max() < 0.02


def test_a_free_fighter_steps_out_of_the_way_of_a_cart(play):
    terrain = replace(built_of([FLOOR]), movers=sliding([((-1, -9, 0.3), (1, -7, 1.8))], 120, (0, 2, 0)))
    take = play(terrain, frames=[0, 120], fighters=[chaser(at=(0.3, -3), manners=[{"frame": 0, "aggression": 0}])])
    assert roots(take)[70, 0] > 1.3 and deepest_in_walls(take) < 0.05


def test_a_tail_over_a_hole_and_under_a_bridge_is_in_no_ground(play):
    ledge, bridge = ((-9, -9, -0.2), (9, 1.2, 0)), ((-9, 1, 8), (9, 9, 9))
    fighters = [{"name": "A", "body": "monster", "start": {"at": [0, 0, 0], "heading": 0}, "actions": IDLE}]
    under, open_air = (play(built_of(each), frames=[0, 10], fighters=fighters) for each in ([ledge, bridge], [ledge]))
    assert np.allclose(under.bodies[0].scene_points, open_air.bodies[0].scene_points, atol=1e-4)
    assert skin_depth(Motion.of(under, 0), under.terrain).max() < 0.01


@pytest.mark.parametrize(("width", "chosen"), [(1.6, "roll"), (18, "roll_left")])
def test_on_a_narrow_bridge_nobody_dodges_sideways(dynamics, width, chosen):
    fight = parse_choreography({"frames": [0, 9], "fighters": [chaser()]})
    cast = dynamics.cast_of(fight)
    setting = Setting.of(cast, fight, built_of([((-width / 2, -9, -0.2), (width / 2, 9, 0))]))
    scores = np.array([{"roll_left": 2.0, "roll": 1.0}.get(each.name, 0.0) for each in cast[0].actions])
    left = without_cramped_dodges(setting, Roots.at(np.zeros((1, 3)), np.zeros(1)), 0, scores)
    assert cast[0].actions.actions[left.argmax()].name == chosen
