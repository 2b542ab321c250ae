import bpy
import pytest


def path_of(addon, scene, cast):
    keys = addon.timeline.read_choreography(scene, cast).hunter.path
    return [(key.frame, round(key.at[0], 3), key.release) for key in keys]


def key_at(scene, frame, x, release=False):
    scene.frame_set(frame)
    scene.marionette.hunter.handle.location.x = x
    bpy.ops.marionette.key_root(body="hunter", release=release)


def test_a_handle_pins_nothing_until_it_is_in_force(addon, scene, cast):
    assert path_of(addon, scene, cast) == []
    scene.marionette.hunter.handle.marionette.in_force = True
    assert path_of(addon, scene, cast) == [(1, 0, False), (60, 0, True)]


def test_spans_end_at_a_release_or_hold_to_the_end(addon, scene, cast):
    for key in ((10, 1), (20, 2, True), (40, 3)):
        key_at(scene, *key)
    assert path_of(addon, scene, cast) == [(10, 1, False), (20, 2, True), (40, 3, False), (60, 3, True)]


def test_a_lone_release_is_a_place_to_arrive_at(addon, scene, cast):
    key_at(scene, 30, 2, release=True)
    assert path_of(addon, scene, cast) == [(30, 2, True)]


def test_a_switch_keyed_alone_ends_the_span(addon, scene, cast):
    key_at(scene, 10, 1)
    handle = scene.marionette.hunter.handle
    handle.marionette.in_force = False
    handle.keyframe_insert("marionette.in_force", frame=25)
    assert path_of(addon, scene, cast) == [(10, 1, False), (24, 1, True)]


def test_starts_are_read_in_the_world(addon, scene, cast):
    bpy.ops.object.empty_add(location=(10, 0, 0), rotation=(0, 0, 1.5707963))
    scene.marionette.monster.start.parent = bpy.context.object
    start = addon.timeline.read_choreography(scene, cast).monster.start
    assert (*start.at, start.heading) == pytest.approx((6, 0, 0, 90), abs=1e-3)


def test_a_version_1_file_opens_with_its_keys_and_its_take(addon, root, cast):
    bpy.ops.wm.open_mainfile(filepath=str(root / "tests" / "formats" / "fight_1.blend"))
    scene = bpy.context.scene
    found = addon.timeline.read_choreography(scene, cast)
    assert [(key.frame, key.action, key.speed) for key in found.hunter.actions] == [(2, "roll", 1.5)]
    assert [(key.frame, key.at, key.heading) for key in found.hunter.path] == [
        (60, (2, -1, 0), 90),
        (80, (4, 0, 0), "travel"),
    ]
    assert (found.seed, found.temperature, found.rules.walls) == (3, 0.5, False)
    assert addon.takes.load(scene).action_names(4) == ["roar", "roll"]
    assert bpy.ops.marionette.simulate() == {"FINISHED"}


def test_the_manuals_script(addon, root, tmp_path):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 50
    bpy.ops.mesh.primitive_plane_add(size=40)
    bpy.context.object.name = "Ground"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    exec((root / "docs" / "addon.md").read_text(encoding="utf-8").split("```python")[1].split("```")[0], {})
    assert addon.takes.load(bpy.context.scene).action_names(40)[1] == "slash" and (tmp_path / "fight.glb").exists()
