"""Whatever goes wrong gives cause and remedy, and leaves the last take as it was."""

import os
import signal
import time

import bpy
import pytest


@pytest.fixture
def simulated(addon, scene):
    bpy.ops.marionette.simulate()

    def state():
        curves = addon.curves.curves_of(addon.baking.take_player(scene.marionette.hunter.rig))
        return addon.takes.stored_bytes(scene), [tuple(point.co) for point in curves[0].keyframe_points]

    before = state()
    yield scene
    assert state() == before


@pytest.fixture
def long_job(addon, simulated):
    """A simulation under way, started as it is in a window: without waiting for it."""
    simulated.frame_end = 3_000
    with addon.jobs.as_in_a_window():
        bpy.ops.marionette.simulate()
    while addon.baking.take_player(simulated.marionette.hunter.rig).frame_end < 3_000:  # until its first frames show
        assert addon.jobs.poll() is not None
        time.sleep(0.01)
    return addon.jobs.status.backend


def test_an_unknown_action(addon, simulated):
    with pytest.raises(RuntimeError, match="did you mean 'slash'"):
        bpy.ops.marionette.key_action(body="hunter", action="slsh")
    bpy.ops.marionette.key_action(body="hunter", action="slash")
    addon.curves.curves_of(simulated.marionette.hunter.handle)[0].keyframe_points[0].co.y = 201
    with pytest.raises(RuntimeError, match="hunter, frame 1: no action 200; choose one of"):
        bpy.ops.marionette.simulate()


def test_missing_terrain(simulated):
    bpy.ops.mesh.primitive_plane_add()
    simulated.marionette.terrain = bpy.context.object
    with pytest.raises(RuntimeError, match=r"no ground at .*; move the start onto the terrain"):
        bpy.ops.marionette.simulate()
    bpy.ops.object.delete()
    with pytest.raises(RuntimeError, match="no longer in the scene; pick another mesh"):
        bpy.ops.marionette.simulate()


def test_a_backend_that_dies_mid_job(addon, long_job):
    os.kill(long_job.pid, signal.SIGKILL)
    with pytest.raises(Exception, match=r"the backend died .* trying again restarts it"):
        addon.jobs.wait()
    assert "died" in addon.jobs.status.error
    bpy.ops.marionette.start_backend()
    assert addon.jobs.status.backend.alive and not addon.jobs.status.error


def test_a_backend_that_hangs(addon, long_job, monkeypatch):
    monkeypatch.setattr(addon.http_client, "SILENCE_SECONDS", 0.3)
    os.kill(long_job.pid, signal.SIGSTOP)
    with pytest.raises(Exception, match="stopped answering"):
        addon.jobs.wait()
    assert not long_job.alive


def test_a_job_that_makes_no_progress(addon, long_job, monkeypatch):
    monkeypatch.setattr(addon.backend_client, "STALL_SECONDS", 0.0)
    with pytest.raises(Exception, match=r"made no progress .* trying again restarts it"):
        addon.jobs.wait()
    assert not long_job.alive


def test_cancel_frees_the_backend_for_the_next_job(addon, long_job):
    bpy.ops.marionette.cancel()
    assert not addon.jobs.is_busy()
    addon.jobs.wait()
    bpy.context.scene.frame_end = 60
    addon.jobs.start(
        dropping(addon.tasks.take_for(addon.tasks.Order.of(bpy.context.scene, bpy.context.evaluated_depsgraph_get())))
    )
    assert addon.jobs.status.backend is long_job


def dropping(task):
    yield from task


@pytest.mark.parametrize(("setting", "words"), [("python", "set Backend Python"), ("pack", "cannot read the pack")])
def test_wrong_preferences(addon, simulated, tmp_path, setting, words):
    preferences = bpy.context.preferences.addons[addon.package].preferences
    setattr(preferences, setting, str(tmp_path / "nowhere"))
    try:
        with pytest.raises(RuntimeError, match=words):
            bpy.ops.marionette.simulate()
    finally:
        setattr(preferences, setting, "")


def test_an_export_that_cannot_be_written(simulated, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(RuntimeError, match="cannot write"):
        bpy.ops.marionette.export(filepath=str(tmp_path / "file" / "fight.glb"))


def test_a_damaged_take_in_the_file(addon, scene):
    bpy.ops.marionette.simulate()
    scene.marionette.take["id"], scene.marionette.take["data"] = "other", b"PK broken"
    with pytest.raises(RuntimeError, match="simulate it again"):
        bpy.ops.marionette.paint()
    bpy.ops.marionette.simulate()
    assert len(addon.takes.load(scene).frames) == 60


def test_renamed_and_deleted_rigs_and_repeated_runs_leave_nothing_behind(addon, scene):
    def counts():
        return [len(each) for each in (bpy.data.objects, bpy.data.actions, bpy.data.texts, bpy.data.meshes)]

    bpy.ops.marionette.simulate()
    before = counts()
    scene.marionette.hunter.rig.name = 'Ser "Bob" \\ é'
    bpy.ops.object.select_all(action="DESELECT")
    scene.marionette.monster.rig.select_set(True)
    bpy.ops.object.delete()
    bpy.ops.marionette.simulate()
    assert counts() == before and addon.baking.take_player(scene.marionette.monster.rig)
