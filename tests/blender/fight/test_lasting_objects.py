"""A fighter keeps its armature and its mesh for life, with all that is on them or points at them."""

import json
import random
import shutil

import bpy
import numpy as np
import pytest
from export.characters import unreal_rig
from readers import gltf_joints

from marionette_fights.backend.pack import DEFAULT_PACK

BUMP, NOD = 0.2, (0.866, 0.5, 0, 0)


def positions(mesh):
    points = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", points.ravel())
    return points


def in_group(item, name):
    index = item.vertex_groups[name].index
    return [vertex.index for vertex in item.data.vertices if any(each.group == index for each in vertex.groups)]


def cube(name):
    bpy.ops.mesh.primitive_cube_add(size=0.2)
    bpy.context.object.name = name
    return bpy.context.object


class Work:
    """What an animator puts on a fighter in a day."""

    def __init__(self, fight, name):
        self.rig, self.body = fight.objects(name).rig, bpy.data.objects[f"{name.title()} Body"]
        head = self.rig.pose.bones["head"]
        head.rotation_quaternion = NOD
        head.keyframe_insert("rotation_quaternion", frame=3)
        self.correction = self.rig.animation_data.action
        self.rig.pose.bones["hand.L"].constraints.new("LIMIT_ROTATION").name = "Wrist"

        self.hat, self.torch, self.spare = cube("Hat"), cube("Torch"), cube("Spare")
        for item, bone in ((self.hat, "head"), (self.torch, "hand.L"), (self.spare, "head")):
            item.parent, item.parent_type, item.parent_bone = self.rig, "BONE", bone
        self.hat.location.y = 0.1
        self.spare.hide_render = True
        self.watcher = cube("Watcher").constraints.new("DAMPED_TRACK")
        self.watcher.target, self.watcher.subtarget = self.rig, "hand.R"
        self.wrap = cube("Cloth").modifiers.new("Wrap", "SHRINKWRAP")
        self.wrap.target = self.body

        mesh = self.body.data
        mesh.materials[0] = self.material = bpy.data.materials.new("Mine")
        self.body.modifiers.new("Mine", "SMOOTH")
        mesh.vertices[0].co.z += BUMP
        self.bump = np.array(mesh.vertices[0].co)
        self.body.vertex_groups.new(name="Scar").add([0], 0.5, "REPLACE")
        mesh.uv_layers.new(name="Mine").uv[0].vector = 0.25, 0.75
        self.body.shape_key_add(name="Basis")
        self.body.shape_key_add(name="Snarl").data[0].co.x += BUMP

    def check(self, objects):
        assert objects.rig == self.rig == self.body.parent and self.rig.name in bpy.context.scene.objects
        assert self.rig.animation_data.action == self.correction
        assert "Wrist" in self.rig.pose.bones["hand.L"].constraints
        held = [(item.parent, item.parent_bone) for item in (self.hat, self.torch)]
        assert held == [(self.rig, "head"), (self.rig, "hand.L")]
        assert self.hat.location[:] == pytest.approx((0, 0.1, 0))
        assert (self.hat.hide_render, self.spare.hide_render) == (False, True)
        assert (self.watcher.target, self.watcher.subtarget, self.wrap.target) == (self.rig, "hand.R", self.body)
        assert self.watcher.is_valid and "Mine" in self.body.modifiers

    def check_mesh(self, size):
        mesh = self.body.data
        [scar] = in_group(self.body, "Scar")
        assert mesh.materials[0] == self.material and mesh.uv_layers["Mine"].uv[0].vector[:] == (0.25, 0.75)
        assert mesh.vertices[scar].co[:] == pytest.approx(size * self.bump, abs=1e-4)
        snarl = mesh.shape_keys.key_blocks["Snarl"].data[scar].co
        assert snarl[:] == pytest.approx(size * (self.bump + np.array([BUMP, 0, 0])), abs=1e-4)


@pytest.fixture
def alone(fight, scene):
    scene.frame_end = 6
    fight.objects("monster").start.location.y = 30
    fight.simulate()
    return fight


@pytest.fixture
def packs(addon, tmp_path):
    """Chooses the shipped pack, or one whose hunter has a longer head."""
    other = shutil.copytree(DEFAULT_PACK, tmp_path / "pack")
    described = json.loads((other / "bodies" / "hunter.json").read_text())
    described["body"]["rest"][described["body"]["joints"].index("crown")][1] += 0.05
    (other / "bodies" / "hunter.json").write_text(json.dumps(described))
    preferences = bpy.context.preferences.addons[addon.package].preferences
    yield lambda is_other: setattr(preferences, "pack", str(other) if is_other else "")
    preferences.pack = ""


@pytest.mark.parametrize("seed", [0, 1])
def test_random_changes_lose_nothing(addon, alone, scene, packs, seed):
    fight, name, dice = alone, "hunter", random.Random(seed)
    work, own_rig = Work(fight, name), unreal_rig()

    def is_hunter():
        return scene.marionette.fighters[name].body == "hunter"

    def rename():
        nonlocal name
        fight.rename_fighter(name, name := f"Ada {dice.randrange(1000)}")

    def leave_and_return():
        fight.remove_fighter(name)
        fight.simulate()
        fight.bring_back(name)

    def become(body):
        fight.change_fighter(name, body=body)

    changes = [
        lambda: fight.change_fighter(name, scale=dice.choice([0.6, 1.05, 1.7])),
        lambda: (become("hunter"), fight.set_weapon(name, dice.choice([None, 0.6, 2.2]))),
        lambda: become(dice.choice(["wolf", "monster"]) if is_hunter() else "hunter"),
        lambda: (become("hunter"), fight.use_rig(name, own_rig)),
        lambda: packs(dice.random() < 0.7),
        rename,
        leave_and_return,
    ]
    for change in dice.sample(changes * 2, 2 * len(changes)):
        change()
        take = fight.simulate()
        work.check(fight.objects(name))
        place = take.names.index(name)
        skeleton = take.cast[place].skeleton
        scene.frame_set(3)
        played = addon.rigs.joint_positions(work.rig, skeleton)
        head = skeleton.names.index("head")
        assert np.abs(played[head] - take.bodies[place].scene_points[2, head]).max() < 1e-3

    packs(False)
    become("wolf")
    become("hunter")
    fight.change_fighter(name, scale=1.3)
    fight.simulate()
    work.check(fight.objects(name))
    work.check_mesh(1.3)
    assert len([item for item in scene.objects if item.type == "ARMATURE"]) == 3


def test_edits_stay_in_view_through_a_size_and_a_weapon_and_the_hat_grows_too(alone, tmp_path):
    work = Work(alone, "hunter")
    sword = in_group(work.body, "weapon_base")
    for vertex in sword:
        work.body.data.shape_keys.key_blocks["Basis"].data[vertex].co.x += 0.01
        work.body.data.vertices[vertex].co.x += 0.01
    edited = positions(work.body.data)[sword]

    def weapon():
        return positions(work.body.data)[in_group(work.body, "weapon_base")]

    alone.change_fighter("hunter", scale=2)
    alone.set_weapon("hunter", 3.0)
    alone.simulate()
    work.check_mesh(2)
    assert np.linalg.norm(np.ptp(weapon(), axis=0)) == pytest.approx(3.0, abs=0.25)
    bpy.context.view_layer.update()
    assert work.hat.matrix_world.to_scale()[:] == pytest.approx((2, 2, 2), abs=1e-4)

    alone.set_weapon("hunter", None)
    alone.simulate()
    work.check_mesh(2)
    alone.export(tmp_path / "a.glb", separate=True, all_bones=True)
    [joints] = gltf_joints(tmp_path / "a_hunter.glb", 0)[0].values()
    assert not len(weapon()) and "weapon_base" not in joints

    alone.set_weapon("hunter", "own")
    alone.simulate()
    assert weapon() == pytest.approx(2 * edited, abs=1e-4), "the edited sword comes back"


def test_changes_of_an_untouched_fighter_leave_nothing_behind(alone):
    before = len(bpy.data.meshes), len(bpy.data.armatures), len(bpy.data.objects)
    alone.set_weapon("hunter", 2.2)
    for change in ({"scale": 2}, {"body": "wolf"}, {"body": "hunter", "scale": 1}):
        alone.change_fighter("hunter", **change)
        alone.simulate()
    assert (len(bpy.data.meshes), len(bpy.data.armatures), len(bpy.data.objects)) == before


def test_a_change_keeps_the_animators_mode_and_selection(alone):
    rig = bpy.context.view_layer.objects.active = alone.objects("hunter").rig
    rig.select_set(True)
    bpy.ops.object.mode_set(mode="POSE")
    alone.objects("monster").rig.hide_viewport = True
    for name in alone.fighters:
        alone.change_fighter(name, scale=1.5)
    alone.simulate()
    assert (bpy.context.mode, bpy.context.object, bpy.context.selected_objects) == ("POSE", rig, [rig])


def test_restoring_the_keys_of_another_bodys_take_keeps_the_objects(alone):
    work = Work(alone, "hunter")
    alone.duplicate("Wolf")
    alone.change_fighter("hunter", body="wolf")
    with pytest.raises(Exception, match="had another body; click Simulate"):
        alone.key_pose("hunter", 2)
    alone.simulate()
    alone.switch("Take 1")
    alone.restore_keys()
    assert alone.choreography.roster[1].body == "hunter" and alone.stale_frame is None
    work.check(alone.objects("hunter"))
    work.check_mesh(1)


@pytest.mark.parametrize("kind", ["mesh", "modifier", "constraint"])
def test_a_removed_fighter_that_no_take_has_is_kept_for_any_work_on_it(fight, kind):
    fight.add_fighter("wolf")
    body = bpy.data.objects["Wolf Body"]
    if kind == "mesh":
        body.data.vertices[0].co.z += BUMP
    elif kind == "modifier":
        body.modifiers.new("Mine", "SMOOTH")
    else:
        cube("Watcher").constraints.new("DAMPED_TRACK").target = fight.objects("wolf").rig
    fight.remove_fighter("wolf")
    fight.bring_back("wolf")
    assert body.parent == fight.objects("wolf").rig


@pytest.mark.parametrize("how", ["viewport", "outliner"])
def test_a_deleted_handle_and_start_come_back_with_their_keys_and_notes(addon, fight, tmp_path, how):
    fight.objects("hunter").start.location.x = 3
    bpy.context.view_layer.update()
    fight.key_action("hunter", 5, "roll")
    fight.key_root("hunter", 30, (2, -2), release=True)
    fight.key_hit("hunter", 55, "stab", "belly", "flinch")
    fight.look("hunter", 10, 20, (1, 2, 3))
    before = fight.choreography
    for marker in (fight.objects("hunter").handle, fight.objects("hunter").start):
        if how == "viewport":
            marker.users_collection[0].objects.unlink(marker)
        else:
            bpy.data.objects.remove(marker)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.marionette.new_fight()
    assert addon.api.Fight().choreography == before


def test_a_deleted_armature_comes_back_with_the_work_on_it(alone):
    work = Work(alone, "hunter")
    with bpy.context.temp_override(selected_objects=[work.rig]):
        bpy.ops.object.delete()
    bpy.ops.marionette.new_fight()
    alone.simulate()
    work.check(alone.objects("hunter"))
    work.check_mesh(1)


def test_repair_puts_edited_bones_back_and_keeps_an_added_one(addon, alone):
    work = Work(alone, "hunter")
    bpy.context.view_layer.objects.active = work.rig
    bpy.ops.object.mode_set(mode="EDIT")
    bones = work.rig.data.edit_bones
    plume = bones.new("plume")
    plume.head, plume.tail, plume.parent = (0, 0, 1.9), (0, 0, 2.1), bones["head"]
    bones["shin.L"].head.y += 0.1
    bpy.ops.object.mode_set(mode="OBJECT")
    alone.settings.seed = 1
    with pytest.raises(addon.api.MarionetteError, match="click Repair Fight"):
        alone.simulate()
    bpy.ops.marionette.new_fight()
    alone.change_fighter("hunter", scale=2)
    alone.simulate()
    work.check(alone.objects("hunter"))
    plume = work.rig.data.bones["plume"]
    assert plume.use_deform and plume.head_local[:] == pytest.approx((0, 0, 3.8), abs=1e-4)


def test_a_version_3_file_with_an_armature_for_each_size_plays_each_take_as_it_did(addon, root):
    """Take 1 is at size 1, with a correction. Then the size became 1.5, and the hunter's mesh got a bump."""
    bpy.ops.wm.open_mainfile(filepath=str(root / "tests" / "formats" / "fight_3_resized.blend"))
    fight = addon.api.Fight()
    large = fight.objects("hunter").rig
    fight.switch("Take 1")
    assert fight.objects("hunter").rig.animation_data.action.name == "Nod" and large.hide_render
    fight.switch("Large")
    [body] = addon.rigs.generated_meshes(large)
    bump = np.array(body.data.vertices[0].co)
    fight.change_fighter("hunter", scale=3)
    fight.set_weapon("hunter", None)
    fight.simulate()
    assert fight.objects("hunter").rig == large and not in_group(body, "weapon_base")
    assert body.data.vertices[0].co[:] == pytest.approx(2 * bump, abs=1e-4)


def test_a_version_4_file_keeps_what_its_fighters_have_set_aside(addon, root):
    """The hunter's mesh got a bump, and then it became a wolf. Ada's rig rode a cart, and her seed has 32 bits."""
    bpy.ops.wm.open_mainfile(filepath=str(root / "tests" / "formats" / "fight_4.blend"))
    fight = addon.api.Fight()
    assert fight.choreography == fight.take().choreography and fight.choreography.seed == 4_000_000_000
    fight.change_fighter("hunter", body="hunter")
    fight.simulate()
    [body] = addon.rigs.generated_meshes(fight.objects("hunter").rig)
    assert body.data.vertices[0].co.z == pytest.approx(3)
    doll = fight.objects("Ada").target
    assert doll.parent is None and "RightForeArm (hand)" in doll.data.bones
    bpy.ops.marionette.clear_rig(body="Ada")
    assert doll.parent.name == "Cart" and "RightForeArm (hand)" not in doll.data.bones
