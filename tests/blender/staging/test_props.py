"""Props and arrows on the animator's objects. The scene as Blender plays it, and files read back, are the judge."""

import importlib
import json

import bpy
import numpy as np
import pytest
from blocks import block, bounds, corners, key_path, read_back
from own.dolls import doll

from marionette_fights import api
from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.shots.shot import Shot
from marionette_fights.backend.world.take.loose import carried_by


@pytest.fixture
def duel(fight):
    fight.change_fighter("monster", body="hunter")
    fight.rename_fighter("monster", "Bo")
    fight.rename_fighter("hunter", "Ada")
    for name, y in (("Ada", -2), ("Bo", 3)):
        fight.objects(name).start.location = (0, y, 0)
    return fight


@pytest.fixture
def stool(duel):
    """Its origin is at its foot, and it is turned and scaled."""
    item = block("Stool", (0.2, 0.15, 0.225), (0, 0, 0.1125))
    bpy.ops.object.transform_apply()
    item.location, item.rotation_euler.z, item.scale = (0.6, -1, 0), 0.5, (2, 2, 2)
    duel.add_prop(item, mass=3)
    return item


@pytest.fixture
def throw(duel, stool, scene):
    scene.frame_end = 100
    duel.key_action("Bo", 1, "idle")
    duel.carry("Ada", 35, 85, stool)
    duel.key_hit("Ada", 85, "throw")
    return duel


def box_bounds(take, frame):
    """Of the take's first prop, in Blender's world."""
    own = np.array(np.meshgrid(*[(-0.5, 0.5)] * 3)).reshape(3, -1).T * take.props[0].size
    points = axes.to_blender(carried_by(take.props[0].track, own)[take.row_of(frame)])
    return np.array([points.min(0), points.max(0)])


def test_a_take_moves_the_object_and_leaves_its_own_place_and_keys(addon, throw, stool, scene):
    key_path(stool, {1: (0.6, -1, 0), 50: (5, 5, 5)})
    scene.frame_set(70)
    keys, [before] = addon.curves.signature_of(stool), throw.choreography.props
    assert (before.at, before.size, before.mass) == ((0.6, -1, 0.225), (0.4, 0.3, 0.45), 3)
    take = throw.simulate()
    for frame in (1, 20, 60, 84, 100):
        assert bounds(stool, frame) == pytest.approx(box_bounds(take, frame), abs=1e-3)
    assert bounds(stool, 84)[0, 1] > 1.5 and addon.curves.signature_of(stool) == keys
    addon.object_motion.forget()
    assert throw.choreography.props == (before,) and throw.stale_frame is None

    [strip] = (each for each in addon.strip_edits.lanes_of(scene)[1].strips() if each.kind == "hit")
    last_held = take.frames[take.props[0].holders >= 0][-1]
    assert strip.label == "throw > with Stool" and strip.top == pytest.approx(last_held, abs=1.5)

    stool.name = "Chair"
    assert throw.stale_frame is None and throw.take().props[0].name == throw.choreography.hits[0].prop == "Chair"
    copy = stool.copy()
    scene.collection.objects.link(copy)
    copy.select_set(True)
    addon.showing.release_copies(scene)
    assert not copy.constraints and bounds(stool, 84) == pytest.approx(box_bounds(take, 84), abs=1e-3)

    with pytest.raises(Exception, match="used by Ada's carry on frame 35 and Ada's hit on frame 85"):
        throw.remove_prop("Chair")
    throw.remove_keys("Ada", 1, 100)
    throw.remove_prop(stool)
    assert not (stool.constraints or stool.animation_data.drivers) and addon.curves.signature_of(stool) == keys
    assert not [item.name for item in bpy.data.objects if item.type == "EMPTY"]
    assert bounds(stool, 84)[0, 2] == pytest.approx(5)


def test_props_are_painted_and_exported_from_a_scene_and_from_a_bare_take(addon, throw, stool, scene, tmp_path):
    take = throw.simulate()
    wanted = bounds(stool, 80)
    assert wanted[0, 2] > 0.5
    api.save_take(take, tmp_path / "take.npz")
    scenery = importlib.import_module(f"{addon.package}.marionette_blender.painting.scenery")
    bare = Shot.of_take(api.load_take(tmp_path / "take.npz"), [80]).views[80].scenery
    for seen in (scenery.read_scenery(scene, bpy.context.evaluated_depsgraph_get()), bare):
        [prop] = (each for each in seen.objects if each.owner < 0)
        points = axes.to_blender(prop.mesh.vertices @ prop.places[0, :, :3].T + prop.places[0, :, 3])
        assert [points.min(0), points.max(0)] == pytest.approx(wanted, abs=1e-3)

    assert "props and arrows are left out" in throw.export(tmp_path / "bones.bvh").warnings[0]
    files = [tmp_path / f"fight{suffix}" for suffix in (".glb", ".fbx", ".usdc")]
    for path in files:
        throw.export(path, frames=(75, 81))
    standalone = importlib.import_module(f"{addon.package}.marionette_blender.headless.standalone")
    standalone.export_take(take, tmp_path / "bare.glb", standalone.ExportOptions(frames=(75, 81)))
    for path in (*files, tmp_path / "bare.glb"):
        [item] = (each for each in read_back(path) if each.type == "MESH" and each.name.startswith("Stool"))
        assert bounds(item, 5) == pytest.approx(wanted, abs=2e-3), path.name


def test_an_arrow_is_an_object_from_its_draw_and_goes_with_its_take(duel, scene, tmp_path):
    duel.set_weapon("Ada", "bow")
    duel.use_rig("Bo", doll())
    duel.key_action("Bo", 1, "idle")
    duel.key_hit("Ada", 55, "shoot", part="chest", reaction="none")
    take = duel.simulate()
    api.save_take(take, tmp_path / "take.npz")
    assert api.report(api.load_take(tmp_path / "take.npz")).hits[0].landed
    [motion] = (each for each in take.props if each.visible.any())
    arrow = scene.objects[motion.name]
    assert np.ptp(corners(arrow, 1), axis=0).max() == 0
    chest = axes.to_blender(take.bodies[0].scene_points[take.row_of(55), take.cast[0].skeleton.names.index("chest")])
    points = corners(arrow, 55)
    assert np.linalg.norm(points[points[:, 1].argmax()] - chest) < 0.35
    assert duel.report(armatures=True).hits[0].landed
    wanted = bounds(arrow, 55)
    duel.export(tmp_path / "fight.glb", frames=(1, 56))

    duel.remove_keys("Ada", 1, 60)
    duel.key_action("Ada", 1, "idle")
    duel.simulate()
    assert motion.name not in bpy.data.objects
    assert bounds(read_back(tmp_path / "fight.glb")[motion.name], 54) == pytest.approx(wanted, abs=2e-3)


@pytest.mark.parametrize("on_own_rig", [False, True])
def test_an_object_that_is_a_bow_lies_in_the_left_hand_as_the_take_has_it(duel, scene, on_own_rig):
    scene.frame_end = 12
    if on_own_rig:
        duel.use_rig("Ada", doll())
    bow = block("Bow", (0.2, 0.03, 1.4), (0.08, 0, 0.05))
    bpy.ops.object.transform_apply()
    for kind, hand in (("bow", "hand.L"), ("sword", "hand.R")):
        duel.set_weapon("Ada", bow, kind=kind)
        take = duel.simulate()
        skeleton, played = take.cast[1].skeleton, take.bodies[1]
        assert skeleton.names[skeleton.parents[-2]] == hand and duel.stale_frame is None
        shapes = [shape for shape in skeleton.shapes if shape.joint >= len(skeleton.names) - 2]
        ends = np.reshape([(shape.start, shape.end) for shape in shapes], (-1, 3))
        middle = (ends.min(0) + ends.max(0)) / 2 - skeleton.rest[-2]
        wanted = played.scene_points[9, -2] + played.scene_turns(skeleton, np.array([9]))[0, -2] @ middle
        assert corners(bow, 10).mean(0) == pytest.approx(axes.to_blender(wanted), abs=0.04)


def test_a_choreography_with_props_loads_and_saves(addon, fight, scene, tmp_path):
    block("Jug", (0.1, 0.2, 0.3), (7, 7, 7))
    bpy.ops.wm.obj_export(filepath=str(tmp_path / "jug.obj"), export_selected_objects=True)
    bpy.data.objects.remove(bpy.data.objects["Jug"])
    own = block("Stool", (1, 1, 1), (9, 9, 9))
    props = [
        {"name": "Stool", "size": [0.35, 0.3, 0.45], "at": [1.5, -1, 0.225], "rotation": [0.8, 0, 0, 0.6], "mass": 3},
        {"name": "Jug", "file": "jug.obj", "at": [0, 1, 0.15]},
    ]
    ada = {"name": "Ada", "body": "hunter", "carries": [{"frames": [40, 90], "prop": "Stool", "hand": "left"}]}
    cast = [ada, {"name": "Bo", "body": "hunter", "disarmed": 20}]
    hits = [{"frame": 90, "by": "Ada", "on": "Bo", "action": "throw", "with": "Stool"}]
    (tmp_path / "fight.json").write_text(
        json.dumps({"frames": [1, 99], "props": props, "fighters": cast, "hits": hits})
    )
    for _ in range(2):
        fight.load(tmp_path / "fight.json", simulate=False)
    assert fight.props == ["Stool.001", "Jug"] and own.location[:] == (9, 9, 9)
    [mesh] = scene.objects["Jug"].children
    assert bounds(mesh, 1) == pytest.approx(np.array([(-0.05, 0.9, 0), (0.05, 1.1, 0.3)]), abs=1e-4)

    bpy.data.objects.remove(own)
    scene.objects["Stool.001"].name = "Stool"
    fight.save(tmp_path / "saved.json")
    saved = json.loads((tmp_path / "saved.json").read_text())
    assert saved["props"] == [props[0], {**props[1], "size": [0.1, 0.2, 0.3]}] and saved["hits"] == hits
    assert saved["fighters"][0]["carries"] == ada["carries"] and saved["fighters"][1]["disarmed"] == 20


def test_carries_follow_edits_of_time_and_of_fighters(addon, throw, stool, scene):
    def carries(name="Ada"):
        return [each.frames for each in throw.choreography.tracks[throw.fighters.index(name)].carries]

    throw.disarm("Bo", 30)
    throw.insert_time(50, 10)
    assert carries() == [(35, 95)] and [(hit.frame, hit.prop) for hit in throw.choreography.hits] == [(95, "Stool")]
    throw.remove_time(28, 4)
    assert carries() == [(31, 91)] and throw.choreography.tracks[0].disarmed == 28
    lanes = addon.strip_edits.lanes_of(scene)
    [strip] = (each for each in lanes[1].strips() if each.label == "carry Stool")
    drag = addon.strip_edits.Drag(lanes, strip, "first")
    drag.to(7)
    assert drag.drop(scene) and carries() == [(38, 91)]

    copy = throw.duplicate_fighter("Ada")
    assert carries(copy) == [] and len(throw.choreography.hits) == 1
    with pytest.raises(Exception, match="Ada has 'Stool' until frame 91"):
        throw.carry(copy, 60, 100, "stool")
    throw.remove_fighter("Ada")
    assert not throw.choreography.hits
    throw.bring_back("Ada")
    assert carries() == [(38, 91)]

    bpy.data.objects.remove(stool)
    with pytest.raises(Exception, match="carry on frame 38: 'Stool' is no longer in the scene"):
        throw.simulate()
    scene.marionette.props[0].item = block("Keg", (0.3, 0.3, 0.4), (1, 0, 0.2))
    assert throw.choreography.hits[0].prop == "Keg"


def test_keep_rest_ends_after_the_last_carry_of_a_prop_that_is_used_otherwise(addon, duel, stool, scene):
    scene.frame_end = 150
    duel.carry("Ada", 30, 45, stool)
    duel.carry("Bo", 130, 145, stool)
    take = duel.simulate()
    duel.carry("Ada", 30, 50, stool)
    assert addon.keep_rest.last_edited_frame(take, duel.choreography, take.cast) >= 145
    stool.location.x += 1
    assert addon.keep_rest.last_edited_frame(take, duel.choreography, take.cast) is None


def test_a_prop_is_never_terrain_and_some_objects_cannot_be_props(addon, duel, stool, scene):
    duel.settings.terrain = stool.parent = block("Floor", (20, 20, 0.2), (0, 0, -0.1))
    duel.mark(block("Cushion", (0.1, 0.1, 0.1), (0, 0, 0.3), parent=stool), "obstacle")
    assert addon.ground.terrain_objects(scene) == [stool.parent]
    assert duel.choreography.props[0].size[2] == pytest.approx(0.7)
    refused = {
        "is the terrain": stool.parent,
        "belongs to a fighter": duel.objects("Ada").rig,
        "is 30 m long": block("Mast", (1, 1, 30), (0, 0, 0)),
        "moves with 'Ada'": block("Hat", (1, 1, 1), (0, 0, 0), parent=duel.objects("Ada").rig),
        "no object of this scene": "Stool",
    }
    for words, item in refused.items():
        with pytest.raises(Exception, match=words):
            duel.add_prop(item)
    with pytest.raises(Exception, match="it throws nothing"):
        duel.key_hit("Ada", 40, "throw")
    assert duel.props == ["Stool"]
