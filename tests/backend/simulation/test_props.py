"""Props are picked up, carried, swung, thrown and knocked over, arrows fly, and fighters are disarmed."""

from dataclasses import replace

import numpy as np
import pytest
from fall_sets import FLOOR, IDLE, boxes

from marionette_fights.backend.benchmark.sets.throws import grip_errors, throws_and_shots
from marionette_fights.backend.errors import ChoreographyError
from marionette_fights.backend.progress import silent
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.simulation.snapshots import Snapshots
from marionette_fights.backend.world.choreography.choreography import ActionKey, Lock
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.geometry.boxes import CORNERS, Box
from marionette_fights.backend.world.planner.changes import first_affected_step
from marionette_fights.backend.world.planner.planner import plan
from marionette_fights.backend.world.report.events import events_of
from marionette_fights.backend.world.report.prop_problems import gaps_to
from marionette_fights.backend.world.report.report import problem_report
from marionette_fights.backend.world.take.loose import Grip
from marionette_fights.backend.world.take.take import Take
from marionette_fights.backend.world.terrain.movers import Mover
from marionette_fights.backend.world.terrain.terrain import Terrain

FLAT = Terrain.flat()
STOOL = {"name": "Stool", "size": [0.35, 0.35, 0.45], "at": [1.5, -1, 0.225], "mass": 3}
BOW = {"weapon": {"kind": "bow"}}
WALL = (-5, 5), (0, 4), (4, 4.2)  # across Blender's y = -4
FALL_PER_FRAME = 9.81 / 30**2  # metres a frame, each frame


def fight(last, ada, hits=(), props=(), bo=None, apart=7):
    """Ada stands at the origin, and Bo along Blender's -y. He idles unless he is given other actions."""
    fighters = [
        {"name": "Ada", "body": "hunter", "start": {"at": [0, 0]}, **ada},
        {"name": "Bo", "body": "hunter", "start": {"at": [0, -apart]}, "actions": [IDLE], **(bo or {})},
    ]
    hits = [{"by": "Ada", "on": "Bo", **hit} for hit in hits]
    return parse_choreography({"frames": [0, last], "fighters": fighters, "hits": hits, "props": list(props)})


def carry(first, last, prop="Stool", **more):
    return {"frames": [first, last], "prop": prop, **more}


def corners(prop):
    box = Box.at(prop.track, prop.size)
    return box.placed(CORNERS * box.half)


def item_events(take):
    events = events_of(take, [], take.choreography.frames)
    return [(each["type"], each["frame"], each["item"]) for each in events if "item" in each]


def kinds(take):
    return {problem.kind for problem in problem_report(take).problems}


def assert_same(one, other):
    assert one.to_arrays().keys() == other.to_arrays().keys()
    for name, array in one.to_arrays().items():
        assert np.array_equal(array, other.to_arrays()[name]), name


THROW = {"frame": 150, "action": "throw", "with": "stool", "part": "chest", "reaction": "stagger"}


@pytest.fixture(scope="module")
def thrown(dynamics):
    return simulate(dynamics, fight(230, {"carries": [carry(60, 135)]}, [THROW], [STOOL]), FLAT)


def test_a_prop_is_taken_without_a_jump_and_stays_in_the_free_hand(thrown):
    stool, ada = thrown.props[0], thrown.bodies[0]
    assert np.flatnonzero(stool.holders == 0).tolist() == list(range(60, 136))
    assert stool.track[:61] == pytest.approx(np.tile([1.5, 0.225, 1, 1, 0, 0, 0], (61, 1)), abs=1e-9)
    stray, jump = grip_errors(thrown)
    assert stray < 0.01 and jump < 0.01
    names = thrown.cast[0].skeleton.names
    assert Box.at(stool.track[100], stool.size).distances(ada.scene_points[100, [names.index("fist.L")]])[0] < 0
    assert ada.scene_points[60, names.index("hips"), 1] < 0.75  # the knees bend
    legs_and_trunk = [*thrown.cast[0].skeleton.torso, *thrown.cast[0].skeleton.leg_joints.ravel()]
    assert gaps_to(thrown, stool, slice(61, 136), 0, legs_and_trunk).min() > -0.03


def test_a_thrown_prop_flies_at_g_strikes_on_its_frame_and_comes_to_rest(thrown):
    stool, report = thrown.props[0], problem_report(thrown)
    assert np.abs(np.diff(stool.track[135:151, :3], 2, axis=0) - [0, -FALL_PER_FRAME, 0]).max() < 1e-6
    assert report.hits[0].landed and report.hits[0].depth < 0.05
    assert [(each.item, each.outcome) for each in thrown.contacts] == [("Stool", "stagger")]
    assert thrown.action_names(130)[0] == "throw" and thrown.action_names(156)[1] == "stagger"
    heights = corners(stool)[..., 1].min(1)
    assert heights.min() > -0.03 and abs(heights[-1]) < 0.01
    assert item_events(thrown) == [("pick_up", 60, "Stool"), ("release", 135, "Stool"), ("impact", 150, "Stool")]


def test_a_take_keeps_its_props(thrown):
    assert_same(Take.from_bytes(thrown.to_bytes()), thrown)
    assert thrown.to_arrays()["scene_prop_0"].shape == (231, 7)


def test_a_moved_prop_makes_a_take_stale_and_nothing_else_does(dynamics, thrown):
    def first_stale(keys):
        cast = dynamics.cast_of(keys)
        return first_affected_step(stored, keys, cast, FLAT, plan(keys, cast, FLAT))

    stored, keys = Take.from_bytes(thrown.to_bytes()), thrown.choreography
    assert first_stale(keys) == keys.steps
    assert first_stale(replace(keys, props=(replace(keys.props[0], at=(2, -1, 0.225)),))) == 0
    crate = replace(keys.props[0], name="Crate", at=(9, 9, 0.225))
    assert first_stale(replace(keys, props=(*keys.props, crate))) == keys.steps - 1


def test_a_locked_throw_still_lands(dynamics, thrown):
    keys = replace(thrown.choreography, seed=5, locks=(Lock((0, 230), "kept"),))
    take = simulate(dynamics, keys, FLAT, sources={"kept": thrown})
    assert problem_report(take).hits[0].landed
    assert take.props[0].track[:151] == pytest.approx(thrown.props[0].track[:151], abs=1e-3)


def test_a_prop_that_nobody_touches_changes_no_fighter(dynamics):
    free = {"actions": []}
    plain, with_prop = (
        simulate(dynamics, fight(90, {}, props=props, bo=free, apart=3), FLAT)
        for props in ([], [{**STOOL, "at": [20, 20, 3]}])
    )
    assert np.array_equal(plain.state, with_prop.state)
    assert (with_prop.props[0].track == with_prop.props[0].track[0]).all()


@pytest.mark.parametrize(
    ("ada", "action", "size"),
    [({}, "swing", STOOL["size"]), ({"weapon": None}, "slash", [0.9, 0.05, 0.05]), ({}, "jab", [0.09, 0.09, 0.12])],
)
def test_a_swung_prop_touches_on_its_frame(dynamics, ada, action, size):
    hit = {"frame": 70, "action": action, "with": "Stool", "part": "chest", "reaction": "flinch"}
    take = simulate(
        dynamics, fight(80, {**ada, "carries": [carry(0, 99)]}, [hit], [{**STOOL, "size": size}], apart=3), FLAT
    )
    result = problem_report(take).hits[0]
    assert result.landed and result.depth < 0.05 and take.action_names(76)[1] == "flinch"


def test_a_runner_knocks_a_stool_away_with_the_mug_on_it_and_leaves_the_table_alone(dynamics):
    mug = {"name": "Mug", "size": [0.08, 0.08, 0.12], "at": [0.1, -2, 0.51]}
    plate = {"name": "Plate", "size": [0.25, 0.25, 0.02], "at": [4, -2, 0.81]}
    path = [{"frame": 0, "at": [0, 0]}, {"frame": 50, "at": [0, -4]}, {"frame": 160, "at": [0, -14]}]
    keys = fight(160, {"weapon": None, "path": path}, props=[{**STOOL, "at": [0.1, -2, 0.225]}, mug, plate], apart=-6)
    stool, mug, plate = simulate(dynamics, keys, boxes(FLOOR, ((3.5, 4.5), (0, 0.8), (1.5, 2.5)))).props
    assert (stool.track[:15] == stool.track[0]).all() and (plate.track == plate.track[0]).all()
    for prop in (stool, mug):
        assert np.linalg.norm(prop.track[-1, :3] - prop.track[0, :3]) > 0.2
        assert (prop.track[-5:] == prop.track[-1]).all() and abs(corners(prop)[-1, :, 1].min()) < 0.01


def test_a_dropped_prop_is_fetched_from_where_it_lies_and_a_partial_run_equals_a_full_one(dynamics):
    staff = {"name": "Staff", "size": [0.9, 0.05, 0.05], "at": [5, 5, 0.025]}
    ada = {"actions": [IDLE], "carries": [carry(0, 10, "Staff"), carry(100, 170, "Staff")]}
    keys, snapshots = fight(170, ada, props=[staff]), Snapshots()
    base = simulate(dynamics, keys, FLAT, snapshots=snapshots)
    assert item_events(base) == [("drop", 10, "Staff"), ("pick_up", 100, "Staff")] and "missed_prop" not in kinds(base)
    for frame in (90, 160):  # in the pick-up, and after it
        edited = keys.with_track(1, actions=(*keys.tracks[1].actions, ActionKey(frame, "roll_left")))
        assert_same(simulate(dynamics, edited, FLAT, base=base, snapshots=snapshots), simulate(dynamics, edited, FLAT))


def test_a_fighter_fetches_a_prop_before_it_sets_off_for_a_later_path(dynamics):
    ada = {"carries": [carry(55, 120)], "path": [{"frame": 110, "at": [-2, 1]}]}
    take = simulate(dynamics, fight(110, ada, props=[STOOL]), FLAT)
    assert (take.props[0].holders[55:] == 0).all() and not kinds(take) & {"missed_prop", "lost_key", "too_fast"}


def test_a_prop_out_of_reach_stays_and_is_reported(dynamics):
    keys = fight(100, {"carries": [carry(50, 100)]}, [{**THROW, "frame": 100}], [{**STOOL, "at": [1, 0, 4]}])
    take = simulate(dynamics, keys, FLAT)
    assert (take.props[0].holders == -1).all() and not take.contacts and not take.launches
    assert {"missed_prop", "not_loosed"} <= kinds(take)


def test_a_prop_rides_a_deck_and_is_picked_up_there(dynamics):
    track = np.array([[frame / 15, 0, 0, 1, 0, 0, 0] for frame in range(121)], float)
    deck = replace(FLAT, movers=(Mover(boxes(FLOOR), track, 0),))
    take = simulate(dynamics, fight(120, {"actions": [IDLE], "carries": [carry(55, 80)]}, props=[STOOL]), deck)
    along = take.props[0].track[:, 0] - track[:, 0]
    assert along[:55] == pytest.approx(1.5) and take.props[0].holders[55] == 0
    assert np.ptp(along[-4:]) < 0.03 and abs(along[-1] - along[80]) < 1


SHOTS = [
    {"frame": 60, "action": "shoot", "part": "thigh.L", "reaction": "flinch"},
    {"frame": 120, "action": "Shoot", "reaction": "guard"},
    {"frame": 180, "action": "shoot", "reaction": "miss"},
]


@pytest.fixture(scope="module")
def shots(dynamics):
    return simulate(dynamics, fight(210, {**BOW, "actions": [IDLE]}, SHOTS, bo={"shield": True}, apart=14), FLAT)


def test_an_archer_shoots_from_where_it_stands(shots):
    assert np.linalg.norm(shots.bodies[0].scene_points[:, 0], axis=1).max() < 0.5
    assert [hit.as_keyed for hit in problem_report(shots).hits] == [True] * 3
    events = item_events(shots)
    assert [kind for kind, _, _ in events] == ["release", "impact"] * 3 and events[1] == ("impact", 60, "arrow")
    heights = shots.props[0].track[events[0][1] : 61, 1]
    assert len(heights) > 6 and np.diff(heights, 2) == pytest.approx(-FALL_PER_FRAME, abs=1e-6)


def test_arrows_stick_glance_off_a_shield_and_are_dodged(shots):
    stuck, glanced, missed = shots.props
    thigh = shots.bodies[1].scene_points[:, shots.cast[1].skeleton.names.index("thigh.L")]
    assert np.ptp(np.linalg.norm(stuck.track[61:, :3] - thigh[61:], axis=1)) < 1e-6 < np.ptp(stuck.track[61:, 0])
    assert not glanced.visible[60] and glanced.visible[-1] and abs(corners(glanced)[-1, :, 1].max()) < 0.05
    assert shots.action_names(180)[1].startswith("roll") and missed.track[-1, 2] > 15
    assert corners(missed)[-1, :, 1].min() < 0 < missed.track[-1, 1]


def test_a_wall_stops_a_keyed_arrow_and_that_is_reported(dynamics):
    take = simulate(dynamics, fight(70, BOW, SHOTS[:1]), boxes(FLOOR, WALL))
    assert not take.contacts and "stopped_short" in kinds(take) and take.action_names(68)[1] != "flinch"
    assert corners(take.props[0])[-1, :, 2].max() == pytest.approx(4.1, abs=0.1)


def test_a_free_archer_needs_a_clear_line_and_keeps_its_distance(dynamics):
    held = {"path": [{"frame": 0, "at": [0, -7]}, {"frame": 200, "at": [0, -7]}]}
    assert not simulate(dynamics, fight(60, BOW, bo=held), boxes(FLOOR, WALL)).launches
    take = simulate(dynamics, fight(200, BOW, bo=held), FLAT)
    assert len(take.launches) >= 2 and {each.item for each in take.contacts} == {"arrow"}
    assert take.bodies[0].scene_points[-1, 0, 2] < -0.5
    for contact in take.contacts:
        launch = next(each for each in take.launches if each.step == contact.launched)
        rows = slice(launch.arrives, launch.arrives + 1)
        assert abs(gaps_to(take, take.props[launch.track], rows, 1, list(range(32)))[0]) < 0.03


def test_an_arrow_that_is_in_the_air_survives_a_partial_run_without_snapshots(dynamics):
    keys = fight(110, {**BOW, "actions": [IDLE, {"frame": 40, "action": "shoot"}]}, apart=12)
    base = simulate(dynamics, keys, FLAT)
    flying = int(keys.frame_at(base.launches[0].step)) + 4
    edited = keys.with_track(0, actions=(*keys.tracks[0].actions, ActionKey(flying, "idle")))
    take = simulate(dynamics, edited, FLAT, base=base)
    assert [each.launched for each in take.contacts] == [each.launched for each in base.contacts] != []


def test_a_disarmed_fighter_loses_its_sword_and_fights_on_with_its_fists(dynamics):
    take = simulate(dynamics, fight(240, {"disarmed": 20, "manners": [{"frame": 0, "aggression": 1}]}, apart=4), FLAT)
    ada, actions = take.bodies[0], take.cast[0].actions
    assert (ada.weapon.grips[:21] == Grip.FIRM).all() and (ada.weapon.grips[21:] == Grip.DROPPED).all()
    assert ada.scene_points[-1, -2:, 1].max() < 0.1
    attacks = [each for each in map(actions.find, set(take.actions[50:, 0].tolist())) if each.impact]
    assert attacks and all("fists" in attack.ways for attack in attacks)


@pytest.mark.parametrize(
    ("ada", "hits", "words"),
    [
        ({"carries": [carry(9, 20, hand="right")]}, [], "its right hand holds its weapon; use the other"),
        ({"shield": True, "carries": [carry(9, 20)]}, [], "take that away, or disarm it first"),
        ({"body": "wolf", "carries": [carry(9, 20)]}, [], "a wolf has no hands"),
        ({"carries": [carry(9, 20), carry(15, 30, "Mug")]}, [], "that hand holds 'Stool' until frame 20"),
        ({"carries": [carry(9, 50)]}, [{"frame": 40, "action": "slash", "with": "Stool"}], "one of: .*swing"),
        ({}, SHOTS[:1], "Ada has no bow"),
        ({**BOW, "shield": True}, [], "cannot draw a bow and carry a shield"),
        ({"disarmed": 5}, [{"frame": 40, "action": "slash"}], "has lost its weapon on frame 5"),
        ({"disarmed": 5, "weapon": None}, [], "no weapon to lose"),
    ],
)
def test_what_a_body_cannot_do_is_refused(dynamics, ada, hits, words):
    with pytest.raises(ChoreographyError, match=words):
        simulate(dynamics, fight(60, ada, hits, [STOOL, {**STOOL, "name": "Mug"}]), FLAT)


def test_the_benchmark_lands_its_first_trials(dynamics):
    figures = throws_and_shots(dynamics, 4, silent)
    assert (figures["landed"], figures["picked_up"]) == (4, 2) and figures["worst_grip"] < 0.01
