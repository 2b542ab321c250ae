"""The editor's files are read back: the timeline by OpenTimelineIO, and the movies by decoding them."""

import wave
from fractions import Fraction

import av
import bpy
import numpy as np
import opentimelineio as otio
import pytest

FIRST, LAST, CUT, BEEP, HIT = 101, 136, 117, 120, 132  # frames
RATE = Fraction(24000, 1001)
SIZE = (96, 54)
ODD_NAME = 'B/../"é" $(x)'


def add_camera(name, frame, place, turn):
    scene = bpy.context.scene
    scene.collection.objects.link(camera := bpy.data.objects.new(name, bpy.data.cameras.new(name)))
    camera.data.lens = 20
    camera.rotation_euler = np.radians([85, 0, turn])
    for key, aside in ((FIRST, -3), (LAST, 3)):  # it moves so fast that no two frames look alike
        camera.location = np.add(place, (0, aside, 0))
        camera.keyframe_insert("location", frame=key)
    scene.timeline_markers.new(name, frame=frame).camera = camera


def add_beep(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 44100, 0, "NONE", ""))
        file.writeframes((20000 * np.sin(np.arange(8000) / 4)).astype(np.int16).tobytes())
    editor = bpy.context.scene.sequence_editor_create()
    strips = editor.strips if bpy.app.version >= (4, 4) else editor.sequences
    strips.new_sound("Beep", str(path), 1, BEEP)


@pytest.fixture(scope="module")
def saved(addon, tmp_path_factory):
    """Two shots and a beep, at 23.976 fps."""
    folder = tmp_path_factory.mktemp("scene")
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end, scene.frame_start, scene.render.fps_base = LAST, FIRST, 1.001
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    fight = addon.api.Fight()
    fight.key_hit("hunter", HIT, "slash")
    fight.simulate()
    add_camera("A", FIRST, (7, 0, 1.5), 90)
    add_camera(ODD_NAME, CUT, (-7, 0, 1.5), -90)
    add_beep(folder / "beep.wav")
    scene.frame_set(FIRST)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "fight.blend"))
    return folder / "fight.blend"


@pytest.fixture
def fight(addon, saved):
    bpy.ops.wm.open_mainfile(filepath=str(saved))
    return addon.api.Fight()


def pictures(path):
    with av.open(str(path)) as movie:
        assert movie.streams.video[0].average_rate == RATE
        return np.array([frame.to_ndarray(format="rgb24") for frame in movie.decode(video=0)], float)


def beep_frame(path):
    """Frames from the file's first picture to the first loud sample."""
    with av.open(str(path)) as movie:
        shown = next(movie.decode(video=0)).time if movie.streams.video else 0
    with av.open(str(path)) as movie:
        for frame in movie.decode(audio=0):
            samples = frame.to_ndarray()
            left = samples[0] if frame.format.is_planar else samples[0, ::2] / 2**15
            if len(loud := np.flatnonzero(np.abs(left) > 0.15)):
                return (frame.time + loud[0] / frame.sample_rate - shown) * float(RATE)
    return None


def tiled_clips(folder, first, last):
    timeline = otio.adapters.read_from_file(str(folder / "edit.otio"))
    clips = timeline.tracks[0]
    assert timeline.global_start_time.value == first and timeline.duration().value == last - first + 1
    assert all(isinstance(clip, otio.schema.Clip) for clip in clips)
    return clips


def test_each_shots_movie_has_its_frames_and_its_sound(marionette, saved, tmp_path):
    stored = saved.read_bytes()
    options = ("--size", "96x54", "--painter", "mask")
    assert marionette("edit", saved, "-o", tmp_path / "edit", "--handles", 5, *options)[0] == 0
    assert marionette("paint", saved, "-o", tmp_path / "whole.mp4", *options)[0] == 0
    folder, whole = tmp_path / "edit", pictures(tmp_path / "whole.mp4")
    assert saved.read_bytes() == stored and len({each.tobytes() for each in whole}) == LAST - FIRST + 1
    names = ["cut.mp4", "cut.wav", "edit.otio", "shot_001.mp4", "shot_002.mp4"]
    assert sorted(path.name for path in folder.iterdir()) == names
    assert np.array_equal(pictures(folder / "cut.mp4"), whole)
    clips = tiled_clips(folder, FIRST, LAST)
    assert [(clip.name, clip.range_in_parent().start_time.value) for clip in clips] == [
        ("A", 0),
        (ODD_NAME, CUT - FIRST),
    ]
    for clip, head in zip(clips, (0, 5), strict=True):
        path, count = folder / clip.media_reference.target_url, round(clip.duration().value)
        movie, begins = pictures(path), round(clip.range_in_parent().start_time.value)
        assert (clip.source_range.start_time.value, clip.duration().rate) == (head, float(RATE))
        assert len(movie) == clip.available_range().duration.value == count + 5
        assert np.array_equal(movie[head : head + count], whole[begins : begins + count])
        assert beep_frame(path) == pytest.approx(BEEP - FIRST - begins + head, abs=0.05)
    for path in (folder / "cut.mp4", folder / "cut.wav", tmp_path / "whole.mp4"):
        assert beep_frame(path) == pytest.approx(BEEP - FIRST, abs=0.05)
    [hit] = [marker for marker in clips[1].markers if marker.name == "hit: hunter on monster"]
    assert clips[1].transformed_time(hit.marked_range.start_time, clips[1].parent()).value == HIT - FIRST


def test_a_take_is_cut_first_and_shaded_plainly(marionette, fight, tmp_path):
    (tmp_path / "take.npz").write_bytes(fight.take().to_bytes())
    (tmp_path / "shot_009.mp4").write_text("mine")
    status, printed, warnings = marionette(
        "edit", tmp_path / "take.npz", "-o", tmp_path, "--size", "96x54", "--pace", 1
    )
    assert status == 0 and "01 Wide" in printed and "stale" not in warnings
    assert (tmp_path / "shot_009.mp4").read_text() == "mine" and not (tmp_path / "cut.wav").exists()
    whole = pictures(tmp_path / "cut.mp4")
    assert len(whole) == LAST - FIRST + 1 and whole.std() > 10
    for clip in tiled_clips(tmp_path, FIRST, LAST):
        head, count = round(clip.source_range.start_time.value), round(clip.duration().value)
        begins = round(clip.range_in_parent().start_time.value)
        shown = pictures(tmp_path / clip.media_reference.target_url)[head : head + count]
        assert np.abs(shown - whole[begins : begins + count]).mean() < 3


def test_the_sidebar_sends_the_same_and_spares_the_scenes_files(addon, fight, tmp_path):
    scene = bpy.context.scene
    fight.settings.cuts.painted = fight.settings.paint.full_size = True
    fight.settings.paint.painter, fight.settings.paint_camera = "mask", "SCENE"
    bpy.ops.marionette.send_to_editor(directory=str(tmp_path / "edit"))
    fight.paint(save_to=tmp_path / "painted.mp4")
    assert np.array_equal(pictures(tmp_path / "edit" / "cut.mp4"), pictures(tmp_path / "painted.mp4"))
    assert beep_frame(tmp_path / "painted.mp4") == pytest.approx(BEEP - FIRST, abs=0.05)
    assert len(tiled_clips(tmp_path / "edit", FIRST, LAST)) == 2
    assert (scene.frame_start, scene.frame_end, scene.frame_current, scene.camera.name) == (FIRST, LAST, FIRST, "A")
    scene.timeline_markers[ODD_NAME].frame -= 8  # a handle is what the shot would show if its cut were moved
    fight.paint(CUT - 8, CUT - 1, save_to=tmp_path / "head.mp4")
    assert np.array_equal(pictures(tmp_path / "head.mp4"), pictures(tmp_path / "edit" / "shot_002.mp4")[:8])
    add_beep(tmp_path / "edit" / "cut.wav")
    before = {path: path.read_bytes() for path in (tmp_path / "edit").iterdir()}
    with pytest.raises(addon.api.MarionetteError, match=r"cut\.wav: it is an input"):
        fight.send_to_editor(tmp_path / "edit")
    assert {path: path.read_bytes() for path in (tmp_path / "edit").iterdir()} == before


def test_playblasts_follow_the_cuts_and_carry_the_sound(fight, tmp_path):
    fight.duplicate("Other")
    bpy.ops.marionette.playblast(filepath=str(tmp_path / "one.mp4"))
    bpy.ops.marionette.playblast(filepath=str(tmp_path / "two.mp4"), beside="Other")
    for name in ("one.mp4", "two.mp4"):
        assert beep_frame(tmp_path / name) == pytest.approx(BEEP - FIRST, abs=0.05)
    changes = np.abs(np.diff(pictures(tmp_path / "one.mp4"), axis=0)).mean((1, 2, 3))
    assert len(changes) == LAST - FIRST and changes.argmax() == CUT - FIRST - 1
    assert len(bpy.data.sounds) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--painter", "plane"], "did you mean 'plain'"),
        (["--look", "snow"], "add --painter"),
        (["--size", "big"], "such as 640x360"),
        ([], "missing.npz"),
    ],
)
def test_a_mistake_writes_nothing(marionette, tmp_path, options, cause):
    status, _, message = marionette("edit", tmp_path / "missing.npz", "-o", tmp_path / "edit", *options)
    assert status == 2 and cause in message and not list(tmp_path.iterdir())
