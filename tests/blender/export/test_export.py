"""What reaches an engine, by parsers that are not Blender's."""

import json

import av
import bpy
import numpy as np
import pytest
from export.engines import play_in_three
from readers import bvh_joints, fbx_joints, gltf_joints, usd_joints

from marionette_fights.backend.world.body.capsules import capsule_gaps
from marionette_fights.backend.world.geometry import axes


def read(path, row, fps):
    """One body's joints, and the file's seconds."""
    if path.suffix == ".glb":
        rigs, times = gltf_joints(path, row)
        assert times[0] == 0
        return next(iter(rigs.values())), times[-1]
    return {".fbx": lambda *given: fbx_joints(*given, fps), ".bvh": bvh_joints, ".usdc": usd_joints}[path.suffix](
        path, row
    )


def ordered(joints, names):
    return np.array([joints[name] if name in joints else joints[name.replace(".", "_")] for name in names])


def state_of(scene):
    blocks = (getattr(bpy.data, kind) for kind in ("objects", "scenes", "actions", "armatures", "meshes", "cameras"))
    return (
        [sorted(each.keys()) for each in blocks],
        scene.frame_current,
        bpy.context.selected_objects,
        bpy.context.scene,
    )


@pytest.mark.parametrize(("unit", "fps", "preset"), [(1.0, 30, "unity"), (0.01, 24, "unreal"), (1.0, 60, "godot")])
def test_a_walk_round_a_corner_and_a_hit_arrive_in_every_format(addon, tmp_path, unit, fps, preset):
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, corner, end, hit = bpy.context.scene, 1001 + fps, 1001 + 2 * fps, 1001 + 4 * fps
    scene.frame_end, scene.frame_start, scene.render.fps, scene.unit_settings.scale_length = hit, 1001, fps, unit
    fight = addon.api.Fight()
    for frame, at, heading in ((1001, (3, -6), 180), (corner, (3, -3), 225), (end, (0, -3), 270)):
        fight.key_root("hunter", frame, at, heading, release=frame == end)
    fight.key_hit("hunter", hit, "slash")
    take, rig = fight.simulate(), fight.settings.hunter.rig
    rig.pose.bones["upper_arm.L"].rotation_quaternion = (0.9, 0.4, 0.0, 0.0)
    rig.pose.bones["upper_arm.L"].keyframe_insert("rotation_quaternion", frame=1001)
    scene.frame_set(end)
    (monster, hunter), before = (body.skeleton for body in take.cast), state_of(scene)
    shown = unit * axes.to_state([rig.matrix_world @ rig.pose.bones[name].head for name in hunter.names])
    assert np.abs(shown - take.bodies[1].scene_points[2 * fps]).max() > 0.1, "the correction counts"

    for suffix in (".glb", ".fbx", ".bvh", ".usdc"):
        bpy.ops.marionette.export(filepath=str(tmp_path / f"a{suffix}"), preset=preset, separate=True)
        joints, seconds = read(tmp_path / f"a_hunter{suffix}", 2 * fps, fps)
        assert np.abs(ordered(joints, hunter.names) - shown).max() < 1e-3 and seconds == pytest.approx(4, abs=1e-4), (
            suffix
        )
        root, left, right = ordered(joints, ("root", "thigh.L", "thigh.R"))
        assert np.allclose(root, (0, 0, 3), atol=1e-3) and left[2] > right[2] + 0.1, "facing -X, his left is +Z"
        target, blade = (
            ordered(read(tmp_path / f"a_{b.name}{suffix}", 4 * fps, fps)[0], b.skeleton.names) for b in take.cast
        )
        assert capsule_gaps(hunter, blade, np.array([33]), monster, target, monster.flesh).min() < 0.05
    assert state_of(scene) == before


def test_named_clips_in_place_with_events(fight, scene, tmp_path):
    fight.key_action("hunter", 12, "roll")
    take = fight.simulate()
    for frame, name in ((10, "../roll away"), (40, "Rest"), (50, "rest")):
        scene.timeline_markers.new(name, frame=frame)
    bpy.ops.marionette.export(filepath=str(tmp_path / "a.bvh"), at_markers=True, in_place=True, with_events=True)
    clips = json.loads((tmp_path / "a.events.json").read_text())["clips"]
    assert [(c["name"], c["frames"]) for c in clips] == [
        ("roll_away", [10, 40]),
        ("Rest", [40, 50]),
        ("rest_50", [50, 60]),
    ]
    assert len(list(tmp_path.iterdir())) == 7
    joints, seconds = bvh_joints(tmp_path / clips[0]["files"]["hunter"], 15)
    stored = take.bodies[1].scene_points[24]
    assert np.allclose(joints["root"], 0, atol=1e-4) and seconds == pytest.approx(30 / 24)
    assert np.linalg.norm(joints["head"]) == pytest.approx(np.linalg.norm(stored[7] - stored[0]), abs=1e-3)
    [roll] = [event for event in clips[0]["events"] if event.get("action") == "roll"]
    assert (
        roll["keyed"]
        and 1 / 24 < roll["time"] <= 2 / 24
        and "footstep" in {event["type"] for event in clips[0]["events"]}
    )


def test_camera_terrain_and_a_weapon_of_ones_own(fight, scene, tmp_path):
    bpy.ops.mesh.primitive_plane_add(size=60)
    fight.settings.terrain = bpy.context.object
    fight.simulate()
    bpy.ops.mesh.primitive_cube_add(size=0.1)
    axe, camera = bpy.context.object, fight.bake_camera()
    axe.parent, axe.parent_type, axe.parent_bone = fight.settings.hunter.rig, "BONE", "hand.L"
    bpy.ops.marionette.export(
        filepath=str(tmp_path / "a.glb"), with_camera=True, with_terrain=True, own_range=True, first=20, last=40
    )
    scene.frame_set(35)
    tops, times = gltf_joints(tmp_path / "a.glb", 15)
    assert set(tops) == {"Hunter", "Monster", "Plane", camera.name} and len(times) == 21
    for top, item in (("Hunter", axe), (camera.name, camera)):
        assert np.abs(tops[top][item.name] - axes.to_state(item.matrix_world.translation)).max() < 1e-3
    assert play_in_three({tmp_path / "a.glb": 24})[tmp_path / "a.glb"]["errors"] == []


def test_a_playblast_leaves_the_settings_as_they_were(addon, fight, scene, tmp_path):
    scene.frame_end, scene.render.resolution_percentage = 4, 17
    fight.simulate()
    with pytest.raises(RuntimeError, match="has no camera"):
        bpy.ops.marionette.playblast(filepath=str(tmp_path / "a.mp4"))
    fight.bake_camera()

    def settings():
        owners = (scene.render, scene.render.image_settings)
        return [
            getattr(o, p.identifier)
            for o in owners
            for p in o.bl_rna.properties
            if p.type in ("ENUM", "BOOLEAN", "STRING")
        ]

    before = settings()
    bpy.ops.marionette.playblast(filepath=str(tmp_path / "a.mp4"))
    with av.open(tmp_path / "a.mp4") as movie:
        frames = [frame.to_ndarray(format="gray") for frame in movie.decode()]
    assert len(frames) == 4 and frames[0].std() > 5 and settings() == before and len(list(tmp_path.iterdir())) == 1

    whole = (tmp_path / "a.mp4").read_bytes()
    for size in (len(whole) // 2, len(whole) - 40):
        (tmp_path / "a.mp4").write_bytes(whole[:size])
        with pytest.raises(Exception, match=r"did not write a\.mp4 whole"):
            addon.reading_back.check_movie(tmp_path / "a.mp4", 4)


def test_a_playblast_names_its_takes_and_shows_two_side_by_side(fight, scene, tmp_path):
    scene.frame_end, scene.render.resolution_percentage = 3, 17
    fight.simulate()
    fight.bake_camera()
    fight.duplicate("Further off")
    fight.settings.hunter.start.location.x += 3
    fight.simulate()

    def blast(**options):
        bpy.ops.marionette.playblast(filepath=str(tmp_path / "a.mp4"), **options)
        with av.open(tmp_path / "a.mp4") as movie:
            return np.array([frame.to_ndarray(format="gray") for frame in movie.decode()], float)

    (left, right), second = np.split(blast(beside="Take 1"), 2, axis=2), blast()
    fight.switch("Take 1")
    first = blast()
    assert max(np.abs(left - second).mean(), np.abs(right - first).mean()) < 0.5 * np.abs(first - second).mean()
    fight.rename("Take 1", "The director's favourite")
    assert np.abs(blast() - first)[:, :40].max() > 100 and len(bpy.data.scenes) == 1


def test_a_playblast_has_its_true_colours_in_a_player_that_reads_its_tags(fight, scene, tmp_path):
    scene.frame_end, scene.render.resolution_percentage = 2, 10
    fight.simulate()
    fight.bake_camera()
    scene.view_settings.view_transform, scene.world = "Standard", bpy.data.worlds.new("Red")
    scene.world.color = 0.8, 0.05, 0.05
    bpy.ops.marionette.playblast(filepath=str(tmp_path / "a.mp4"))
    with av.open(tmp_path / "a.mp4") as movie:
        stream, frame = movie.streams.video[0].codec_context, next(movie.decode(video=0))
    assert (stream.color_primaries, stream.color_trc) == (1, 1)
    luma = {1: (0.2126, 0.7152, 0.0722), 6: (0.299, 0.587, 0.114)}[stream.colorspace]
    wanted = 16 + 219 * np.dot(luma, (231, 63, 63)) / 255
    assert np.median(frame.to_ndarray()[: frame.height]) == pytest.approx(wanted, abs=3)
