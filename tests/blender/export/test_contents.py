"""Everything that belongs to a character or the terrain arrives, judged by importing the files again."""

import json

import bpy
import numpy as np
import pytest
from export.characters import add_skin, unreal_rig, use
from export.engines import play_in_godot, play_in_three
from mathutils import Matrix
from mathutils.kdtree import KDTree
from PIL import Image
from readers import bvh_joints, fbx_skeleton, gltf_joints

SUFFIXES = (".glb", ".fbx", ".usdc")
FIRST, LAST = 1001, 1009


@pytest.fixture
def short(fight, scene):
    scene.frame_end, scene.frame_start = LAST, FIRST
    fight.key_action("hunter", FIRST, "roll")
    return fight


def box(name, at=(0, 0, 0), size=0.2):
    bpy.ops.mesh.primitive_cube_add(size=size, location=at)
    bpy.context.object.name = name
    return bpy.context.object


def skinned_box(name, rig, bone, at):
    item = box(name, at)
    item.vertex_groups.new(name=bone).add(list(range(8)), 1.0, "REPLACE")
    item.modifiers.new("Armature", "ARMATURE").object = rig
    return item


def add_patch(rig, image):
    """A mesh with this texture. Returns its image node."""
    item, material = skinned_box("Patch", rig, "head", (0, 0, 2)), bpy.data.materials.new("Patch")
    item.data.materials.append(material)
    material.use_nodes = True
    node = material.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = image
    material.node_tree.links.new(node.outputs[0], material.node_tree.nodes["Principled BSDF"].inputs[0])
    return node


def key(owner, path, values):
    for frame, value in values.items():
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)


def triangles_on(frame, owners=None):
    """(N, 3, 3) in the world, wound as they are drawn."""
    bpy.context.scene.frame_set(frame)
    corners = []
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        owner = (each.parent if each.is_instance else each.object).original
        if each.object.type == "MESH" and (owners is None or owner in owners):
            mesh, world = each.object.data, each.matrix_world
            order = -1 if world.is_negative else 1
            corners += [
                [world @ mesh.vertices[n].co for n in face.vertices[:][::order]] for face in mesh.loop_triangles
            ]
    return np.array(corners)


def volume(triangles):
    return np.linalg.det(triangles - triangles.mean((0, 1))).sum() / 6


def apart(one, other):
    """The furthest that a vertex of either is from all of the other's."""

    def furthest(points, others):
        tree = KDTree(len(others))
        for number, point in enumerate(others):
            tree.insert(point, number)
        tree.balance()
        return max(tree.find(point)[2] for point in points)

    one, other = one.reshape(-1, 3), other.reshape(-1, 3)
    return max(furthest(one, other), furthest(other, one))


def reopen(path):
    bpy.ops.wm.read_homefile(use_empty=True)
    if path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    elif path.suffix in (".glb", ".gltf"):
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    else:
        bpy.ops.wm.usd_import(filepath=str(path))
    return bpy.context.scene


def everything():
    kinds = ("objects", "meshes", "armatures", "actions", "images", "scenes", "node_groups", "shape_keys", "cameras")
    states = {o.name: (o.visible_get(), o.hide_viewport, len(o.users_collection)) for o in bpy.data.objects}
    return [getattr(bpy.data, kind).keys() for kind in kinds], states, [a.pose_position for a in bpy.data.armatures]


def dress(rig):
    """One object for each way of belonging to a rig."""
    bpy.context.view_layer.update()
    loose = skinned_box("Not A Child", rig, "head", (0, 0, 1.7))
    loose.scale = (-1, 2, 1)
    loose.modifiers.new("Smooth", "SUBSURF").render_levels = 1
    loose.shape_key_add(name="Basis")
    for name, lift in (("Snarl", 0.3), ("Driven", -0.2)):
        loose.shape_key_add(name=name, from_mix=False).data[len(name)].co.z += lift
    key(loose.data.shape_keys.key_blocks["Snarl"], "value", {FIRST: 0.0, LAST: 1.0})
    loose.data.shape_keys.key_blocks["Driven"].driver_add("value").driver.expression = f"(frame - {FIRST}) / 10"

    cloak = box("Bound", (0, 0.3, 1.2))
    bound = cloak.modifiers.new("Follow", "SURFACE_DEFORM")
    bound.target = back = skinned_box("spine_02", rig, "spine_02", (0, 0.1, 1.2))
    bpy.context.view_layer.objects.active = cloak
    bpy.ops.object.surfacedeform_bind(modifier=bound.name)

    sword = box("Dropped", (-0.8, 0, 1.4))
    held = sword.constraints.new("CHILD_OF")
    held.target, held.subtarget, sword.scale = rig, "hand_r", (1, 1, 5)
    held.set_inverse_pending, held.inverse_matrix = (
        False,
        (rig.matrix_world @ rig.data.bones["hand_r"].matrix_local).inverted(),
    )
    key(held, "influence", {FIRST: 1.0, LAST: 0.0})

    gem, gems = box("Gem", (0.1, 0, 0)), bpy.data.collections.new("Gems")
    gem.users_collection[0].objects.unlink(gem)
    gems.objects.link(gem)
    bpy.ops.object.empty_add()
    belt = bpy.context.object
    belt.instance_type, belt.instance_collection, belt.scale = "COLLECTION", gems, (100, 100, 100)
    belt.parent, belt.parent_type, belt.parent_bone = rig, "BONE", "pelvis"

    bpy.ops.object.armature_add(location=(9, 0, 0))
    bow = bpy.context.object
    bow.data.bones[0].name, bow.scale = "head", (50, 50, 50)
    bow.parent, bow.parent_type, bow.parent_bone = rig, "BONE", "hand_l"
    key(bow.pose.bones[0], "location", {FIRST: (0, 0, 0), LAST: (0.4, 0, 0)})
    return [*rig.children_recursive, loose, back, cloak, sword, add_skin(bow, "Bow")]


def test_a_character_arrives_whole_however_its_meshes_are_attached(short, scene, tmp_path):
    parts = dress(rig := unreal_rig())
    use(rig)
    short.set_weapon("hunter", None)
    short.simulate()
    shown = {row: triangles_on(FIRST + row, parts) for row in (2, 7)}
    before = everything()
    for name in ("a.glb", "a.usdc", "a.fbx", "unreal.fbx"):
        assert (
            short.export(tmp_path / name, preset="unreal" if "unreal" in name else "none", separate=True).warnings == []
        )
    assert everything() == before
    assert fbx_skeleton(tmp_path / "unreal_hunter.fbx", 24)["scales"] == pytest.approx([1, 1], abs=1e-4)
    for name in ("a_hunter.glb", "a_hunter.usdc", "a_hunter.fbx", "unreal_hunter.fbx"):
        keys = [o.data.shape_keys for o in reopen(tmp_path / name).objects if o.type == "MESH" and o.data.shape_keys]
        assert [each.key_blocks.keys()[1:] for each in keys] == [["Snarl", "Driven"]], name
        for row, triangles in shown.items():
            found = triangles_on(row)
            assert len(found) == len(triangles) and apart(found, triangles) < 1e-3, (name, row)
    assert play_in_three({tmp_path / "a_hunter.glb": 24})[tmp_path / "a_hunter.glb"]["errors"] == []


def test_what_bones_cannot_carry_is_named(short, tmp_path):
    short.simulate()
    flag = skinned_box("Flag", short.settings.hunter.rig, "head", (1, 0, 2))
    key(flag.modifiers.new("Wind", "DISPLACE"), "strength", {FIRST: 0.0, LAST: 0.5})
    [warning] = short.export(tmp_path / "a.glb").warnings
    assert warning.startswith("'Flag' is 25 cm from its shape")


def test_the_terrains_instances_and_moving_parts_arrive(short, scene, tmp_path):
    ground, lift = box("Ground", (0, 0, -20), 40), box("Lift", (9, 0, 1), 1)
    key(lift, "location", {FIRST: (9, 0, 1), LAST: (9, 0, 3)})
    rocks = bpy.data.collections.new("Rocks")
    for number, scale in enumerate([(1, 1, 1), (1, 2, 3), (-1, 1, 1), (2, -1, 1)]):
        rock = bpy.data.objects.new("Rock", lift.data)
        rock.matrix_world = Matrix.LocRotScale((3 * number, 9, 0), Matrix.Rotation(number, 3, "Z"), scale)
        rocks.objects.link(rock)
    bpy.ops.object.empty_add(location=(1, 1, 1))
    heap = bpy.context.object
    heap.instance_type, heap.instance_collection, heap.scale = "COLLECTION", rocks, (1, 1, 2)
    bpy.ops.curve.primitive_bezier_circle_add(location=(-9, 0, 1))
    pipe = bpy.context.object
    pipe.data.bevel_depth, pipe.data.resolution_u = 0.1, 2
    for item in (lift, heap, pipe):
        item.parent = ground
    short.settings.terrain = ground
    short.simulate()
    shown = triangles_on(FIRST + 6, {ground, lift, heap, pipe})
    for suffix in SUFFIXES:
        short.export(tmp_path / f"a{suffix}", preset="unity", with_terrain=True)
    for suffix in SUFFIXES:
        reopen(tmp_path / f"a_terrain{suffix}")
        found = triangles_on(6)
        assert len(found) == len(shown) and apart(found, shown) < 1e-3, suffix
        assert volume(found) == pytest.approx(volume(shown), abs=0.5), "mirrored rocks still face outwards"


def test_textures_arrive_from_disk_and_from_memory_and_replace_no_other(short, tmp_path):
    short.simulate()
    (tmp_path / "textures").mkdir()
    Image.new("RGB", (4, 4), (255, 0, 0)).save(source := tmp_path / "textures" / "skin.png")
    images = [bpy.data.images.load(str(source)) for _ in range(3)] + [bpy.data.images.new("Painted", 4, 4)]
    images[1].pack()
    images[2].filepath = str(tmp_path / "lost.png")
    nodes = [add_patch(short.settings.hunter.rig, image) for image in images]
    Image.new("RGB", (4, 4), (0, 255, 0)).save(source)
    images[0].reload()
    colours, original = {"a.gltf": 0, "a.glb": 0, "a.fbx": 0, "a.usdc": 0, "b.usdc": 1}, source.read_bytes()
    for name, red in colours.items():
        images[3].pixels = [red, 0, 1, 1] * 16
        [warning] = short.export(tmp_path / name, frames=(FIRST, FIRST + 1)).warnings
        assert "lost.png is missing" in warning
    assert source.read_bytes() == original and images[3].is_dirty and [node.image for node in nodes] == images
    assert play_in_three({tmp_path / "a.gltf": 24})[tmp_path / "a.gltf"]["errors"] == []
    source.unlink()
    for name, red in colours.items():
        reopen(tmp_path / name)
        found = {tuple(np.round(image.pixels[:3])) for image in bpy.data.images if len(image.pixels)}
        assert found == {(1, 0, 0), (0, 1, 0), (red, 0, 1)}, name


def test_udim_tiles_are_copied_for_usd_and_named_as_missing_from_fbx(short, tmp_path):
    short.simulate()
    for tile in (1001, 1002):
        Image.new("RGB", (4, 4), (tile % 256, 0, 0)).save(tmp_path / f"hide.{tile}.png")
    bpy.ops.image.open(filepath=str(tmp_path / "hide.1001.png"), use_udim_detecting=True)
    add_patch(short.settings.hunter.rig, bpy.data.images[-1])
    assert "UDIM" in short.export(tmp_path / "a.fbx", frames=(FIRST, FIRST)).warnings[0]
    short.export(tmp_path / "out" / "a.usda", frames=(FIRST, FIRST))
    named = (tmp_path / "out" / "a.usda").read_text().split("@")[1]
    assert (tmp_path / "out" / named.replace("<UDIM>", "1002")).read_bytes() == (
        tmp_path / "hide.1002.png"
    ).read_bytes()


def test_cameras_go_out_with_their_cuts_and_clips_with_handles(short, scene, tmp_path):
    short.simulate()
    names = {FIRST + 1: "Wide", FIRST + 5: 'Close "up".001'}
    for frame, name in names.items():
        bpy.ops.object.camera_add(location=(frame - FIRST, 0, 2))
        bpy.context.object.name = name
        scene.timeline_markers.new("F", frame=frame).camera = bpy.context.object
    for frame, name in ((FIRST + 1, "one"), (FIRST + 4, "two")):
        scene.timeline_markers.new(name, frame=frame)
    result = short.export(tmp_path / "a.glb", preset="godot", with_camera=True, at_markers=True, handles=2)
    clips = json.loads((tmp_path / "a.events.json").read_text())["clips"]
    assert [(clip["name"], clip["frames"], clip["handles"]) for clip in clips] == [
        ("one", [FIRST, FIRST + 6], [1, 2]),
        ("two", [FIRST + 2, LAST], [2, 0]),
    ]
    assert result.warnings == ["handles are shorter than 2 frames where the take begins or ends"]
    cuts = [(event["time"], event["camera"]) for event in clips[1]["events"] if event["type"] == "cut"]
    assert cuts == [(0, "Wide"), (3 / 24, names[FIRST + 5])]
    assert set(gltf_joints(tmp_path / "a_two_camera.glb", 0)[0]) == set(names.values())
    assert len(gltf_joints(tmp_path / "a_two_hunter.glb", 0)[1]) == 7
    shown = play_in_godot(tmp_path, {tmp_path / "a_two_camera.glb": 24})[tmp_path / "a_two_camera.glb"]["cameras"]
    assert [name[:4] for name in shown] == ["Wide"] * 3 + ["Clos"] * 4


def test_a_stale_take_is_said_to_be_so_and_another_frame_rate_is_refused(addon, fight, scene, tmp_path):
    scene.frame_end = 20
    fight.simulate()
    assert fight.export(tmp_path / "a.bvh").warnings == []
    fight.key_action("hunter", 15, "roll")
    assert fight.export(tmp_path / "a.bvh", frames=(1, 5)).warnings == []
    bpy.ops.marionette.export(filepath=str(tmp_path / "a.bvh"), with_events=True)
    [warning] = json.loads((tmp_path / "a.events.json").read_text())["warnings"]
    assert f"stale from frame {fight.stale_frame}" in warning and addon.last_warnings.last_warnings(scene) == [warning]
    scene.render.fps_base = 1.001
    with pytest.raises(RuntimeError, match=r"simulated at 24 fps, but the scene's frame rate is now 23\.976"):
        bpy.ops.marionette.export(filepath=str(tmp_path / "b.bvh"))


def test_only_all_bones_exports_the_controls(short, tmp_path):
    short.simulate()
    rig = unreal_rig()
    rig.data.bones["ik_hand_root"].use_deform = rig.data.bones["pelvis"].use_deform = False
    use(rig)
    for all_bones in (False, True):
        short.export(tmp_path / "a.bvh", all_bones=all_bones)
        joints, _ = bvh_joints(tmp_path / "a_hunter.bvh", 0)
        assert "pelvis" in joints and ("ik_hand_root" in joints) == all_bones
