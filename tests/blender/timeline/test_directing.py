"""Hits, paths, locks, takes and files, through the script interface and the operators."""

import json

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Quaternion, Vector

from marionette_fights.backend.world.body.capsules import capsule_gaps
from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.take.take import load_take


def joints(fight, body, frame):
    """As the armature plays them."""
    bpy.context.scene.frame_set(frame)
    rig = getattr(fight.settings, body).rig
    names = fight.take().cast[body == "hunter"].skeleton.names
    return axes.to_state([rig.matrix_world @ rig.pose.bones[name].head for name in names])


def played(take, first, last, body=1):
    return take.bodies[body].scene_points[take.row_of(first) : take.row_of(last) + 1].tobytes()


@pytest.mark.parametrize(
    ("fps", "base", "first"), [(24, 1.001, 1001), (24, 1, -30), (25, 1, 1), (30, 1, 500_000), (60, 1, 0)]
)
def test_hits_and_path_keys_are_met_on_the_armatures(fight, scene, fps, base, first):
    scene.render.fps, scene.render.fps_base, settings = fps, base, fight.settings
    arrives, lands = first + fps + 1, first + 3 * fps - 1
    settings.own_range, settings.frame_start, settings.frame_end = True, first, lands + 3
    fight.key_root("hunter", arrives, (1.5, -2.0), release=True)
    fight.key_hit("hunter", lands, "slash", part="neck_2")
    fight.key_action("monster", first, "idle")
    take = fight.simulate()
    assert take.choreography.step_at(arrives) % 1 and take.choreography.step_at(lands) % 1, "both are between steps"
    assert axes.to_blender(joints(fight, "hunter", arrives)[0])[:2] == pytest.approx((1.5, -2.0), abs=1e-3)
    monster, hunter = (body.skeleton for body in take.cast)
    blade, neck = np.array([hunter.names.index("weapon_tip")]), np.array([monster.names.index("neck_2")])
    assert (
        capsule_gaps(hunter, joints(fight, "hunter", lands), blade, monster, joints(fight, "monster", lands), neck)
        < 0.05
    )


def test_a_hit_is_keyed_from_the_panel_and_one_out_of_reach_is_flagged(addon, fight, scene):
    scene.frame_set(20)
    with pytest.raises(RuntimeError, match="needs an attack"):
        bpy.ops.marionette.key_hit(body="monster")
    settings = fight.settings.monster.handle.marionette
    settings.hit, settings.hit_part, settings.hit_reaction = "swipe", "head", "guard"
    bpy.ops.marionette.key_hit(body="monster")
    assert fight.choreography.to_json()["hits"] == [
        {"frame": 20, "by": "monster", "action": "swipe", "part": "head", "reaction": "guard"}
    ]
    fight.key_root("hunter", 40, (0, -9))
    fight.key_root("hunter", 45, (9, -9), release=True)
    fight.simulate()
    problems = addon.takes.report_of(fight.settings.take).problems
    [missed] = (each for each in problems if each.kind == "missed_hit")
    [fast] = (
        each for each in problems if (each.kind, each.body) == ("too_fast", "hunter") and 43 in range(*each.frames)
    )
    assert missed.size > 3 and 38 <= fast.frames[0] <= 42
    assert {mark.frames for mark in addon.lanes.marks(scene)} >= {(20, 20), fast.frames}


def test_a_curve_is_followed_to_its_arrival_frames_under_a_heading_of_its_own(fight, scene):
    bpy.ops.curve.primitive_bezier_circle_add(radius=3, location=(0, -5, 0))
    scene.frame_end = 90
    fight.follow_curve("hunter", bpy.context.object, {30: 0.0, 60: 0.25, 90: 0.5})
    fight.key_heading("hunter", 50, 45)
    fight.key_heading("hunter", 70, 45, release=True)
    take = fight.simulate()
    roots = axes.to_blender(take.bodies[1].scene_pose.root)[:, :2] - (0, -5)
    assert np.linalg.norm(roots[29:], axis=1) == pytest.approx(3, abs=0.03)
    assert roots[29] @ roots[59] == pytest.approx(0, abs=0.05) and roots[89] == pytest.approx(-roots[29], abs=0.01)
    turns = take.bodies[1].scene_pose.rotations[49:70, 0]
    assert np.degrees(2 * np.arctan(turns[:, 2] / turns[:, 0])) == pytest.approx(45, abs=1)
    fight.key_root("hunter", 40, (0, 0))
    with pytest.raises(Exception, match="both root keys and a curve in force on frame 40"):
        fight.simulate()


def test_the_models_choices_become_keys_that_give_the_same_fight(fight, scene):
    """Keys lie on frames, so it is the same to the bit only where every step does too."""
    scene.frame_end, scene.render.fps = 125, 20
    fight.key_action("hunter", 30, "guard")
    fight.key_action("hunter", 50, "free")
    before = fight.simulate()
    chosen = [span for body in ("hunter", "monster") for span in fight.spans(body) if not span.keyed]
    assert bpy.ops.marionette.key_choices() == {"FINISHED"} and len(chosen) > 5
    assert np.array_equal(fight.simulate().state, before.state)
    fight.settings.seed += 1  # which now only draws the styles
    assert np.array_equal(fight.simulate().actions, before.actions)
    assert all(span.keyed for body in ("hunter", "monster") for span in fight.spans(body))


def test_takes_are_varied_switched_spliced_and_deleted(addon, fight, scene, tmp_path):
    scene.frame_end = 170
    first = fight.simulate()
    assert fight.variations(1) == ["Seed 1"] and fight.take() is first
    other = fight.take("Seed 1")
    fight.switch("Seed 1")
    assert (
        fight.settings.seed == 1
        and np.abs(joints(fight, "hunter", 150) - other.bodies[1].scene_points[149]).max() < 1e-3
    )
    fight.ghost("Take 1")
    _, (_, vertices, _, _) = addon.ghosts.ghosts(scene)
    assert np.abs(axes.to_state(vertices).mean(0) - first.bodies[1].scene_points[149].mean(0)).max() < 0.5

    fight.rename(fight.duplicate(), 'Mix "é"')
    mix = fight.splice("Take 1", 85, 100, "monster")
    assert played(mix, 85, 100, 0) == played(first, 85, 100, 0) != played(other, 85, 100, 0)
    assert mix.state[:7].tobytes() == other.state[:7].tobytes() and played(mix, 160, 170) == played(other, 160, 170)
    with pytest.raises(Exception, match="different motion on frames 90 to 100"):
        fight.splice("Seed 1", 90, 110)
    fight.delete("Take 1")
    assert fight.takes == ["Seed 1", 'Mix "é"'] and fight.take() is mix and len(fight.settings.locks) == 1

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    addon.takes._loaded.clear()
    fight = addon.api.Fight()
    fight.settings.seed = 9
    assert played(fight.simulate(), 85, 100, 0) == played(first, 85, 100, 0), "a lock outlives its take"
    fight.switch("Seed 1")
    fight.restore_keys()
    assert not fight.choreography.locks and played(fight.simulate(), 1, 170) == played(other, 1, 170)
    fight.delete('Mix "é"')
    assert len(bpy.data.texts) == 2


def test_a_range_is_rolled_again_with_the_next_seed(fight, scene):
    scene.frame_end = 100
    first = fight.simulate()
    fight.settings.note_first, fight.settings.note_last = 30, 100
    bpy.ops.marionette.roll_again()
    second = fight.take()
    bpy.ops.marionette.roll_again()
    assert [each.seed for each in fight.choreography.rerolls] == [2]
    before = int(first.choreography.step_at(30)) + 1
    assert len({take.state[:before].tobytes() for take in (first, second, fight.take())}) == 1
    assert len({played(take, 1, 30 - scene.render.fps) for take in (first, second, fight.take())}) == 1
    assert len({played(take, 31, 100) for take in (first, second, fight.take())}) == 3


def test_keeping_the_rest_swallows_no_edit_that_is_waiting(fight, scene):
    scene.frame_end = 100
    fight.simulate()
    fight.key_action("hunter", 95, "death")
    assert fight.roll_again(5, 15).action_names(95)[1] == "death"


def test_the_animators_corrections_survive_and_are_exported(addon, fight, scene, tmp_path):
    from readers import gltf_joints

    take, rig = fight.simulate(), fight.settings.hunter.rig
    scene.frame_set(30)
    rig.pose.bones["neck"].rotation_quaternion @= Quaternion((1, 0, 0), 0.8)
    rig.pose.bones["neck"].keyframe_insert("rotation_quaternion")
    layer, rig.animation_data.action = rig.animation_data.action, None
    rig.animation_data.nla_tracks.new().strips.new("Nod", 30, layer).blend_type = "COMBINE"
    crown = take.cast[1].skeleton.names.index("crown")
    for last in (60, 70):
        scene.frame_end, fight.settings.seed = last, last
        wanted, corrected = fight.simulate().bodies[1].scene_points[39], joints(fight, "hunter", 40)
        assert np.linalg.norm(corrected - wanted, axis=1)[[1, crown]] == pytest.approx((0, 0.17), abs=0.03)
    bpy.ops.marionette.export(filepath=str(tmp_path / "fight.glb"))
    assert np.abs(gltf_joints(tmp_path / "fight.glb", 39)[0]["Hunter"]["crown"] - corrected[crown]).max() < 1e-3


def test_the_timeline_and_a_file_convert_both_ways(addon, fight, scene, marionette, tmp_path):
    bpy.ops.mesh.primitive_plane_add(size=40, rotation=(0.1, 0, 0))
    fight.settings.terrain, fight.settings.separation_cap = bpy.context.object, 9
    fight.key_action("monster", 3, "roar", speed=2)
    fight.key_root("hunter", 10, (0, -3), "free")
    fight.key_root("hunter", 20, (1, -2), 120, release=True)
    fight.key_heading("monster", 30, "opponent", release=True)
    fight.key_hit("hunter", 55, "stab", "belly", "flinch")
    fight.simulate()
    fight.lock(1, 12, "monster")
    take = fight.roll_again(40, 60, "monster", seed=77)
    fight.save(tmp_path / "shot é.json")
    saved = json.loads((tmp_path / "shot é.json").read_text(encoding="utf-8"))
    assert marionette("simulate", tmp_path / "shot é.json", "-o", tmp_path / "take.npz")[0] == 0
    assert played(load_take(tmp_path / "take.npz"), 1, 12, 0) == played(take, 1, 12, 0)

    bpy.ops.wm.read_homefile(use_empty=True)
    assert bpy.ops.marionette.load_choreography(filepath=str(tmp_path / "shot é.json")) == {"FINISHED"}
    again = addon.api.Fight()
    assert np.abs(again.take().state - load_take(tmp_path / "take.npz").state).mean() < 1e-3
    again.save(tmp_path / "shot é.json")
    resaved = json.loads((tmp_path / "shot é.json").read_text(encoding="utf-8"))
    assert resaved == saved

    (tmp_path / "bad.json").write_text('{"frames": [1, 9], "hunter": {"actions": [{"frame": 1, "action": "fly"}]}}')
    with pytest.raises(RuntimeError, match="no action 'fly'"):
        bpy.ops.marionette.load_choreography(filepath=str(tmp_path / "bad.json"))
    assert again.choreography.hits and again.takes == ["shot é"]


@pytest.mark.parametrize("name", ["duel", "chase"])
def test_an_example_lands_its_hits_and_the_camera_sees_both_bodies(addon, fight, scene, name):
    fight.load(addon.choreography_files.EXAMPLES / f"{name}.json")
    take = fight.take()
    # tests/backend/benchmark/test_targets.py has ceilings for the faults of the motion itself.
    of_motion = {"overlap", "slide", "floating", "deep_blow", "limb_inside", "leap", "unsupported"}
    assert {problem.kind for problem in addon.takes.report_of(fight.settings.take).problems} <= of_motion
    assert fight.bake_camera() == fight.bake_camera() == scene.camera
    for frame in take.frames[::15].tolist():
        scene.frame_set(frame)
        eye = axes.to_state(scene.camera.matrix_world.translation)
        assert eye[1] > take.terrain.ground(eye, eye[1]).height + 0.5
        for body, did in zip(take.cast, take.bodies, strict=True):
            for point in did.scene_points[
                take.row_of(frame), [1, body.skeleton.names.index("head"), *body.skeleton.toes]
            ]:
                x, y, depth = world_to_camera_view(scene, scene.camera, Vector(axes.to_blender(point)))
                assert 0 < x < 1 and 0 < y < 1 and depth > 0


@pytest.mark.parametrize("copied", [False, True])
def test_two_scenes_keep_their_own_fights(addon, fight, scene, copied):
    first = fight.simulate()
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
        bpy.ops.scene.new(type="FULL_COPY" if copied else "NEW")
        bpy.context.scene.frame_end = 40
        other = addon.api.Fight()
        other.key_action("hunter", 5, "roll")
        second = other.simulate()
        assert np.abs(joints(other, "hunter", 20) - second.bodies[1].scene_points[19]).max() < 1e-3
        bpy.context.window.scene = scene
        assert fight.take() is first and not fight.choreography.hunter.actions
        assert np.abs(joints(fight, "hunter", 20) - first.bodies[1].scene_points[19]).max() < 1e-3


def test_the_browser_searches_and_previews(addon, scene):
    state = bpy.context.window_manager.marionette_browser
    state.body, state.search = "monster", "ATTACK tail"
    assert [(entry.action, entry.length) for entry in state.entries] == [
        ("tail_sweep", "3.0 s"),
        ("tail_sweep_reverse", "3.0 s"),
    ]
    state.index = 0
    [(skeleton, vertices, _, _)] = addon.ghosts.ghosts(scene)
    assert "tail_tip" in skeleton.names and np.ptp(vertices[:, 1]) > 5 and abs(vertices[:, 1].mean() - 4) < 2
    addon.browser._preview.playing = None


def test_the_manuals_script(addon, root, tmp_path):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    names = {}
    page = (root / "docs" / "reference" / "scripting.md").read_text(encoding="utf-8")
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["fight"].report().hits[0].landed and (tmp_path / "fight.glb").exists()
