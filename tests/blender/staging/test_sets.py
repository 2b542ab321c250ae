"""Marks, ground that moves, and what is drawn of routes. The scene as Blender plays it is the judge."""

import importlib

import bpy
import numpy as np
import pytest
from blocks import block, bounds, corners, key_path, read_back
from own.dolls import doll

from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.shots.shot import Shot
from marionette_fights.backend.world.take.take import Take


@pytest.fixture
def alone(fight):
    fight.remove_fighter("monster")
    fight.objects("hunter").start.location = (0, 0, 0)
    return fight


def terrain_of(addon):
    return addon.ground.scene_terrain(bpy.context.scene, bpy.context.evaluated_depsgraph_get())


def height(terrain, x, y, reference=50.0):
    return float(terrain.ground(axes.to_state([x, y, 0]), reference).height)


def floor(fight, size=24):
    fight.settings.terrain = block("Floor", (size, size, 0.2), (0, 0, -0.1))
    return fight.settings.terrain


def test_marks_add_objects_to_the_terrain_and_take_them_out(addon, alone, scene, tmp_path):
    rock = block("Rock", (1, 1, 0.3), (3, 0, 0.15))
    alone.mark(rock, "obstacle")
    assert height(terrain_of(addon), -30, 20) == 0 and terrain_of(addon).uses.max() == 2

    bush = block("Bush", (1, 1, 1), (-3, 0, 0.6), parent=floor(alone))
    twig = block("Twig", (1, 1, 1), (0, 2, 0), parent=bush)
    assert np.isnan(height(terrain_of(addon), -30, 20)) and height(terrain_of(addon), -3, 2) == pytest.approx(1)
    bpy.ops.object.select_all(action="DESELECT")
    bush.select_set(True)
    bpy.ops.marionette.mark_objects(mark="neither")
    assert [height(terrain_of(addon), -3, y) for y in (0, 2)] == pytest.approx([0, 0], abs=1e-6)
    alone.mark([twig], "ground")
    assert [height(terrain_of(addon), -3, y) for y in (0, 2)] == pytest.approx([0, 1], abs=1e-6)

    with pytest.warns(UserWarning, match="has no marks"):
        alone.save(tmp_path / "fight.json")
    with pytest.raises(Exception, match="did you mean 'obstacle'"):
        alone.mark(rock, "obstacel")
    with pytest.raises(Exception, match="belongs to a fighter"):
        alone.mark([rock, alone.objects("hunter").start], "ground")
    assert rock.marionette.mark == "obstacle"
    rock.parent = alone.objects("hunter").rig
    with pytest.raises(Exception, match="'Rock' is part of the terrain, but moves with 'Hunter'"):
        alone.simulate()


@pytest.mark.parametrize("moved_by", ["parent", "constraint", "driver", "scene's frame"])
def test_a_moving_object_is_read_on_every_frame_wherever_the_playhead_is(addon, alone, scene, moved_by):
    leader = bpy.data.objects.new("Leader", None)
    scene.collection.objects.link(leader)
    key_path(leader, {-10: (0, 0, 0), 80: (9, 0, 2)})
    cart = block("Cart", (2, 3, 0.4), (1, 0, 0), parent=leader if moved_by == "parent" else None)
    if moved_by == "constraint":
        cart.constraints.new("CHILD_OF").target = leader
    elif moved_by != "parent":
        driver = cart.driver_add("rotation_euler", 0).driver
        driver.expression = "frame / 200" if moved_by == "driver" else "var / 200"
        if moved_by == "scene's frame":
            [target] = driver.variables.new().targets
            target.id_type, target.id, target.data_path = "SCENE", scene, "frame_current"
    alone.mark(cart, "ground")
    start = alone.objects("hunter").start
    start.parent, start.location = leader, (0, 0, 0)
    digests = set()
    for frame in (1, 37):
        scene.frame_set(frame)
        addon.ground.forget_terrains()
        digests.add((terrain := terrain_of(addon)).digest)
        assert alone.choreography.tracks[0].start.at == pytest.approx((1.1, 0, 2 * 11 / 90), abs=1e-4)
        assert scene.frame_current == frame and len(bpy.data.scenes) == 1
    assert len(digests) == 1
    for frame in (1, 20, 60):
        assert axes.to_blender(terrain.on(frame).frozen().vertices) == pytest.approx(corners(cart, frame), abs=1e-4)
        assert terrain_of(addon) is terrain


def test_a_lift_carries_a_rig_and_is_painted_and_exported_as_it_moves(addon, alone, scene, tmp_path):
    scene.frame_end = 30
    floor(alone)
    lift = block("Lift", (4, 4, 0.2), (0, 0, 0.1))
    key_path(lift, {1: (0, 0, 0.6), 5: (0, 0, 0.6), 30: (1, 0, 0.2)})
    alone.objects("hunter").start.location.z = 0.7
    alone.mark(lift, "ground")
    alone.key_action("hunter", 1, "idle")
    rig = doll()
    alone.use_rig("hunter", rig)
    take = alone.simulate()
    [skin] = (item for item in rig.children if item.type == "MESH" and item.find_armature())
    for frame in (1, 15, 30):
        assert bounds(skin, frame)[0, 2] == pytest.approx(bounds(lift, frame)[1, 2], abs=0.02)
    assert alone.stale_frame is None
    with pytest.raises(Exception, match="cannot hold ground that moves"):
        alone.save(tmp_path / "fight.json")

    wanted = bounds(lift, 30)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    scenery = importlib.import_module(f"{addon.package}.marionette_blender.painting.scenery")
    assert not scenery.painted_terrain(scene, depsgraph).movers
    bare = Shot.of_take(Take.from_bytes(take.to_bytes()), [30]).views[30].scenery
    for seen in (scenery.read_scenery(scene, depsgraph), bare):
        grounds = [each for each in seen.objects if each.is_ground]
        placed = [
            axes.to_blender(each.mesh.vertices @ each.places[0, :, :3].T + each.places[0, :, 3]) for each in grounds
        ]
        assert any(np.allclose([points.min(0), points.max(0)], wanted, atol=1e-4) for points in placed)

    alone.export(tmp_path / "fight.glb", with_terrain=True)
    key_path(lift, {29: (2, 0, 0.2)})
    assert alone.stale_frame is not None
    assert bounds(read_back(tmp_path / "fight.glb")["Lift"], 29) == pytest.approx(wanted, abs=1e-3)

    standalone = importlib.import_module(f"{addon.package}.marionette_blender.headless.standalone")
    standalone.export_take(take, tmp_path / "fight.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "fight.blend"))
    assert bounds(bpy.data.objects["Terrain Mover 1 Ground"], 30) == pytest.approx(wanted, abs=1e-3)


def test_a_path_is_drawn_as_it_will_be_walked_and_a_far_rock_leaves_the_start_of_the_take(addon, alone, scene):
    scene.frame_end = 200
    floor(alone, size=40)
    wall, rock = block("Wall", (3, 0.4, 2.5), (0, 4, 1.25)), block("Rock", (1, 1, 2), (2, 17, 1))
    alone.mark([wall, rock], "obstacle")
    alone.key_root("hunter", 1, (0, 0))
    alone.key_root("hunter", 100, (0, 8))
    alone.key_root("hunter", 200, (0, 17), release=True)
    [(segments, _), _] = addon.paths.figure_of(scene, terrain_of(addon)).lines
    drawn = axes.to_blender(segments[:, 0])
    assert np.abs(drawn[np.abs(drawn[:, 1] - 4) < 0.2, 0]).min() > 1.7
    walked = axes.to_blender(alone.simulate().bodies[0].scene_points[:-1, 0])
    assert walked[:, :2] == pytest.approx(drawn[:, :2], abs=0.02)

    rock.location.x += 0.5
    assert 120 < alone.stale_frame < 200

    alone.settings.overlays.walkable = True
    scene.frame_set(100)
    sheets = addon.overlays.sheets(scene, bpy.context.evaluated_depsgraph_get())
    cells = axes.to_blender(np.concatenate([faces for sheet in sheets for faces, _ in sheet.figure.faces]).mean(1))
    assert np.hypot(*(cells[:, :2] - (3, 4)).T).min() < 0.2
    assert not (np.abs(cells[:, :2] - (0, 4)) < (1.6, 0.3)).all(1).any() and cells[:, 2].max() < 0.1


def test_a_start_in_a_pillar_steps_out_when_the_terrain_is_chosen(alone):
    ground = block("Floor", (24, 24, 0.2), (0, 0, -0.1))
    block("Pillar", (1, 1, 3), (0, 0, 1.5), parent=ground)
    alone.settings.terrain = ground
    x, y, z = alone.objects("hunter").start.location
    assert 0.8 < max(abs(x), abs(y)) < 2 and z == pytest.approx(0, abs=1e-6)
