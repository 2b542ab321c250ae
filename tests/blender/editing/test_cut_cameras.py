"""Cut Cameras makes ordinary cameras and markers, and replaces only those that are still as it made them."""

import json

import bpy
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector


@pytest.fixture(scope="module")
def saved(addon, tmp_path_factory):
    """A file with a cut fight of 7 s."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 170
    fight = addon.api.Fight()
    fight.key_hit("hunter", 70, "slash")
    fight.key_hit("monster", 140, "bite")
    fight.simulate()
    fight.settings.cuts.pace = 1.0
    bpy.ops.marionette.cut_cameras()
    path = tmp_path_factory.mktemp("cut") / "fight.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path


@pytest.fixture
def fight(addon, saved):
    bpy.ops.wm.open_mainfile(filepath=str(saved))
    return addon.api.Fight()


def markers():
    return sorted(bpy.context.scene.timeline_markers, key=lambda marker: marker.frame)


def cuts():
    return [(marker.frame, marker.name) for marker in markers()]


def test_blender_plays_the_cuts_and_each_blow_is_in_view(fight):
    scene = bpy.context.scene
    assert len(markers()) >= 3 and cuts()[0] == (1, "01 Wide")
    for marker in markers():
        scene.frame_set(marker.frame)
        assert scene.camera == marker.camera
    contacts = [each for each in fight.report().contacts if min(abs(each.frame - hit) for hit in (70, 140)) < 3]
    assert contacts
    for contact in contacts:
        scene.frame_set(round(contact.frame))
        x, y, depth = world_to_camera_view(scene, scene.camera, Vector(contact.point))
        assert 0 < x < 1 and 0 < y < 1 and depth > 0


def test_a_second_run_leaves_nothing_of_the_first_and_the_pace_counts(fight):
    before = cuts(), len(bpy.data.actions), sorted(bpy.data.cameras.keys())
    fight.cut_cameras()
    assert (cuts(), len(bpy.data.actions), sorted(bpy.data.cameras.keys())) == before
    slow = fight.cut_cameras(pace=8)
    assert len(bpy.data.cameras) == len(markers()) == len(slow) < len(before[0])
    fight.remove_cuts()
    assert not markers() and not bpy.data.cameras and fight.settings.paint_camera == "FOLLOW"


def test_the_follow_camera_says_that_cuts_overrule_it(fight):
    with pytest.warns(UserWarning, match="overrule the follow camera"):
        follower = fight.bake_camera()
    fight.remove_cuts()
    assert bpy.context.scene.camera == follower


def change_lens(marker):
    marker.camera.data.lens += 5


def move_camera(marker):
    marker.camera.location.z += 1
    marker.camera.keyframe_insert("location", frame=marker.frame)


def move_marker(marker):
    marker.frame += 3


def rename_camera(marker):
    marker.camera.name = "Mine"


def hang_something_on_it(marker):
    bpy.context.scene.collection.objects.link(lamp := bpy.data.objects.new("Lamp", None))
    lamp.parent = marker.camera


@pytest.mark.parametrize("change", [change_lens, move_camera, move_marker, rename_camera, hang_something_on_it])
def test_a_changed_shot_stays_and_keeps_its_frames(addon, fight, change, tmp_path):
    change(markers()[1])
    markers()[1].camera["mine"] = True
    kept, next_cut = cuts()[1], cuts()[2][0]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "changed.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "changed.blend"))
    fight = addon.api.Fight()
    fight.cut_cameras(pace=8)
    place = cuts().index(kept)
    assert markers()[place].camera.get("mine") and cuts()[place + 1][0] == next_cut and cuts()[0][0] == 1
    fight.remove_cuts()
    assert cuts() == [kept] and len(bpy.data.cameras) == 1


def test_the_animators_own_shot_and_plain_markers_stay(addon, fight):
    scene = bpy.context.scene
    fight.remove_cuts()
    scene.collection.objects.link(own := bpy.data.objects.new("Own", bpy.data.cameras.new("Own")))
    scene.timeline_markers.new("Note", frame=30)
    scene.timeline_markers.new("Own", frame=100).camera = own
    assert fight.cut_cameras()[-1] == own and cuts()[-1] == (100, "Own") and (30, "Note") in cuts()
    fight.remove_cuts()
    scene.timeline_markers["Own"].frame = 1
    with pytest.raises(addon.api.MarionetteError, match="your own cameras cover every frame"):
        fight.cut_cameras()
    assert cuts() == [(1, "Own"), (30, "Note")]


def test_inserting_time_or_deleting_half_a_shot_makes_nothing_the_animators(fight):
    fight.insert_time(20, 10)
    bpy.data.objects.remove(markers()[1].camera)
    bpy.context.scene.timeline_markers.remove(markers()[2])
    fight.remove_cuts()
    assert not markers() and not [item for item in bpy.data.objects if item.type == "CAMERA"]


def test_a_cancelled_or_refused_run_leaves_the_shots(addon, fight, as_in_a_window):
    before = cuts()
    fight.settings.cuts.pace = 8
    bpy.ops.marionette.cut_cameras()
    addon.jobs.poll()
    assert addon.jobs.is_busy(addon.jobs.cutter)
    bpy.ops.marionette.cancel_cutting()
    as_in_a_window(lambda: addon.jobs.poll() is None)
    with pytest.raises(addon.api.MarionetteError, match="choose one from 1 to 10"):
        fight.cut_cameras(pace=0)
    assert cuts() == before


def test_exports_and_the_marks_of_painted_frames_follow_the_cuts(addon, fight, tmp_path):
    scene = bpy.context.scene
    fight.export(tmp_path / "fight.glb", with_camera=True)
    [clip] = json.loads((tmp_path / "fight.events.json").read_text())["clips"]
    assert [(event["frame"], event["camera"]) for event in clip["events"] if event["type"] == "cut"] == cuts()

    def marks(playhead):
        scene.frame_set(playhead)
        found = addon.canvas.Marks(scene, bpy.context.evaluated_depsgraph_get())
        return found.of(1), found.of(170)

    opening, closing = marks(1)
    assert marks(170) == (opening, closing)
    change_lens(markers()[-1])
    assert marks(1)[0] == opening and marks(1)[1] != closing
