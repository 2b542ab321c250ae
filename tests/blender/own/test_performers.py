"""The animator's own rigs, weapons and clips are what is simulated."""

import json
import shutil

import bpy
import numpy as np
import pytest
from own import trial
from own_rigs import add_rig, played

from marionette_fights import api
from marionette_fights.backend.world.body.bridge import pose_points
from marionette_fights.backend.world.falls.joints import angles_of, joints_of
from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.geometry.rotations import length, unit

MALE = "rigs/unreal_names_male.glb"


def on_a_slope(fight):
    bpy.ops.mesh.primitive_plane_add(size=120, rotation=(np.radians(12), np.radians(6), 0))
    fight.settings.terrain = bpy.context.object


def key_a_hit(fight, action, frame=55):
    fight.settings.hunter.start.location.y = -1
    fight.key_action("monster", 1, "idle")
    fight.key_hit("hunter", frame, action)


def point_of(take, joint):
    return take.bodies[1].scene_points[:, take.cast[1].skeleton.names.index(joint)]


def test_a_rig_is_simulated_at_its_own_size_and_any_change_of_it_makes_the_take_stale(
    addon, fight, scene, shared, tmp_path
):
    key_a_hit(fight, "slash")
    fight.simulate()
    rig, before = add_rig(shared, MALE), len(bpy.data.objects)
    rig.scale = 1.4, 1.4, 1.4
    bpy.context.view_layer.objects.active = rig.children[0]
    bpy.ops.marionette.use_rig(body="hunter")
    assert fight.stale_frame == 1
    take = fight.simulate()
    assert rig.scale[0] == pytest.approx(1.4) and fight.stale_frame is None and take.cast[1].scale > 1.35
    assert length(played(scene, rig, ["hand_r"])[:, 0] - point_of(take, "hand.R")).mean() < 0.003
    assert fight.report(armatures=True).hits[0].landed

    scene.frame_set(40)
    pose = addon.played.own_rig_pose(scene, bpy.context.evaluated_depsgraph_get(), take.cast[1])
    assert np.abs(pose_points(take.cast[1].skeleton, pose) - take.bodies[1].scene_points[39]).max() < 0.01

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    fight = addon.api.Fight()
    rig = fight.settings.hunter.target
    assert fight.stale_frame is None
    fight.change_fighter("hunter", scale=0.5)
    take = fight.simulate()
    assert rig.scale[0] == pytest.approx(0.7) and fight.stale_frame is None and take.cast[1].scale < 0.75
    rig.scale = 0.6, 0.6, 0.6
    assert fight.stale_frame == 1
    bpy.ops.marionette.clear_rig(body="hunter")
    assert (
        fight.simulate().cast[1].scale == 0.5 and len(bpy.data.objects) == before and rig.scale[0] == pytest.approx(1.2)
    )


def test_an_attached_object_is_the_weapon_of_a_generated_body(fight, scene):
    key_a_hit(fight, "stab")
    fight.simulate()
    bpy.ops.mesh.primitive_cone_add(radius1=0.03, depth=0.8)
    knife = bpy.context.object
    knife.data.vertices[-1].co.x = 0.1  # its tip is off the line through the fist
    bpy.ops.marionette.attach_weapon()
    assert fight.stale_frame == 1
    take = fight.simulate()
    assert knife.parent == fight.settings.hunter.rig and knife.visible_get() and fight.stale_frame is None
    scene.frame_set(55)
    grip, tip = point_of(take, "weapon_base")[54], point_of(take, "weapon_tip")[54]
    assert length(tip - grip) == pytest.approx(0.41, abs=0.02)
    assert length(axes.to_state(knife.matrix_world.translation) - grip) < 1e-3
    report = fight.report(armatures=True)
    assert report.hits[0].landed
    knife.scale *= 2
    assert fight.stale_frame == 1
    bpy.data.objects.remove(knife)
    assert fight.simulate().cast[1].skeleton.lengths[-1] == pytest.approx(1.05)


def test_a_spear_takes_both_hands_and_bare_hands_can_kick(fight, scene, shared):
    key_a_hit(fight, "stab")
    fight.use_rig("hunter", rig := add_rig(shared, MALE))
    fight.set_weapon("hunter", 2.2)
    take = fight.simulate()
    [spear] = [item for item in rig.children if item.parent_type == "BONE"]
    assert max(spear.dimensions) == pytest.approx(2.2, abs=0.01)
    fist = played(scene, rig, ["middle_01_l", "middle_03_l"]).mean(1) - point_of(take, "weapon_base")
    off_the_haft = length(np.cross(fist, unit(point_of(take, "weapon_tip") - point_of(take, "weapon_base"))))
    assert np.median(off_the_haft) < 0.03 and fight.report().hits[0].landed

    fight.set_weapon("hunter", None)
    fight.key_hit("hunter", 55, "kick")
    take = fight.simulate()
    assert not take.cast[1].skeleton.weapon_points and all(item.parent_type != "BONE" for item in rig.children)
    assert point_of(take, "toe.R")[54, 1] > 0.5 and fight.report(armatures=True).hits[0].landed
    fight.set_weapon("hunter", 1.0)  # an armed fighter kicks too
    assert fight.simulate().cast[1].skeleton.weapon_points and fight.report().hits[0].landed


def test_a_backflip_from_a_file_plays_on_a_slope(fight, scene, shared):
    on_a_slope(fight)
    scene.frame_end = 90
    fight.key_action("monster", 1, "idle")
    first, before = fight.simulate(), (set(bpy.data.objects), set(bpy.data.actions))
    bpy.ops.marionette.add_clip(action="backflip", filepath=str(shared("rigs/unreal_names_mannequin.glb")))
    assert (set(bpy.data.objects), set(bpy.data.actions)) == before and fight.stale_frame is None
    fight.key_action("hunter", 20, "backflip")
    take = fight.simulate()
    assert np.array_equal(take.state[:12], first.state[:12]) and take.action_names(40)[1] == "backflip"
    head, hips = point_of(take, "crown")[:, 1], point_of(take, "hips")[:, 1]
    assert (head - hips).min() < -0.4 and head[-1] - hips[-1] > 0.4
    assert not [each for each in fight.report().problems if each.body == "hunter" and each.kind == "penetration"]
    with pytest.raises(Exception, match="has 'backflip' keyed on frame 20"):
        fight.remove_clip("hunter", "backflip")


def test_a_rigs_own_jump_attack_lands_a_hit_and_follows_an_edit(fight, scene, shared):
    on_a_slope(fight)
    fight.use_rig("hunter", add_rig(shared, "hunter/quaternius_knight.glb"), fit_size=True)
    assert fight.add_clip("hunter", "swordAttackJump", "leap", part="weapon_tip") == "leap"
    key_a_hit(fight, "leap")
    take = fight.simulate()
    assert (~take.bodies[1].planted[25:].any(1)).sum() > 3 and fight.report(armatures=True).hits[0].landed
    action = fight.settings.hunter.outfit.clips["leap"].action
    action.use_frame_range, action.frame_start, action.frame_end = True, 2, 26
    assert fight.stale_frame == 1
    with pytest.raises(Exception, match="impact is on frame 99"):
        fight.add_clip("hunter", action, "late", impact=99)
    with pytest.raises(Exception, match="has an action called 'roll' already"):
        fight.add_clip("hunter", action, "roll")


def test_a_rig_with_more_legs_than_its_body_stays_out_of_the_ground(fight, scene, shared):
    scene.frame_end = 40
    fight.use_rig("monster", add_rig(shared, "monster/fox.glb"))
    fight.key_action("monster", 1, "bite")
    assert len(fight.simulate().cast[0].skeleton.legs) == 2
    assert not [each for each in fight.report(armatures=True).problems if each.kind == "penetration"]


def test_a_cartoon_with_a_huge_head_stands_upright_and_falls_within_its_limits(fight, scene, shared):
    scene.frame_end = 130
    fight.use_rig("hunter", add_rig(shared, "hunter/kaykit_knight.glb"))
    fight.key_action("monster", 1, "idle")
    fight.key_action("hunter", 10, "death")
    take = fight.simulate()
    skeleton = take.cast[1].skeleton
    joints, rotations = joints_of(skeleton), take.bodies[1].scene_pose.rotations[20:].astype(float)
    assert not skeleton.is_long and (angles_of(joints.ball_turns(rotations)) <= joints.cones).all()


def test_a_creature_is_offered_the_nearest_body(fight, scene, shared):
    fight.use_rig("monster", rig := add_rig(shared, "monster/horse.glb"))
    assert fight.settings.monster.outfit.nearest == "wolf"
    bpy.ops.marionette.use_nearest_body(body="monster")
    fight.key_action("monster", 1, "walk")
    take = fight.simulate()
    body, bones = take.cast[0], fight.settings.monster.bones
    assert body.kind == "wolf" and bones["thigh.L"].bone == "back_leg_upper_l" and fight.settings.monster.warning == ""
    paw = take.bodies[0].scene_points[:, body.skeleton.names.index("paw.L")]
    assert length(played(scene, rig, [bones["paw.L"].bone])[:, 0] - paw).max() < 0.01
    with pytest.raises(Exception, match=r"stands on 2 legs.*make the fighter a hunter"):
        fight.use_rig("monster", add_rig(shared, MALE))


def test_a_choreographys_files_reach_the_exported_files_and_the_scene(addon, marionette, shared, tmp_path):
    (folder := tmp_path / "moved").mkdir()
    shutil.copy(shared(MALE), tmp_path / "ada.glb")
    weapon = {"file": str(shared("hunter/prisbrey_weapons.glb")), "object": "Ax"}
    ada, rex = trial.fighter("Ada", "hunter", "ada.glb", weapon=weapon), trial.fighter("Rex", "raptor")
    written = trial.choreography(tmp_path, ada, rex, hits=1)
    written["fighters"][0]["rig"] = "ada.glb"
    (tmp_path / "fight.json").write_text(json.dumps(written))
    assert marionette("simulate", tmp_path / "fight.json", "-o", tmp_path / "ada.glb")[0] == 2
    assert marionette("simulate", tmp_path / "fight.json", "-o", tmp_path / "take.npz")[0] == 0

    bpy.ops.wm.read_homefile(use_empty=True)
    fight = addon.api.Fight()
    fight.load(tmp_path / "fight.json", simulate=False)
    take = api.load_take(tmp_path / "take.npz")
    assert take.choreography.fighters[0].outfit.files == ["ada.glb", "prisbrey_weapons.glb"]
    fight.save(folder / "saved.json")
    for text in (str(np.load(tmp_path / "take.npz")["meta"]), (folder / "saved.json").read_text()):
        assert str(tmp_path) not in text and str(shared("hunter")) not in text
    assert marionette("simulate", folder / "saved.json", "-o", folder / "again.npz")[0] == 0
    assert fight.choreography.fighters[0].outfit.to_json() == take.choreography.fighters[0].outfit.to_json()
    assert bpy.data.objects["Ax"].parent == fight.objects("Ada").target and "Shield" not in bpy.data.objects

    shutil.move(tmp_path / "ada.glb", folder)
    status, _, said = marionette("export", tmp_path / "take.npz", "-o", tmp_path / "a.glb")
    assert status == 2 and "beside the take" in said
    figures = trial.measured(take, folder)["Ada"]
    assert figures.sunk == 0 and np.abs(figures.soles).max() < 0.02 and max(figures.gaps) < 0.03
