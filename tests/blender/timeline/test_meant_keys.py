"""Keys in Blender mean what they mean in a file, and an edit keeps what it need not change."""

import json

import bpy
import numpy as np
import pytest

from marionette_fights import api


def test_deleting_a_path_frees_the_fighter(addon, fight, scene):
    fight.key_root("hunter", 20, (3, -6))
    fight.key_root("hunter", 50, (3, -3), release=True)
    fight.key_target("hunter", 10, "monster")
    scene.frame_set(20)
    fight.remove_keys("hunter", 1, 60)
    assert not (fight.choreography.hunter.path or fight.choreography.hunter.targets)

    fight.key_root("hunter", 20, (3, -6))
    fight.objects("hunter").handle.animation_data_clear()
    assert not fight.choreography.hunter.path


def test_a_handle_that_held_its_fighter_without_keys_in_version_3_still_does(addon, fight, scene):
    fight.objects("hunter").handle.marionette.in_force, fight.settings.version = True, 3
    assert [key.frame for key in addon.api.Fight().choreography.hunter.path] == [1, 60]


def test_a_point_without_a_height_stays_on_the_floor_that_leads_there(addon, fight, tmp_path):
    """A ramp leads from the ground up to a deck."""
    quads = [
        [(-30, 30, 0), (30, 30, 0), (30, -30, 0), (-30, -30, 0)],
        [(-12, 2, 0), (0, 2, 4), (0, -2, 4), (-12, -2, 0)],
        [(0, 2, 4), (14, 2, 4), (14, -2, 4), (0, -2, 4)],
    ]
    corners = "".join(f"v {x} {z} {y}\n" for quad in quads for x, y, z in quad)
    (tmp_path / "deck.obj").write_text(corners + "f 1 2 3 4\nf 5 6 7 8\nf 9 10 11 12\n")
    path = [{"frame": 10, "at": [-14, 0]}, {"frame": 200, "at": [4, 0]}]
    fields = {"frames": [1, 220], "terrain": {"file": "deck.obj"}, "hunter": {"start": {"at": [-15, 0]}, "path": path}}
    (tmp_path / "fight.json").write_text(json.dumps(fields))
    fight.load(tmp_path / "fight.json", simulate=False)
    fight.objects("hunter").handle.location.z = 0
    fight.key_root("hunter", 220, (6, 0), release=True)
    assert [key.at[2] for key in fight.choreography.hunter.path] == pytest.approx([0, 4, 4], abs=1e-4)


@pytest.mark.parametrize("seed", [5, 2**31 + 5, 2**32 - 1])
def test_a_seed_means_the_same_fight_in_blender_and_outside_it(fight, tmp_path, seed):
    fighters = [{"body": "hunter", "id": 2**31 + 1}, {"body": "wolf"}, {"body": "raptor"}]
    rerolls = [{"frames": [60, 90], "seed": 2**32 - 2}]
    (tmp_path / "fight.json").write_text(
        json.dumps({"frames": [1, 150], "seed": seed, "fighters": fighters, "rerolls": rerolls})
    )
    fight.load(tmp_path / "fight.json")
    inside, outside = fight.take(), api.simulate(tmp_path / "fight.json", device="cpu")
    assert (inside.choreography.seed, inside.choreography.rerolls[0].seed) == (seed, rerolls[0]["seed"])
    assert np.array_equal(inside.actions, outside.actions)
    for ours, theirs in zip(inside.bodies, outside.bodies, strict=True):
        assert np.abs(ours.scene_points - theirs.scene_points).mean() < 0.005


def rest_of(take, frame):
    return [body.scene_points[take.row_of(frame) :].tobytes() for body in take.bodies]


def test_after_roll_again_an_earlier_edit_keeps_the_rest(fight, scene):
    scene.frame_end = 260
    fight.simulate()
    rolled = fight.roll_again(130, 160)
    fight.key_action("hunter", 10, "roll")
    edited = fight.simulate()
    assert edited.action_names(12)[1] == "roll" and rest_of(edited, 125) == rest_of(rolled, 125)


def test_a_new_moved_or_deleted_death_is_simulated_to_the_end(fight, scene):
    scene.frame_end = 200
    fight.key_action("hunter", 60, "walk")
    fight.simulate()
    fight.key_action("hunter", 20, "death")
    assert fight.simulate().action_names(200)[1] == "death"
    fight.key_action("hunter", 2, "roll")
    roots = fight.simulate().bodies[1].scene_points[70:, 0]
    assert np.ptp(roots, axis=0).max() < 0.3, "the body is not dragged to where it lay before"
    fight.remove_keys("hunter", 20, 20)
    assert fight.simulate().action_names(200)[1] != "death"


def test_keep_rest_stays_off_in_an_older_file_until_a_range_is_rolled(addon, root):
    bpy.ops.wm.open_mainfile(filepath=str(root / "tests" / "formats" / "fight_3.blend"))
    fight = addon.api.Fight()
    assert not fight.settings.keep_rest
    fight.roll_again(10, 20)
    assert fight.settings.keep_rest
