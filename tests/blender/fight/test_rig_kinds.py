"""Rigs as people have them: any convention, bone option or animation, and their own meshes on the ground."""

import bpy
import numpy as np
import pytest
from mathutils import Vector
from own_rigs import add_rig, played
from rig_conventions import CONVENTIONS, JOINTS, bones_of

from marionette_fights.backend.world.geometry import axes


def built(convention="unreal"):
    rig = bpy.data.objects.new("Own", bpy.data.armatures.new("Own"))
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for number, (name, (parent, place)) in enumerate(bones_of(convention).items()):
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail, bone.roll = place, Vector(place) + Vector((0.01, 0.02, 0.04)), number
        bone.parent = rig.data.edit_bones.get(parent or "")
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def use(rig, body="hunter", **options):
    bpy.context.view_layer.update()
    bpy.context.view_layer.objects.active = rig
    bpy.ops.marionette.use_rig(body=body, **options)
    return getattr(bpy.context.scene.marionette, body)


def mapped_joints(rig):
    bones = bpy.context.scene.marionette.hunter.bones
    return played(bpy.context.scene, rig, [bones[joint].bone for joint in JOINTS])


@pytest.fixture
def running(fight, scene):
    scene.frame_end = 30
    fight.key_action("hunter", 1, "run")
    fight.key_action("hunter", 12, "slash")
    take = fight.simulate()
    return take.bodies[1].scene_points[:, [take.cast[1].skeleton.names.index(joint) for joint in JOINTS]]


def test_every_convention_plays_the_take(running):
    for convention in CONVENTIONS:
        objects = use(rig := built(convention))
        assert np.linalg.norm(mapped_joints(rig) - running, axis=-1).max() < 0.2, convention
        assert objects.warning == "", convention


def connect_the_hips(rig):
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    bones["root"].tail, bones["pelvis"].use_connect = bones["pelvis"].head, True
    bpy.ops.object.mode_set(mode="OBJECT")


def switch_options_off(rig):
    for bone in rig.data.bones:
        bone.use_inherit_rotation = bone.use_local_location = False
    for bone, mode in zip(rig.pose.bones, ("AXIS_ANGLE", "ZXY", "XYZ") * 20, strict=False):
        bone.rotation_mode = mode


def constrain(rig):
    for bone, kind in (("calf_l", "IK"), ("ball_r", "IK"), ("hand_l", "COPY_TRANSFORMS"), ("spine_01", "DAMPED_TRACK")):
        constraint = rig.pose.bones[bone].constraints.new(kind)
        constraint.target, constraint.subtarget = rig, "ik_foot_l"
    rig.pose.bones["lowerarm_r"].constraints.new("LIMIT_ROTATION").use_limit_x = True


def animate(rig):
    for frame in (40, 1):
        rig.location.y = rig.pose.bones["spine_01"].location.x = frame - 1
        rig.keyframe_insert("location", frame=frame)
        rig.pose.bones["spine_01"].keyframe_insert("location", frame=frame)
    track = rig.animation_data.nla_tracks.new()
    track.strips.new("Old", 1, rig.animation_data.action.copy())
    track.is_solo, rig.animation_data.action_influence, rig.data.pose_position = True, 0.5, "REST"
    rig.pose.bones["head"].rotation_quaternion = (0.8, 0.6, 0, 0)


def drive(rig):
    rig.driver_add("location", 0).driver.expression = "frame - 1"
    rig.pose.bones["pelvis"].driver_add("location", 1).driver.expression = "0.3"
    rig.pose.bones["spine_01"].driver_add("location", 0).driver.expression = "0.3"
    rig.pose.bones["thigh_l"].driver_add("rotation_quaternion", 1).driver.expression = "0.6"


def cart():
    item = bpy.data.objects.new("Cart", None)
    bpy.context.scene.collection.objects.link(item)
    for frame in (40, 1):
        item.location.x = item.rotation_euler.z = frame / 10
        item.keyframe_insert("location", frame=frame)
        item.keyframe_insert("rotation_euler", frame=frame)
    return item


def ride(rig):
    seat = bpy.data.objects.new("Seat", None)
    bpy.context.scene.collection.objects.link(seat)
    rig.parent, seat.parent, seat.location.y = seat, cart(), 2


def follow(rig):
    rig.constraints.new("CHILD_OF").target = cart()


def state_of(rig):
    bpy.context.scene.frame_set(20)
    world = np.round(np.array(rig.matrix_world) + 1e-5, 3).tolist()
    bpy.context.scene.frame_set(1)
    animation = rig.animation_data
    bones = [
        (bone.rotation_mode, np.round(bone.matrix_basis, 5).tolist(), [each.mute for each in bone.constraints])
        for bone in rig.pose.bones
    ]
    tracks = (
        [(each.name, each.mute, each.is_solo) for each in animation.nla_tracks if each.name != "Take"]
        if animation
        else []
    )
    playing = (animation.action, animation.action_influence) if animation and animation.action else None
    return bones, tracks, playing, rig.data.pose_position, np.round(rig.scale, 5).tolist(), rig.parent, world


@pytest.mark.parametrize("change", [connect_the_hips, switch_options_off, constrain, animate, drive, ride, follow])
def test_a_rig_plays_the_same_whatever_else_it_has_and_gets_all_of_it_back(running, change):
    use(plain := built())
    wanted, rig = mapped_joints(plain), built()
    change(rig)
    before = state_of(rig)
    assert use(rig).warning == "" and np.abs(mapped_joints(rig) - wanted).max() < 1e-4
    bpy.ops.marionette.clear_rig(body="hunter")
    assert state_of(rig) == before and not bpy.data.objects["Hunter Body"].hide_viewport
    assert use(rig).warning == "" and np.abs(mapped_joints(rig) - wanted).max() < 1e-4


def test_a_rig_that_was_scaled_and_saved_gets_its_size_and_its_action_back(running, tmp_path):
    rig = built()
    animate(rig)
    rig.scale, action = (3, 3, 3), rig.animation_data.action.name
    use(rig)
    assert rig.scale[0] == 3
    use(rig, fit_size=True)
    bpy.ops.marionette.fit_rig_size(body="hunter")
    assert rig.scale[0] == pytest.approx(1, abs=0.05)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.marionette.clear_rig(body="hunter")
    rig = bpy.data.objects["Own"]
    assert rig.scale[0] == pytest.approx(3) and rig.animation_data.action.name == action


def test_a_refused_rig_is_left_alone_and_can_be_mapped_by_hand(fight, running):
    objects, rig = use(first := built()), built()
    animate(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for name in ("calf_r", "foot_r", "ball_r"):
        rig.data.edit_bones.remove(rig.data.edit_bones[name])
    bpy.ops.object.mode_set(mode="OBJECT")
    before = state_of(rig)
    with pytest.raises(RuntimeError, match=r"no pair of legs.*Map by Hand"):
        use(rig)
    assert state_of(rig) == before and objects.target == first
    bones = {entry.name: entry.bone for entry in objects.bones}
    use(other := built(), by_hand=True)
    for entry in objects.bones:
        entry.bone = bones[entry.name]
    bpy.ops.marionette.apply_map(body="hunter")
    assert np.linalg.norm(mapped_joints(other) - running, axis=-1).max() < 0.2


def test_a_bone_that_leaves_the_map_goes_back_to_rest(scene, running):
    objects = use(rig := built())
    scene.frame_set(20)
    assert rig.pose.bones["head"].rotation_quaternion.angle > 0.01
    objects.bones["head"].bone = ""
    bpy.ops.marionette.apply_map(body="hunter")
    assert rig.pose.bones["head"].rotation_quaternion.angle == 0 and "No bone plays head" in objects.warning


def test_a_rig_that_cannot_follow_says_so_after_its_first_take(fight):
    objects = use(rig := built())
    rig.pose.bones["pelvis"].driver_add("location", 1).driver.expression = "0"
    rig.pose.bones["pelvis"].driver_add("rotation_quaternion", 1).driver.expression = "0.6"
    fight.simulate()
    assert "does not follow the take" in objects.warning and "driver" in objects.warning


def test_the_generated_mesh_returns_when_the_rig_is_deleted(running):
    use(rig := built())
    assert bpy.data.objects["Hunter Body"].hide_viewport
    bpy.data.objects.remove(rig)
    bpy.context.view_layer.update()
    assert not bpy.data.objects["Hunter Body"].hide_viewport


def skin_of(scene, rig):
    """(F, V, 3) as Blender deforms it."""
    rows, meshes = [], [item for item in scene.objects if item.type == "MESH" and item.find_armature() == rig]
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        parts = []
        for item in (each.evaluated_get(bpy.context.evaluated_depsgraph_get()) for each in meshes):
            points, world = np.empty((len(item.data.vertices), 3), np.float32), np.array(item.matrix_world)
            item.data.vertices.foreach_get("co", points.ravel())
            parts.append(points @ world[:3, :3].T + world[:3, 3])
        rows.append(np.concatenate(parts))
    return axes.to_state(rows)


@pytest.mark.parametrize(
    ("name", "body", "action"),
    [
        ("rigs/unreal_names_male.glb", "hunter", "roll"),
        ("monster/quaternius_trex.glb", "monster", "bite"),
        ("monster/fox.glb", "monster", "bite"),
    ],
)
def test_its_skin_stays_on_a_slope_in_a_take_that_was_made_without_it(fight, scene, shared, name, body, action):
    bpy.ops.mesh.primitive_plane_add(size=80, rotation=(np.radians(12), np.radians(8), 0))
    fight.settings.terrain = bpy.context.object
    fight.key_action(body, 1, "idle")
    fight.key_action(body, 12, action)
    take, rig = fight.simulate(), add_rig(shared, name)
    assert use(rig, body, fit_size=True).warning == ""
    skin = skin_of(scene, rig)
    lowest = (skin[..., 1] - take.terrain.ground(skin, 0.0).height).min(1)
    assert lowest.min() > -0.02 and np.abs(lowest[:10]).max() < 0.01


def test_front_legs_step_with_the_hind_legs_across_from_them(fight, scene, shared):
    scene.frame_end = 110
    fight.key_action("monster", 1, "walk")
    fight.key_action("hunter", 1, "idle")
    fight.simulate()
    rig = add_rig(shared, "monster/fox.glb")
    assert use(rig, "monster", fit_size=True).bones["hand.L"].bone == ""
    paw, hind = played(scene, rig, ["Front_Leg_Foot_L", "Back_Leg_Foot_1_R"]).swapaxes(0, 1)
    speeds = [np.linalg.norm(np.diff(each[:, ::2], axis=0), axis=1) * 24 for each in (paw, hind)]
    standing = speeds[1] < 0.01
    assert standing.sum() > 20 and speeds[0][standing].mean() < 0.06 and speeds[0].max() > 0.5
    assert paw[1:][standing, 1].max() < 0.08 < paw[:, 1].max() - 0.03


def test_a_rigify_animal_is_keyed_on_its_controls(fight, scene):
    fight.key_action("monster", 1, "charge")
    fight.simulate()
    objects = use(rig := add_rig(None, "rigify:basic_quadruped"), "monster")
    bones = {entry.name: entry.bone for entry in objects.bones if entry.bone}
    assert objects.warning == "" and bones.items() >= {"head": "head", "shin.L": "shin_fk.L", "hips": "torso"}.items()
    limbs = ("shin{}.L", "foot{}.R", "front_foot{}.L")
    controls, flesh = (
        played(scene, rig, [start + each.format(end) for each in limbs]) for start, end in (("", "_fk"), ("DEF-", ""))
    )
    assert np.abs(controls - flesh).max() < 1e-3 and np.ptp(flesh[:, 2], axis=0).max() > 0.5


def test_fingers_close_on_the_weapon_and_the_forearm_shares_the_roll(fight, scene, shared):
    fight.key_action("hunter", 1, "slash")
    fight.simulate()
    use(rig := add_rig(shared, "rigs/unreal_names_male.glb"))
    bpy.ops.mesh.primitive_cube_add(size=0.1)
    bpy.ops.marionette.attach_weapon()
    bones, wrists = rig.pose.bones, []
    for frame in range(1, 30):
        scene.frame_set(frame)
        wrists.append(abs(bones["hand_r"].matrix_basis.to_quaternion().to_swing_twist("Y")[1]))
    assert np.degrees(max(wrists)) < 100
    closed, relaxed = ((bones[f"middle_03_{side}"].head - bones[f"hand_{side}"].head).length for side in "rl")
    assert closed < 0.7 * relaxed
    grip = rig.matrix_world.inverted() @ bpy.context.object.matrix_world.translation
    assert max((grip - bones[f"middle_0{knuckle}_r"].head).length for knuckle in "123") < 0.05


def test_a_hit_that_misses_on_the_users_mesh_is_reported(fight, scene, shared):
    fight.key_action("monster", 1, "idle")
    fight.settings.hunter.start.location.y = 0.5
    fight.key_hit("hunter", 50, "stab")
    fight.simulate()
    use(add_rig(shared, "rigs/unreal_names_male.glb"))
    bpy.ops.mesh.primitive_cone_add(radius1=0.03, depth=0.2)
    bpy.ops.marionette.attach_weapon()
    stale = fight.report(armatures=True)
    assert fight.report().hits[0].landed and not stale.hits[0].landed and stale.hits[0].gap > 0.05
    assert "missed_hit" in [problem.kind for problem in stale.problems]
    fight.simulate()
    assert fight.report(armatures=True).hits[0].landed
