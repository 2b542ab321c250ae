"""Painting from Blender's armatures and cameras."""

import shutil

import av
import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from PIL import Image

from marionette_fights.backend.pack import DEFAULT_PACK


@pytest.fixture
def simulated(fight, scene):
    fight.simulate()
    scene.render.resolution_x, scene.render.resolution_y, fight.settings.paint.full_size = 96, 54, True
    return fight


def spans(addon, scene):
    return addon.canvas.painted_spans(scene, bpy.context.evaluated_depsgraph_get())


@pytest.mark.parametrize(("kind", "size"), [("PERSP", (500, 900)), ("PERSP", (900, 500)), ("ORTHO", (640, 640))])
def test_control_frames_put_joints_where_blender_projects_them(simulated, scene, tmp_path, kind, size):
    """The blade's tube is thin and ends at its tip, so the furthest of its pixels along it is that joint."""
    settings, rig = simulated.settings, simulated.settings.hunter.rig
    camera = scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    camera.data.type, camera.data.shift_x, camera.data.shift_y, camera.data.ortho_scale = kind, 0.08, -0.11, 12
    scene.render.resolution_x, scene.render.resolution_y = size
    rig.pose.bones["upper_arm.R"].rotation_quaternion = (0.9, 0.1, 0.0, 0.1)  # a correction
    rig.pose.bones["upper_arm.R"].keyframe_insert("rotation_quaternion", frame=1)
    rig.location.z += 1  # clear of the ground, which could hide the tip
    for frame, offset in ((1, (-9, 1, 4)), (3, (-8, 2, 5))):
        scene.frame_set(frame)
        camera.location = rig.matrix_world @ rig.pose.bones["weapon_tip"].head + Vector(offset)
        camera.rotation_euler = (Vector((0, 0, 0.4)) - Vector(offset)).to_track_quat("-Z", "Y").to_euler()
        for path in ("location", "rotation_euler"):
            camera.keyframe_insert(path, frame=frame)
    settings.paint_camera, settings.paint.painter = "SCENE", "bones"
    simulated.paint(1, 3, tmp_path / "control.png")
    for frame in (1, 2, 3):
        scene.frame_set(frame)
        ends = [
            world_to_camera_view(scene, camera, rig.matrix_world @ rig.pose.bones[n].head)
            for n in ("weapon_base", "weapon_tip")
        ]
        base, tip = (np.array([(1 - end.y) * size[1], end.x * size[0]]) for end in ends)
        pixels = np.argwhere(np.array(Image.open(tmp_path / f"control_{frame:04}.png"))[..., 1] == 61) + 0.5
        along = (tip - base) / np.linalg.norm(tip - base)
        outer = pixels[(pixels - tip) @ along > -15] - tip
        assert abs((outer @ along).max()) < 1 and abs((outer @ [-along[1], along[0]]).mean()) < 1


def test_painted_frames_play_back_go_stale_and_are_saved(addon, simulated, scene, tmp_path):
    fight, shown = simulated.settings, addon.canvas.shown
    fight.paint_camera, fight.paint.seed = "SCENE", 11
    camera = simulated.bake_camera()
    simulated.paint(save_to=tmp_path / "shot.png")
    assert spans(addon, scene) == [(1, 60, False)] and scene.frame_current == 1
    for frame in (7, 50):
        scene.frame_set(frame)
        pixels = np.array(fight.painting.pixels).reshape(54, 96, 4)[::-1, :, :3]
        assert np.array_equal((255 * pixels).round(), Image.open(tmp_path / f"shot_{frame:04}.png")) and not shown.stale

    simulated.key_action("hunter", 40, "roll")
    simulated.simulate()
    [(_, last_fresh, stale), (_, _, later_stale)] = spans(addon, scene)
    assert 40 - scene.render.fps - 1 <= last_fresh < 42 and later_stale and not stale
    assert [(scene.frame_set(frame), shown.stale)[1] for frame in (7, 50)] == [False, True]
    stored = set((addon.storage.data_folder() / "painted").glob("*/*.png"))
    simulated.paint(save_to=tmp_path / "shot.mp4")
    assert len(set((addon.storage.data_folder() / "painted").glob("*/*.png")) - stored) == 60 - last_fresh
    with av.open(tmp_path / "shot.mp4") as movie:
        assert len(list(movie.decode())) == 60 and movie.streams.video[0].average_rate == 24

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    camera.data.lens += 5
    scene.frame_set(7)
    assert shown.stale and spans(addon, scene) == [(1, 60, True)]
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert tuple(bpy.context.scene.marionette.painting.size) == (96, 54) and spans(addon, bpy.context.scene) == [
        (1, 60, False)
    ]


def test_a_cancelled_range_resumes_and_holds_up_no_simulation(addon, simulated, scene, request):
    scene.frame_end, simulated.settings.paint.seed = 200, 12
    simulated.simulate()
    scene.render.resolution_x, scene.render.resolution_y = 320, 180
    until, frames = request.getfixturevalue("as_in_a_window"), simulated.settings.paint.frames
    bpy.ops.marionette.paint_range()
    until(lambda: len(frames) > 2)
    simulated.key_action("hunter", 195, "guard")
    bpy.ops.marionette.simulate()
    until(lambda: not addon.jobs.is_busy())
    assert simulated.take().action_names(197)[1] == "guard" and addon.jobs.is_busy(addon.jobs.painter)
    bpy.ops.marionette.cancel_paint()
    until(lambda: addon.jobs.poll() is None)
    count = len(frames)
    simulated.paint(1, count + 2)
    assert count < 198 and spans(addon, scene)[0][:2] == (1, count + 2) and not addon.jobs.painter.error


def test_following_the_playhead_previews_and_unload_ends_the_process(addon, simulated, scene):
    simulated.settings.paint.follow, simulated.settings.paint.seed = True, 13
    for frame in (5, 30):
        scene.frame_set(frame)
        for _ in range(3):
            addon.auto_simulate.tick()
        assert simulated.settings.painted_frame == frame and addon.canvas.shown.key.endswith("-preview")
    key, simulated.settings.paint.look = addon.canvas.shown.key, "snow"
    addon.auto_simulate.tick()
    assert addon.canvas.shown.key != key and not addon.canvas.shown.stale
    process = addon.jobs.painter.backend
    bpy.ops.marionette.unload_painter()
    assert not process.alive and addon.jobs.status.backend.alive


def test_a_missing_model_is_an_error_and_no_fallback(simulated):
    simulated.settings.paint.painter = "video"
    for operator in (bpy.ops.marionette.check_model, bpy.ops.marionette.paint):
        with pytest.raises(RuntimeError, match="has not been downloaded, and going online is off"):
            operator()
    assert not simulated.settings.painting


def test_one_command_teaches_the_painter_a_scene(addon, simulated, scene, marionette, tmp_path):
    scene.render.engine, scene.world = "BLENDER_WORKBENCH", bpy.data.worlds.new("Magenta")
    scene.world.color, scene.view_settings.view_transform = (1, 0, 1), "Standard"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "mine.blend"))
    assert marionette("train-painter", tmp_path / "mine.blend", "-o", tmp_path / "pack", "--minutes", 0.25)[0] == 0
    (tmp_path / "take.npz").write_bytes(simulated.take().to_bytes())
    assert (
        marionette("paint", tmp_path / "take.npz", "-o", tmp_path, "--frames", 12, "--pack", tmp_path / "pack")[0] == 0
    )
    assert np.abs(np.array(Image.open(tmp_path / "frame_0012.png")).mean((0, 1)) - (255, 0, 255)).max() < 45
    assert [path.name for path in (tmp_path / "pack/painter/looks").iterdir()] == ["scene.json"]


def test_teaching_a_pack_changes_only_its_painter_and_no_render(simulated, scene, marionette, tmp_path):
    scene.render.engine = "BLENDER_WORKBENCH"
    if bpy.app.version < (5, 0):
        scene.use_nodes = True
        tree = scene.node_tree
        output = tree.nodes.new("CompositorNodeOutputFile")
        output.base_path = "//renders/"
    else:
        tree = scene.compositing_node_group = bpy.data.node_groups.new("Compositor", "CompositorNodeTree")
        output = tree.nodes.new("CompositorNodeOutputFile")
        output.directory = "//renders/"
    tree.links.new(tree.nodes.new("CompositorNodeRLayers").outputs["Image"], output.inputs[0])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "mine.blend"))
    pack = shutil.copytree(DEFAULT_PACK, tmp_path / "pack")
    shutil.copy(pack / "painter/looks/snow.json", pack / "painter/looks/mine.json")
    for edited in ("bodies/wolf.json", "pack.json", "painter/looks/snow.json"):
        (pack / edited).write_text((pack / edited).read_text() + "\n\n")

    def files():
        return {
            path.relative_to(tmp_path).as_posix(): path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()
        }

    before = files()
    assert marionette("train-painter", tmp_path / "mine.blend", "-o", pack, "--minutes", 0.01)[0] == 0
    changed = {name for name, _ in files().items() ^ before.items()}
    assert changed == {"pack/painter/light.safetensors", "pack/painter/looks/scene.json"}


def test_paint_names_the_drivers_that_it_could_not_run(simulated, marionette, tmp_path):
    bpy.ops.mesh.primitive_cube_add()
    for axis, expression in enumerate(("noise.noise((frame, 0.3, 0.1))", "frame * 2", "frame ** 2 % 7")):
        bpy.context.object.driver_add("location", axis).driver.expression = expression
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    status, _, said = marionette("paint", tmp_path / "a.blend", "-o", tmp_path, "--painter", "depth", "--frames", 5)
    assert status == 0 and said.count("driver") == 1 and "location[0] of 'Cube' was not run" in said


def test_painted_frames_go_stale_when_a_prop_or_its_material_changes(addon, simulated, scene):
    bpy.ops.mesh.primitive_cube_add()
    prop, paint = bpy.context.object, bpy.data.materials.new("Paint")
    prop.data.materials.append(paint)
    colour = addon.meshes.node_of(paint, "BSDF_PRINCIPLED").inputs["Base Color"]
    for frame in (1, 20):
        prop.rotation_euler.z = frame
        prop.keyframe_insert("rotation_euler", frame=frame)
    simulated.settings.paint.painter = "depth"

    def is_stale():
        [(_, _, stale)] = addon.canvas.painted_spans(scene, bpy.context.evaluated_depsgraph_get())
        return stale

    def sculpt():
        prop.data.vertices[0].co.z += 0.5
        prop.data.update()

    for change in (
        lambda: setattr(prop, "location", (1, 0, 0)),
        lambda: setattr(colour, "default_value", (1, 0, 0, 1)),
        lambda: prop.keyframe_insert("rotation_euler", frame=9),
        lambda: prop.modifiers.new("More", "ARRAY"),
        sculpt,
        lambda: setattr(prop, "hide_render", True),
    ):
        simulated.paint(3, 4)
        scene.frame_set(scene.frame_current + 1)
        prop.select_set(not prop.select_get())
        prop.update_tag()
        assert not is_stale(), "neither another frame nor a click is a change"
        change()
        assert is_stale()


def test_guidance_and_control_strength_count_only_once_they_are_set(addon, scene):
    settings = scene.marionette.paint
    settings.painter, settings.guidance = "stills", 1.5
    assert not {"guidance", "control_strength"} & set(addon.canvas.style_of(scene).to_json())
    settings.own_guidance, settings.control_strength = True, 0.6
    assert addon.canvas.style_of(scene).to_json().items() >= {"guidance": 1.5, "control_strength": 0.6}.items()
