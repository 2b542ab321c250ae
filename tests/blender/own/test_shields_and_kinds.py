"""Shields and kinds of weapon in a scene, in files and in exports."""

import json

import bpy
import numpy as np
import pytest
from mathutils import Euler
from own.dolls import doll, vertices
from own_rigs import add_rig
from PIL import Image

from marionette_fights import api
from marionette_fights.backend.world.body.performers.shields import mount_of
from marionette_fights.backend.world.body.performers.weapons import kind_of, span_of
from marionette_fights.backend.world.geometry import axes

WEAPONS = "hunter/prisbrey_weapons.glb"


def kite(degrees=(0, 0, 0)):
    """Half a metre wide near its top, which is +Z, and with a ridge towards -Y. Then it is modelled at a turn."""
    outline = [(0, 0, -0.5), (0.25, 0, 0.2), (0.2, 0, 0.35), (-0.2, 0, 0.35), (-0.25, 0, 0.2)]
    mesh = bpy.data.meshes.new("Kite")
    mesh.from_pydata([*outline, (0, -0.08, 0.05)], [], [(corner, (corner + 1) % 5, 5) for corner in range(5)])
    mesh.transform(Euler(np.radians(degrees)).to_matrix().to_4x4())
    item = bpy.data.objects.new("Kite", mesh)
    bpy.context.scene.collection.objects.link(item)
    return item


def in_shields_frame(take, item, frame):
    """An object's vertices, seen from the shield that was simulated. It faces +Z, and its top is +Y."""
    skeleton, played = take.cast[1].skeleton, take.bodies[1]
    joint, (origin, own_axes) = skeleton.shield_joint, mount_of(skeleton)
    [turn] = played.scene_turns(skeleton, slice(frame - 1, frame))[:, joint]
    at_rest = (axes.to_state(vertices(item, frame)) - played.scene_points[frame - 1, joint]) @ turn
    return (at_rest + skeleton.rest[joint] - origin) @ own_axes


def rods_of(body):
    origin, own_axes = mount_of(body.skeleton)
    return (
        np.array([(s.start, s.end) for s in body.skeleton.shapes if s.is_shield]).reshape(-1, 3) - origin
    ) @ own_axes


@pytest.fixture
def fighting(fight):
    fight.key_action("monster", 1, "idle")
    fight.key_action("hunter", 1, "slash")
    fight.key_action("hunter", 35, "guard")
    return fight


@pytest.mark.parametrize("rig_file", [None, "rigs/unreal_names_male.glb", "rigify"])
def test_a_generated_shield_is_shown_where_it_is_simulated_and_can_be_taken_away(fighting, shared, rig_file):
    if rig_file:
        fighting.use_rig("hunter", add_rig(shared, rig_file))
    fighting.simulate()
    assert bpy.ops.marionette.set_shield(body="hunter") == {"FINISHED"}
    assert "Hunter Shield" in bpy.data.objects and fighting.stale_frame == 1
    take = fighting.simulate()
    assert fighting.stale_frame is None
    rods = rods_of(take.cast[1])
    for frame in (1, 10, 16, 55):
        shown = in_shields_frame(take, bpy.data.objects["Hunter Shield"], frame)
        assert np.abs(shown.min(0) - rods.min(0)).max() < 0.04 and np.abs(shown.max(0) - rods.max(0)).max() < 0.05
    fighting.set_shield("hunter", False)
    assert "Hunter Shield" not in bpy.data.objects and fighting.simulate().cast[1].skeleton.shield_joint is None


@pytest.mark.parametrize(("degrees", "is_own"), [((0, 0, 0), False), ((90, 0, 0), True), ((0, 180, 90), False)])
def test_an_object_faces_outwards_however_it_was_modelled_and_is_what_collides(fighting, degrees, is_own):
    if is_own:
        fighting.use_rig("hunter", doll())
    fighting.set_shield("hunter", item := kite(degrees))
    take = fighting.simulate()
    shown, rods = in_shields_frame(take, item, 12), rods_of(take.cast[1])
    point, *_, ridge = shown
    assert point[1] < -0.35 and ridge[2] > point[2] + 0.07 and "Hunter Shield" not in bpy.data.objects
    assert np.abs(np.ptp(rods, axis=0)[:2] - np.ptp(shown, axis=0)[:2]).max() < 0.08
    assert np.abs(rods.min(0) - shown.min(0))[:2].max() < 0.05

    item.scale *= 1.3
    assert fighting.stale_frame == 1
    assert np.ptp(rods_of(fighting.simulate().cast[1])[:, 1]) > 1.2 * np.ptp(rods[:, 1])
    bpy.data.objects.remove(item)
    assert fighting.simulate().cast[1].skeleton.shield_joint is None


def test_a_shield_goes_with_its_fighter_to_a_rig_and_to_another_size_but_not_to_a_wolf(addon, fighting, scene):
    fighting.set_shield("hunter", item := kite())
    fighting.change_fighter("hunter", scale=2)
    take = fighting.simulate()
    assert (
        np.ptp(in_shields_frame(take, item, 5)[:, 1]) == pytest.approx(1.7, abs=0.01) and fighting.stale_frame is None
    )
    assert np.ptp(rods_of(take.cast[1])[:, 1]) == pytest.approx(1.7, abs=0.15)
    fighting.use_rig("hunter", rig := doll())
    assert item.parent == rig and fighting.simulate().cast[1].skeleton.shield_joint

    name = fighting.add_fighter("hunter", "Bo")
    fighting.set_shield(name, other := kite())
    fighting.change_fighter(name, body="wolf")
    assert other.parent is None and fighting.simulate().cast[2].skeleton.shield_joint is None


def test_what_cannot_be_played_is_refused_and_changes_nothing(fighting):
    item = kite()
    with pytest.raises(Exception, match="monster, which carries no shield"):
        fighting.set_shield("monster", item)
    with pytest.raises(Exception, match="cannot carry that"):
        fighting.set_shield("hunter", fighting.objects("monster").rig)
    with pytest.raises(Exception, match="is no shield"):
        fighting.set_shield("hunter", "kite")
    with pytest.raises(Exception, match=r"no kind of weapon 'speer'.*spear"):
        fighting.set_weapon("hunter", "speer")
    fighting.set_weapon("hunter", "spear", two_handed=True)
    with pytest.raises(Exception, match="both hands and carry a shield"):
        fighting.set_shield("hunter", item)
    fighting.set_weapon("hunter", "spear")
    item.scale = 0.01, 0.01, 0.01
    with pytest.raises(Exception, match="a shield measures"):
        fighting.set_shield("hunter", item)
    assert item.parent is None and not any(each.outfit.shield for each in fighting.choreography.roster)


def test_a_kind_is_generated_or_given_to_an_object_and_a_polearm_is_a_spear(fighting):
    bpy.ops.marionette.set_weapon(body="hunter", kind="USUAL", weapon_kind="SPEAR")
    hunter = fighting.simulate().cast[1]
    assert hunter.two_handed and sum(span_of(hunter.skeleton)) > 2

    def modelled(*boxes):
        for low, high, width in boxes:
            bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, (low + high) / 2), scale=(width, 0.03, high - low))
            bpy.context.object["piece"] = True
        for each in bpy.context.scene.objects:
            each.select_set(each.pop("piece", False))
        bpy.ops.object.join()
        bpy.ops.object.transform_apply()
        return bpy.context.object

    shapes = {
        "spear": [(-0.4, 0.85, 0.03), (0.85, 1.1, 0.12)],
        "greatsword": [(-0.3, 0.05, 0.03), (0.05, 0.09, 0.36), (0.09, 1.5, 0.07)],
        "sword": [(-0.1, 0.7, 0.03), (0.5, 0.75, 0.3)],
    }
    for kind, boxes in shapes.items():
        fighting.set_weapon("hunter", item := modelled(*boxes))
        hunter = fighting.simulate().cast[1]
        assert kind_of(hunter.skeleton) == kind and hunter.two_handed == (kind != "sword")
    fighting.set_weapon("hunter", item, kind="greatsword")
    item.scale *= 1.1  # so that it is read again
    assert fighting.simulate().choreography.roster[1].outfit.weapon.kind == "greatsword"


def test_files_and_kinds_survive_a_round_trip_and_reach_the_export(addon, marionette, shared, tmp_path):
    shield = {"file": str(shared(WEAPONS)), "object": "Shield"}
    fighters = [
        {"name": "Ada", "body": "hunter", "weapon": {"kind": "spear"}, "shield": True},
        {"name": "Bo", "body": "hunter", "rig": str(shared("rigs/unreal_names_male.glb")), "shield": shield},
        {"name": "Cy", "body": "hunter", "scale": 1.5, "shield": {"file": shield["file"]}},
    ]
    (tmp_path / "a.json").write_text(json.dumps({"frames": [1, 12], "fighters": fighters}))
    assert marionette("simulate", tmp_path / "a.json", "-o", tmp_path / "a.npz")[0] == 0
    take = api.load_take(tmp_path / "a.npz")
    wanted = [each.outfit.to_json() for each in take.choreography.fighters]
    assert wanted[0] == {"weapon": {"kind": "spear"}, "shield": True}
    assert wanted[1]["shield"]["fitted"] == wanted[2]["shield"]["fitted"]

    assert marionette("export", tmp_path / "a.npz", "-o", tmp_path / "a.blend")[0] == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    fight = addon.api.Fight()
    fight.save(tmp_path / "b.json")
    saved = json.loads((tmp_path / "b.json").read_text())["fighters"]
    assert [{key: each[key] for key in own} for each, own in zip(saved, wanted, strict=True)] == wanted
    assert fight.stale_frame is None
    [item] = (each for each in fight.objects("Bo").target.children if each.name.startswith("Shield"))
    shown = vertices(item, 12)
    assert np.abs(in_shields_frame(take, item, 12).min(0) - rods_of(take.cast[1]).min(0))[:2].max() < 0.06

    assert marionette("export", tmp_path / "a.npz", "-o", tmp_path / "a.glb")[0] == 0
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = round(take.choreography.fps)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "a.glb"))
    read = [vertices(each, 11) for each in bpy.data.objects if "Shield" in each.name and each.type == "MESH"]
    assert len(read) == 3 and min(np.abs(each.min(0) - shown.min(0)).max() for each in read) < 1e-3


def test_a_file_with_several_shields_needs_an_object(marionette, shared, tmp_path):
    fighter = {"body": "hunter", "shield": {"file": str(shared("hunter/kaykit_knight.glb"))}}
    (tmp_path / "a.json").write_text(json.dumps({"frames": [1, 2], "fighters": [fighter]}))
    status, _, said = marionette("simulate", tmp_path / "a.json", "-o", tmp_path / "a.npz")
    assert status == 2 and "name its `object`" in " ".join(said.split())


@pytest.mark.parametrize("is_object", [False, True])
def test_the_painter_sees_the_shield_that_the_scene_has(fighting, scene, tmp_path, is_object):
    fighting.set_shield("hunter", kite() if is_object else True)
    fighting.simulate()
    item = bpy.data.objects["Kite" if is_object else "Hunter Shield"]
    camera = scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    middle = vertices(item, 55).mean(0)
    facing = (item.matrix_world.to_3x3() @ type(camera.location)((0, -1, 0))).normalized()
    facing.z = abs(facing.z)  # so that the camera is over the ground
    camera.location, camera.rotation_euler = middle + 2.5 * np.array(facing), facing.to_track_quat("Z", "Y").to_euler()
    scene.render.resolution_x, scene.render.resolution_y = 128, 72
    fighting.settings.paint_camera, fighting.settings.paint.painter = "SCENE", "mask"
    fighting.settings.paint.full_size = True
    covered = []
    for item.hide_render in (False, True):
        fighting.paint(55, 55, tmp_path / "a.png")
        covered.append(np.array(Image.open(tmp_path / "a_0055.png"))[..., 1] > 0)
    assert (covered[0] & ~covered[1]).sum() > 50 and covered[0][36, 64]
