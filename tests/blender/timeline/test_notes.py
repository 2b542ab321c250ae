"""Poses, pins, looks, jumps and slow motion: keyed, dragged, stored, and read back."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Quaternion
from own_rigs import add_rig
from timers import look

from marionette_fights.backend.world.choreography.file import load_choreography
from marionette_fights.backend.world.geometry import axes


def flying_empty():
    """From (0, 0, 1) on frame 1, a metre along x in 10 frames, on a parent that stands 2 m along y."""
    parent, item = bpy.data.objects.new("Perch", None), bpy.data.objects.new("Bird", None)
    parent.location.y, item.parent = 2, parent
    for each in (parent, item):
        bpy.context.scene.collection.objects.link(each)
    for frame in range(1, 62):
        item.location = (frame - 1) / 10, 0, 1
        item.keyframe_insert("location", frame=frame)
    return item


@pytest.fixture
def noted(addon, fight):
    addon.strip_edits.select(())
    fight.add_fighter("wolf", "Fang")
    fight.key_rotations("hunter", 10, {"head": (0.8, 0.6, 0, 0)}, hips=(0, 0.8, 0), hold=3)
    fight.pin("hunter", 20, 30, "hand.L", "Fang", "head")
    fight.pin("hunter", 20, 25, "hand.R", (1, -3, 1.25))
    fight.look("Fang", 5, 15, flying_empty())
    fight.look("monster", 1, 40, "fang")
    fight.jump("hunter", 35, 55, (2, -2))
    fight.slow(40, 50, 0.5, ramp=2)
    return fight


def frames_of(fight, name="hunter"):
    track = fight.choreography.tracks[fight.fighters.index(name)]
    return [note.frames for note in (*track.poses, *track.pins, *track.looks, *track.jumps)]


def drag(addon, kind, frame, by, **options):
    lanes = addon.strip_edits.lanes_of(bpy.context.scene)
    [grabbed] = (each for each in lanes[1].strips() if each.id == (1, kind, frame))
    addon.strip_edits.select([grabbed.id])
    moving = addon.strip_edits.Drag(lanes, grabbed, **options)
    moving.to(by)
    return moving.drop(bpy.context.scene)


def test_notes_survive_a_file_a_blend_and_appending(addon, noted, tmp_path):
    noted.loop()
    keys = noted.choreography
    monster, hunter, fang = keys.to_json()["fighters"]
    assert hunter["poses"] == [{"frame": 10, "rotations": {"head": [0.8, 0.6, 0, 0]}, "hips": [0, 0.8, 0], "hold": 3}]
    assert hunter["pins"] == [
        {"frames": [20, 25], "at": [1, -3, 1.25], "joint": "hand.R"},
        {"frames": [20, 30], "at": "Fang", "part": "head", "joint": "hand.L"},
    ]
    assert fang["looks"][0]["along"] == [[frame / 10, 2, 1] for frame in range(4, 15)]
    assert monster["looks"][0]["at"] == "Fang" and hunter["jumps"] == [{"frames": [35, 55], "to": [2, -2]}]
    assert keys.to_json()["slow"] == [{"frames": [40, 50], "rate": 0.5, "ramp": 2}] and keys.loop

    noted.save(tmp_path / "notes.json")
    assert load_choreography(tmp_path / "notes.json").to_json() == keys.to_json()
    noted.load(tmp_path / "notes.json", simulate=False)
    assert noted.objects("Fang").handle.marionette.notes[0].item.name == "Bird", "it still follows the object"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "notes.blend"))
    for bring in (
        lambda: bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "notes.blend")),
        lambda: bpy.ops.wm.append(directory=f"{tmp_path}/notes.blend/Collection/", filename="Fight"),
        lambda: bpy.ops.marionette.load_choreography(filepath=str(tmp_path / "notes.json"), simulate=False),
    ):
        bpy.ops.wm.read_homefile(use_empty=True)
        bring()
        assert addon.api.Fight().choreography == keys
    (tmp_path / "plain.json").write_text(json.dumps({"frames": [1, 9]}))
    addon.api.Fight().load(tmp_path / "plain.json", simulate=False)
    plain = addon.api.Fight().choreography
    assert not (plain.slow or plain.loop or plain.hunter.pins)


def test_notes_follow_renames_duplicates_sizes_and_removals(addon, noted):
    noted.rename_fighter("Fang", "Grey")
    noted.duplicate_fighter("hunter", "Bo")
    noted.change_fighter("Bo", scale=2)
    _, hunter, _, bo = (keys := noted.choreography).fighters
    shift = np.subtract(bo.start.at, hunter.start.at)
    assert hunter.pins[1].at == bo.pins[1].at == "Grey" and bo.poses[0].hips == (0, 1.6, 0)
    assert np.subtract(bo.jumps[0].to, hunter.jumps[0].to) == pytest.approx(shift[:2], abs=1e-4)
    noted.remove_fighter("Grey")
    assert not noted.choreography.fighters[0].looks and len(noted.choreography.fighters[1].pins) == 1
    noted.bring_back("Grey")
    assert set(noted.choreography.fighters) == set(keys.fighters)
    with pytest.raises(addon.api.MarionetteError, match="its pose on frame 10 is a hunter's"):
        noted.change_fighter("hunter", body="wolf")


def test_notes_are_labelled_dragged_trimmed_copied_and_deleted(addon, noted, scene):
    labels = {(mark.body, mark.label) for mark in addon.lanes.marks(scene)}
    assert labels >= {
        (1, "pose 3 f"),
        (1, "pin hand.L > Fang head"),
        (2, "look > Bird"),
        (1, "jump"),
        (-1, "speed x0.5"),
    }
    layout = addon.lane_layout.LaneLayout(0, 100, 1000, 10, 30, 1.0, range(3), 3, (1, 2, 1))
    lane = addon.strip_edits.lanes_of(scene)[1]
    found = [
        layout.strip_at(lane, x, layout.y_of(1, row)) for x, row in ((115, -0.5), (299, -1.5), (450, -0.5), (450, -1.5))
    ]
    assert [(s and s.kind, edge) for s, edge in found] == [
        ("pose", None),
        ("pin hand.L", "end"),
        ("jump", None),
        (None, None),
    ]
    assert [layout.fighter_at(layout.y_of(*at)) for at in ((0, -0.9), (1, 0.99), (1, -1.9), (2, -0.5))] == [0, 1, 1, 2]
    assert layout.time_range_at(scene, 499, layout.top + 10) == (("slow", 0), "end")

    drag(addon, "pose", 10, 2)
    drag(addon, "pin hand.L", 20, 4, edge="first")
    drag(addon, "jump", 35, -99, edge="end")
    drag(addon, "pose", 12, 30, copy=True)
    assert frames_of(noted) == [(12, 15), (42, 45), (20, 25), (24, 30), (35, 36)]
    assert not drag(addon, "pose", 42, -30), "no pose is lost under another"
    addon.strip_edits.delete_selected(scene)
    noted.move_keys("hunter", 20, 40, 5)
    noted.remove_keys("hunter", 25, 25, "pin")
    assert frames_of(noted) == [(12, 15), (29, 35), (40, 41)]

    [point] = addon.note_points.points_of(scene, addon.ground.scene_terrain(scene, bpy.context.view_layer.depsgraph))
    addon.note_points.place(scene, replace(point, at=(4, 5, 0)))
    assert noted.choreography.fighters[1].jumps[0].to == (4, 5, 0)


def test_the_buttons_key_from_the_current_frame(addon, fight, scene):
    take, rig = fight.simulate(), fight.objects("hunter").rig
    scene.frame_set(12)
    scene.cursor.location = 1, 2, 3
    bpy.ops.marionette.key_pin(body="hunter", joint="hand.L")
    bpy.ops.marionette.key_look(body="hunter", at="point")
    bpy.ops.marionette.key_jump(body="hunter")
    bpy.ops.marionette.slow_motion()
    hunter, root = fight.choreography.hunter, axes.to_blender(take.bodies[1].scene_points[11, 0])
    assert hunter.pins[0].at == pytest.approx(rig.matrix_world @ rig.pose.bones["hand.L"].head, abs=1e-4)
    assert (hunter.pins[0].frames, hunter.looks[0].at, fight.choreography.slow[0].frames) == (
        (12, 36),
        (1, 2, 3),
        (12, 36),
    )
    forward = rig.matrix_world.to_3x3() @ rig.pose.bones["root"].y_axis
    assert 2 < (hunter.jumps[0].to - root) @ forward < 4
    bpy.ops.marionette.remove_note(body="hunter")
    assert frames_of(fight) == [(12, 36), (12, 60)]


def test_key_pose_takes_the_armature_as_it_is_posed_over_a_take(addon, fight, scene):
    take, rig = fight.simulate(), fight.objects("hunter").rig
    names, played = take.cast[1].skeleton.names, take.bodies[1].scene_pose
    scene.frame_set(30)
    bpy.ops.marionette.pose_fighter(body="hunter")
    rig.pose.bones["neck"].rotation_quaternion @= Quaternion((1, 0, 0), 0.5)
    posed = rig.pose.bones["neck"].rotation_quaternion.copy()
    assert fight.key_pose("hunter", 30, hold=2) == []
    [key] = fight.choreography.hunter.poses
    turned = {name: abs(np.dot(turn, played.rotations[29, names.index(name)])) for name, turn in key.rotations}
    assert turned.pop("neck") == pytest.approx(np.cos(0.25), abs=1e-4) and min(turned.values()) > 1 - 1e-5
    assert len(turned) == len(names) - 2 and key.hips == pytest.approx(played.hips[29], abs=1e-4)

    fight.remove_keys("hunter", 30, 30)
    fight.settings.seed += 1
    fight.simulate()
    assert rig.pose.bones["neck"].rotation_quaternion.rotation_difference(posed).angle < 1e-3, (
        "a new take undoes no posing"
    )

    for name in ("neck", "chest"):
        bpy.ops.pose.select_all(action="DESELECT")
        bone = rig.pose.bones[name]
        (bone if hasattr(bone, "select") else bone.bone).select = True
        bpy.ops.marionette.key_pose(body="hunter", selected=True, place=True)
    hunter = fight.choreography.hunter
    assert [name for name, _ in hunter.poses[0].rotations] == ["chest", "neck"] and hunter.poses[0].hips is None
    assert hunter.path[0].at == pytest.approx(rig.matrix_world @ rig.pose.bones["root"].head, abs=1e-4)
    rig.pose.bones["hand.L"].location.y += 0.1
    assert "hand.L was moved" in fight.key_pose("hunter", 40)[0]
    bpy.ops.marionette.pose_fighter(body="hunter")
    assert rig.mode == "OBJECT"


def test_a_pose_of_the_animators_own_rig_is_played_back_on_it(fight, scene, shared):
    def bones():
        bpy.context.view_layer.update()
        return np.array([rig.pose.bones[name].head - rig.pose.bones["pelvis"].head for name in ("hand_l", "foot_r")])

    fight.use_rig("hunter", rig := add_rig(shared, "rigs/unreal_names_male.glb"))
    fight.simulate()
    scene.frame_set(40)
    bpy.ops.marionette.pose_fighter(body="hunter")
    before, arm = bones(), rig.pose.bones["upperarm_l"]
    arm.matrix_basis = arm.matrix_basis @ Quaternion((1, 0, 0), 0.8).to_matrix().to_4x4()
    posed = bones()
    assert rig.mode == "POSE" and fight.key_pose("hunter", 40, place=True) == []
    bpy.ops.marionette.pose_fighter(body="hunter")
    fight.settings.seed = 3
    fight.simulate()
    fight.lock(35, 45)
    fight.insert_time(20, 5, keep_rest=True)
    scene.frame_set(45)
    assert np.abs(posed - before).max() > 0.1 and np.abs(bones() - posed).max() < 0.005


def test_a_pose_that_auto_keying_has_keyed_is_not_played_twice(addon, fight, scene):
    fight.simulate()
    rig = fight.objects("hunter").rig
    scene.frame_set(30)
    rig.pose.bones["neck"].rotation_quaternion @= Quaternion((1, 0, 0), 0.5)
    rig.pose.bones["neck"].keyframe_insert("rotation_quaternion")
    assert fight.key_pose("hunter", 30) == [] and not any(c.keyframe_points for c in addon.curves.curves_of(rig))
    rig.pose.bones["neck"].keyframe_insert("rotation_quaternion", frame=5)
    assert "your own keys" in fight.key_pose("hunter", 30)[0]


def test_a_followed_object_is_read_again_only_after_an_edit(addon, fight, scene, monkeypatch):
    bird, plays, played = flying_empty(), [], addon.object_paths._played
    monkeypatch.setattr(addon.object_paths, "_played", lambda *given: plays.append(1) or played(*given))
    fight.look("hunter", 1, 11, bird)
    scene.frame_set(40)
    neck = fight.objects("hunter").rig.pose.bones["neck"]
    neck.rotation_quaternion = 0.8, 0.6, 0, 0
    for edit, last in (
        (lambda: None, (1, 2, 1)),
        (lambda: setattr(bird.parent.location, "z", 1), (1, 2, 2)),
        (lambda: setattr(bird.constraints.new("LIMIT_LOCATION"), "use_max_x", True), (0, 2, 2)),
        (lambda: setattr(bird, "hide_viewport", True), (0, 2, 2)),
    ):
        edit()
        [aim] = fight.choreography.hunter.looks
        assert (aim.along or [aim.at])[-1] == last
        plays.clear()
        look(addon)
        assert not plays and scene.frame_current == 40 and len(bpy.data.scenes) == 1
    assert neck.rotation_quaternion.x == pytest.approx(0.6)


def test_mistakes_in_notes_are_named_and_change_nothing(addon, noted, scene):
    before = noted.choreography
    for mistake, words in (
        (lambda: noted.pin("hunter", 1, 5, "hand.l", (0, 0, 0)), "no joint 'hand.l'; did you mean 'hand.L'"),
        (lambda: noted.pin("hunter", 1, 5, "paw"), "no joint 'paw'"),
        (lambda: noted.look("hunter", 1, 5, "Fang", "hand.Q"), "the Fang has no joint 'hand.Q'"),
        (lambda: noted.look("hunter", 1, 5, "Ada"), "no fighter 'Ada'"),
        (lambda: noted.look("hunter", 1, 5, "hunter"), "its own target"),
        (lambda: noted.look("hunter", 1, 5, None), "needs something to aim at"),
        (lambda: noted.look("hunter", 5, 1, (0, 0, 0)), "swap them"),
        (lambda: noted.look("hunter", 1, 5, bpy.data.objects["Monster Body"]), "moves with 'monster'"),
        (lambda: noted.look("hunter", 1, 5, bpy.data.objects["Bird"], "wing"), "has no bone 'wing'"),
        (lambda: noted.jump("hunter", 5, 5, (0, 0)), "land it later"),
        (lambda: noted.key_rotations("hunter", 5, {"head": (0, 0, 0, 0)}), "quaternion"),
        (lambda: noted.key_pose("hunter", 5, ["hed"]), "did you mean 'head'"),
        (lambda: noted.slow(1, 9, 0.01), "a number from 0.1 to 4"),
    ):
        with pytest.raises(addon.api.MarionetteError, match=words):
            mistake()
    assert noted.choreography == before
    scene.collection.objects.unlink(bpy.data.objects["Bird"])
    with pytest.raises(addon.api.MarionetteError, match="Fang, look on frame 5: its object 'Bird' is not in the scene"):
        noted.simulate()


def test_notes_are_met_on_the_armature_and_auto_follows_them(addon, fight, scene):
    def head_of(bone, frame):
        scene.frame_set(frame)
        return np.array(rig.matrix_world @ rig.pose.bones[bone].head)

    scene.frame_end, fight.settings.auto = 150, True
    fight.objects("monster").start.location.y = 12
    fight.key_action("monster", 1, "idle")
    fight.key_action("hunter", 1, "idle")
    first, rig = fight.simulate(), fight.objects("hunter").rig
    scene.frame_set(30)
    rig.pose.bones["upper_arm.L"].rotation_quaternion @= Quaternion((1, 0, 0), 0.9)
    posed = {bone.name: bone.rotation_quaternion.copy() for bone in rig.pose.bones[1:]}
    fight.key_pose("hunter", 30)
    rope = bpy.data.objects.new("Rope", None)
    scene.collection.objects.link(rope)
    for frame, height in ((60, 1.1), (75, 1.4)):
        rope.location = -0.3, -3.6, height
        rope.keyframe_insert("location", frame=frame)
    fight.pin("hunter", 60, 75, "hand.L", rope)
    fight.jump("hunter", 110, 130, (1.5, -2))
    look(addon)
    assert fight.take() is not first and fight.stale_frame is None

    scene.frame_set(30)
    assert min(abs(turn.dot(rig.pose.bones[name].rotation_quaternion)) for name, turn in posed.items()) > np.cos(
        np.radians(0.5)
    )
    for frame in (60, 68, 75):
        assert np.linalg.norm(head_of("hand.L", frame) - rope.matrix_world.translation) < 0.005
    assert head_of("root", 130) == pytest.approx((1.5, -2, 0), abs=0.01) and head_of("foot.L", 120)[2] > 0.3

    addon.curves.curves_of(rope)[2].keyframe_points[1].co.y = 1.2
    fight.settings.auto = False
    assert 1 < fight.stale_frame <= 75, "an edit of the object's keys makes the take stale"
