"""Extras in a take's file, its report, its events, its cameras and its pictures."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest

from marionette_fights.backend.archives import pack_arrays, unpack_arrays
from marionette_fights.backend.errors import TakeError
from marionette_fights.backend.world.body.bridge import pose_points
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.cutting.figures import Figure
from marionette_fights.backend.world.cutting.onlookers import Onlookers
from marionette_fights.backend.world.cutting.sightlines import bulks_on, touches_bodies
from marionette_fights.backend.world.report.crowds.problems import crowd_problems
from marionette_fights.backend.world.report.events import events_of
from marionette_fights.backend.world.report.problem import advice, describe
from marionette_fights.backend.world.shots.shot import following
from marionette_fights.backend.world.shots.take_scenery import scenery_on
from marionette_fights.backend.world.take.take import Take


@pytest.fixture(scope="module")
def stored(skirmish):
    return skirmish.to_bytes()


def test_a_choreography_keeps_its_crowds(skirmish):
    assert parse_choreography(json.loads(json.dumps(skirmish.choreography.to_json()))) == skirmish.choreography


def test_a_reader_of_the_file_finds_extras_as_it_finds_named_fighters(skirmish, stored):
    arrays = np.load(io.BytesIO(stored))
    meta = json.loads(str(arrays["meta"]))
    assert [each["name"] for each in meta["fighters"]][:4] == ["Ada", "Bo", "Red 1", "Red 2"]
    assert arrays["actions"].shape[1] == len(meta["fighters"]) == 18
    assert len(meta["contacts"]) == len(skirmish.contacts) + len(skirmish.battle.blows)
    named, extra = (meta["fighters"][place]["id"] for place in (0, -1))
    for name in (
        name for name in arrays if name.endswith(named) and "weapon_track" not in name and "grips" not in name
    ):
        assert arrays[name.replace(named, extra)].shape == arrays[name].shape, name
    assert meta[extra]["joints"] == meta[named]["joints"]
    motion = skirmish.motion_of("Blue 8")
    assert np.allclose(arrays[f"scene_{extra}"], motion.scene_points[:, :-2], atol=1e-4)
    assert np.allclose(pose_points(skirmish.extras[-1].skeleton, motion.scene_pose), motion.scene_points, atol=1e-4)


def test_a_take_is_read_back_exactly_and_its_battle_is_small(skirmish, stored):
    again = Take.from_bytes(stored)
    assert np.array_equal(again.motion_of("Red 2").scene_points, skirmish.motion_of("Red 2").scene_points)
    assert np.array_equal(again.actions, skirmish.actions) and again.contacts == skirmish.contacts
    assert len(skirmish.battle.stored) < 250 * skirmish.battle.yaws.size
    assert "battle" not in skirmish.to_arrays(with_terrain=False)


@pytest.mark.parametrize("name", ["roots", "0_turns", "0_members", "blow_on", "actions", "numbers"])
def test_a_damaged_battle_is_refused(skirmish, name):
    battle = unpack_arrays(skirmish.battle.stored)
    battle[name] = battle[name][1:] if name in ("roots", "0_turns") else battle[name] + 77
    arrays = skirmish.to_arrays(with_terrain=False)
    arrays["battle"] = np.frombuffer(pack_arrays(battle), np.uint8)
    with pytest.raises(TakeError, match="not a readable take"):
        Take.from_arrays(arrays, terrain=skirmish.terrain)


def test_problems_name_a_fighter_among_extras_and_a_crowd_that_is_shut_in(skirmish):
    assert not crowd_problems(skirmish)
    roots = np.repeat(skirmish.battle.roots[:1], len(skirmish.battle.roots), axis=0)
    roots[100:110, 9] = skirmish.bodies[0].points[100:110, 0]
    battle = replace(skirmish.battle, roots=roots, blows=skirmish.battle.blows[:0])
    among, shut_in = crowd_problems(replace(skirmish, battle=battle))
    assert (among.body, among.other, among.frames[0] // 10) == ("Ada", "Blue 2", 15)
    assert "Blue 2" in describe(among) and "avoid" in advice(among)
    assert (shut_in.body, shut_in.kind) == ("Red", "no_way")


def test_events_have_each_extras_actions_steps_and_blows(skirmish):
    events = events_of(skirmish, [], (1, 330))
    own = [event for event in events if event["body"] == "Red 1"]
    assert {"action", "footstep"} <= {event["type"] for event in own} and own[0]["time"] == 0
    blows = [event for event in events if event["type"] == "contact" and event["body"] not in skirmish.names]
    assert len(blows) == (skirmish.battle.blows["step"] <= skirmish.choreography.step_at(330)).sum()
    impacts = {(event["body"], event["frame"]) for event in events if event["type"] == "impact"}
    assert {(event["body"], event["frame"]) for event in blows} <= impacts


def test_cameras_keep_out_of_extras(skirmish):
    figures = [Figure(*each) for each in zip(skirmish.cast, skirmish.bodies, strict=True)]
    chest = skirmish.motion_of("Red 1").scene_points[50, 4][None]
    for onlookers, is_touched in ((None, False), (Onlookers(skirmish), True)):
        assert touches_bodies(bulks_on(figures, np.array([50]), onlookers)[0], chest).item() == is_touched
    usual = following(replace(skirmish, battle=None))[150].eye
    roots = skirmish.battle.roots.copy()
    roots[:, 0] = usual - [0, 1.6, 0]
    assert following(replace(skirmish, battle=replace(skirmish.battle, roots=roots)))[150].eye[1] > usual[1] + 0.3


def test_a_painter_is_shown_every_extra_where_it_is(skirmish):
    objects = scenery_on(skirmish, 200).objects
    shown = np.concatenate(
        [place[:, :3] @ each.mesh.vertices.mean(0) + place[:, 3:].T for each in objects for place in each.places]
    )
    for extra in skirmish.extras:
        assert np.linalg.norm(shown - skirmish.motion_of(extra.name).scene_points[199, 1], axis=1).min() < 0.05
    assert len(objects) < 80
