"""Auto, driving, and what may happen to the scene while a job runs. The tests stand in for Blender's timers."""

import bpy
import numpy as np
import pytest
from timers import look


def shown(addon, rig):
    """The root's keys on the armature."""
    return np.array([point.co for point in addon.curves.curves_of(addon.baking.take_player(rig))[0].keyframe_points])


@pytest.fixture
def auto(addon, fight):
    fight.key_action("hunter", 40, "roll")
    fight.simulate()
    fight.settings.auto = True
    look(addon)
    return fight


def test_auto_follows_keys_handles_and_terrain_but_not_the_playhead(addon, auto, scene):
    bpy.ops.mesh.primitive_plane_add(size=50)
    auto.settings.terrain = ground = bpy.context.object

    def move_key():
        addon.curves.curves_of(auto.settings.hunter.handle)[0].keyframe_points[0].co.x += 8

    def sculpt():
        ground.data.vertices[0].co.z += 1
        ground.data.update()

    for edit in (sculpt, lambda: setattr(auto.settings.monster.start, "location", (1, 4, 0)), move_key):
        before = auto.take()
        edit()
        look(addon)
        assert not np.array_equal(auto.take().state, before.state)
    assert auto.take().action_names(48)[1] == "roll" and np.array_equal(auto.take().state[:32], before.state[:32])

    for frame in (1, 60):
        ground.location.z = frame / 100
        ground.keyframe_insert("location", frame=frame)
    scene.frame_set(1)
    look(addon)
    before = auto.take()
    for frame in (10, 30, 50):
        scene.frame_set(frame)
        look(addon)
    assert auto.take() is before


def test_an_older_take_is_not_simulated_over_for_being_looked_at(addon, auto):
    first = auto.take()
    auto.duplicate()
    auto.key_action("hunter", 20, "guard")
    look(addon)
    auto.switch("Take 1")
    look(addon)
    assert auto.take() is first and auto.take("Take 2").action_names(20)[1] == "guard"


def test_frames_appear_early_and_a_late_reply_is_dropped(addon, auto, scene, as_in_a_window):
    rig, first = auto.settings.hunter.rig, auto.take()
    before = shown(addon, rig)
    scene.frame_end = 3000
    auto.key_action("hunter", 2, "roll_left")
    look(addon)
    as_in_a_window(lambda: np.abs(shown(addon, rig)[15, 1] - before[15, 1]) > 1)
    assert addon.jobs.is_busy() and auto.take() is first

    scene.frame_end = 60
    auto.key_action("hunter", 2, "guard")
    look(addon)
    as_in_a_window(lambda: addon.jobs.poll() is None)
    assert auto.take().action_names(10)[1] == "guard" and len(shown(addon, rig)) == 60 and not addon.jobs.status.error


@pytest.mark.parametrize("mishap", ["undo", "redo", "open", "rename", "delete", "delete_scene"])
def test_what_happens_during_a_job(addon, fight, scene, tmp_path, request, monkeypatch, mishap):
    fight.simulate()
    stored, keys = addon.takes.stored_bytes(scene), shown(addon, fight.settings.hunter.rig)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "other.blend"), copy=True)
    bpy.ops.ed.undo_push(message="Before")
    fight.key_action("hunter", 1, "roll_left")
    bpy.ops.ed.undo_push(message="Key")
    if mishap == "redo":
        bpy.ops.ed.undo()
    until, scene = request.getfixturevalue("as_in_a_window"), bpy.context.scene
    scene.marionette.seed = 5
    bpy.ops.marionette.simulate()
    rig = scene.marionette.hunter.rig
    with monkeypatch.context() as patched:
        patched.setattr(addon.jobs, "_TURN_SECONDS", 0.0)  # or all of the keying might fit into one turn
        until(lambda: addon.baking.take_player(rig).action[addon.baking.BAKED] == addon.baking.UNFINISHED)
    {
        "undo": bpy.ops.ed.undo,
        "redo": bpy.ops.ed.redo,
        "open": lambda: bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "other.blend")),
        "rename": lambda: setattr(rig, "name", "Knight"),
        "delete": lambda: bpy.data.objects.remove(rig),
        "delete_scene": lambda: (bpy.data.scenes.new("Other"), bpy.data.scenes.remove(scene)),
    }[mishap]()
    until(lambda: addon.jobs.poll() is None)

    scene = bpy.context.scene
    if mishap == "delete_scene":
        assert "was removed" in addon.jobs.status.error and not scene.marionette.version
    elif mishap in ("rename", "delete"):
        roots = addon.takes.load(scene).bodies[1].scene_pose.root
        assert np.abs(shown(addon, scene.marionette.hunter.rig)[:, 1]) == pytest.approx(np.abs(roots[:, 0]), abs=1e-3)
        assert np.ptp(roots[:, 0]) > 2
    else:
        assert addon.takes.stored_bytes(scene) == stored
        assert np.array_equal(shown(addon, scene.marionette.hunter.rig), keys)


def test_twenty_runs_leave_no_datablocks(fight, scene):
    def count():
        return sum(len(getattr(bpy.data, kind)) for kind in ("objects", "actions", "texts", "meshes", "armatures"))

    scene.frame_end = 8
    fight.simulate()
    before = count()
    for run in range(20):
        fight.settings.seed, scene.frame_end = run + 1, 8 + run // 2
        fight.simulate()
    assert count() == before and len(fight.settings.hunter.rig.animation_data.nla_tracks) == 1


def test_what_is_driven_becomes_keys_that_play_the_same(addon, fight, scene, request):
    scene.frame_end = 240
    fight.key_action("hunter", 20, "heavy")
    fight.key_action("hunter", 239, "death")
    scene.frame_set(10)
    until = request.getfixturevalue("as_in_a_window")
    driver = addon.driving.Driver(scene, bpy.context.evaluated_depsgraph_get())
    driver.start()
    for frame, name, down in ((11, "A", True), (30, "SPACE", True), (31, "A", False), (60, "J", True)):
        until(lambda frame=frame: scene.frame_current >= frame)
        driver.key(name, down)
    until(lambda: scene.frame_current >= 100)
    live = shown(addon, fight.settings.hunter.rig)[:100]
    driver.stop()
    until(lambda: addon.jobs.poll() is None)
    keys = fight.choreography.hunter.actions
    assert [key.action for key in keys if key.action not in ("idle", "free")] == [
        "strafe_left",
        "roll_left",
        "slash",
        "death",
    ]
    assert np.abs(shown(addon, fight.settings.hunter.rig)[:100] - live).max() < 1e-4
