"""A hit's reaction, knock-back and hit-stop, and the warning for one that is out of reach."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from marionette_fights.backend.world.terrain.terrain import Terrain


def test_a_hit_with_force_is_keyed_played_changed_and_saved(addon, fight, scene, tmp_path):
    scene.frame_end, settings = 120, fight.objects("monster").handle.marionette
    fight.key_action("hunter", 1, "idle")
    scene.frame_set(65)
    settings.hit, settings.hit_reaction = "tail_sweep", "knock_down"
    settings.hit_knocks_back, settings.hit_knock_back, settings.hit_stop = True, 3.0, 4
    bpy.ops.marionette.key_hit(body="monster")
    [hit] = fight.choreography.hits
    assert (hit.reaction, hit.knock_back, hit.stop) == ("knock_down", 3.0, 4)

    take = fight.simulate()
    hunter, timing = take.bodies[1].scene_points, take.choreography
    assert np.abs(hunter[68] - hunter[64]).max() < 0.01 and np.linalg.norm(hunter[110, 0] - hunter[64, 0]) > 2
    [strip] = (each for each in addon.strip_edits.lanes_of(scene)[0].strips() if each.kind == "hit")
    assert timing.clock_at(strip.end) - strip.first == pytest.approx(24 * strip.action.seconds, abs=1e-3)
    assert strip.label == "tail sweep > knock down 3 m stop 4"

    fight.move_keys("monster", 65, 65, 5)
    fight.change_hit("monster", 70, reaction="death", stop=None)
    fight.key_hit("monster", 118, "bite", reaction="parry", knock_back=0)
    keys = fight.choreography
    assert [(h.reaction, h.knock_back, h.stop) for h in keys.hits] == [("death", 3, None), ("parry", 0, None)]
    addon.keying.show_hit(scene, "monster", 70)
    bpy.ops.marionette.key_hit(body="monster")
    assert fight.choreography == keys, "the panel shows a hit as it is keyed"
    fight.save(tmp_path / "hits.json")
    bpy.ops.wm.read_homefile(use_empty=True)
    addon.api.Fight().load(tmp_path / "hits.json", simulate=False)
    assert addon.api.Fight().choreography == keys


def test_mistakes_in_a_hit_are_named_and_change_nothing(addon, fight):
    fight.key_hit("hunter", 50, "slash", reaction="none")
    before = fight.choreography
    for frame, changes, words in (
        (50, {"reaction": "parry"}, "monster has no reaction 'parry'; choose one of: flinch"),
        (50, {"knock_back": 31}, "knock_back is 31; give 0 to 30 metres"),
        (50, {"hold": 1.5}, "hold is 1.5; give 0 to 120 whole frames"),
        (50, {"to": (1, float("nan"))}, "`to`"),
        (50, {"to": (1, 2), "knock_back": 1}, "both say how far"),
        (50, {"knock_back": float("nan")}, "knock_back is nan"),
        (50, {"stop": 1.5}, "whole frames"),
        (50, {"stp": 1}, "did you mean 'stop'"),
        (51, {}, "its hits are on frames 50"),
    ):
        with pytest.raises(addon.api.MarionetteError, match=words):
            fight.change_hit("hunter", frame, **changes)
    assert fight.choreography == before


def test_a_hit_out_of_reach_is_marked_before_simulating(addon, fight, scene):
    def line_colours():
        return {mark.colour for mark in addon.lanes.marks(scene) if mark.frames == (50, 50) and mark.pad == 4}

    fight.key_hit("hunter", 50, "slash", "head")
    assert not fight.warnings and line_colours() == {addon.figures.WHITE}
    fight.change_fighter("monster", scale=4)
    [warning] = fight.warnings
    assert "cannot reach monster's head; aim at" in warning and line_colours() == {addon.figures.FAULT}


def test_a_landing_and_a_hold_are_keyed_dragged_and_played(addon, fight, scene):
    scene.frame_end, settings = 150, fight.objects("monster").handle.marionette
    fight.key_action("hunter", 1, "idle")
    scene.frame_set(80)
    settings.hit, settings.hit_reaction, settings.hit_lands, settings.hit_hold = "tail_sweep", "death", True, 10
    bpy.ops.marionette.key_hit(body="monster")
    [hit] = fight.choreography.hits
    hunter, monster = (fight.objects(name).start.location.xy for name in ("hunter", "monster"))
    assert hit.hold == 10 and np.allclose(hit.to, hunter + 2.5 * (hunter - monster).normalized(), atol=0.01)
    [strip] = (each for each in addon.strip_edits.lanes_of(scene)[0].strips() if each.kind == "hit")
    assert strip.end - strip.first == pytest.approx(24 * strip.action.seconds + 10, abs=1e-3)

    [point] = addon.note_points.points_of(scene, Terrain.flat())
    addon.note_points.place(scene, replace(point, at=(2.0, hit.to[1], 0.0)))
    fight.move_keys("monster", 80, 80, 4)
    assert [(each.frame, each.to, each.hold) for each in fight.choreography.hits] == [(84, (2, hit.to[1], 0), 10)]
    x, _, z = fight.simulate().bodies[1].scene_points[-1, 1]
    assert np.hypot(x - 2, -z - hit.to[1]) < 0.2

    fight.change_hit("monster", 84, to=None, hold=None)
    assert fight.choreography.to_json()["version"] < 3


def test_a_fighters_weight_is_in_its_choreography_and_its_copy(fight):
    fight.change_fighter("hunter", weight=0.3)
    fight.duplicate_fighter("hunter", "twin")
    assert fight.choreography.weights == (1, 0.3, 0.3)
    with pytest.raises(Exception, match="give 0 to 1"):
        fight.change_fighter("hunter", weight=2)
