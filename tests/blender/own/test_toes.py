"""The toes of the animator's rig lie flat as its heel rises, where the body's own foot is rigid."""

import bpy
import numpy as np
import pytest
from own import trial
from own.test_libraries import bends, degrees_between
from own_rigs import add_rig

from marionette_fights import api
from marionette_fights.backend.world.body.bridge import pose_points
from marionette_fights.backend.world.geometry import axes

SIDES = ("l", "r")


def walk_and_run(shared, rig, terrain):
    keys = [{"frame": frame, "action": name} for frame, name in ((1, "walk"), (50, "run"), (190, "backpedal"))]
    walker = {"name": "Ada", "body": "hunter", "rig": str(rig), "actions": keys, "start": {"at": [0, 20]}}
    other = {"name": "Bo", "body": "hunter", "actions": [{"frame": 1, "action": "idle"}], "start": {"at": [0, -20]}}
    fields = {"frames": [1, 240], "fighters": [walker, other]} | ({"terrain": terrain} if terrain else {})
    return api.simulate(fields, device="cpu")


def without_toes(shared, path):
    """The same character, whose toes cannot bend: their flesh is the foot's."""
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = add_rig(shared, trial.MALE)
    for item in (item for item in rig.children if item.type == "MESH"):
        groups = item.vertex_groups
        for side in SIDES:
            toes = {group.index for group in groups if group.name in (f"ball_{side}", f"ball_leaf_{side}")}
            for vertex in item.data.vertices:
                if weight := sum(each.weight for each in vertex.groups if each.group in toes):
                    groups[f"foot_{side}"].add([vertex.index], weight, "ADD")
            for group in [group for group in groups if group.index in toes]:
                groups.remove(group)
    bpy.ops.export_scene.gltf(filepath=str(path))
    return path


def pitches(rig, take, bone):
    """Degrees (F, sides) by which a bone points further down than at rest, against the ground under it."""
    rows = []
    for row, points in enumerate(take.bodies[0].scene_points):
        bpy.context.scene.frame_set(row)
        bones = [rig.pose.bones[f"{bone}_{side}"] for side in SIDES]
        turns = np.array(
            [(rig.matrix_world @ each.matrix @ each.bone.matrix_local.inverted()).to_3x3() for each in bones]
        )
        heads = axes.to_state(np.array([rig.matrix_world @ each.head for each in bones]))
        normals = take.terrain.ground(heads, points[0, 1]).normal
        rows.append(-(axes.to_state(turns @ [0, -1, 0]) * normals).sum(1))
    return np.degrees(np.arcsin(np.clip(rows, -1, 1)))


@pytest.mark.parametrize("terrain", [None, trial.HILLS], ids=["flat", "hills"])
def test_exported_toes_lie_flat_and_add_no_slide(shared, tmp_path, terrain):
    rigid = trial.measured(walk_and_run(shared, without_toes(shared, tmp_path / "rigid.glb"), terrain), tmp_path)["Ada"]
    take = walk_and_run(shared, shared(trial.MALE), terrain)
    bent = trial.measured(take, tmp_path)["Ada"]
    rig = next(item for item in bpy.data.objects if item.type == "ARMATURE" and "ball_l" in item.data.bones)
    feet, toes = pitches(rig, take, "foot"), pitches(rig, take, "ball")
    skeleton = take.cast[0].skeleton
    soles = take.bodies[0].scene_points[:, skeleton.feet]
    heights = soles[..., 1] - take.terrain.ground(soles, soles[..., 1]).height - skeleton.rest[skeleton.feet, 1]
    steps = np.array([take.choreography.step_at(frame) for frame in take.frames.tolist()])
    planted = take.bodies[0].planted
    stands = planted[np.floor(steps).astype(int)] & planted[np.ceil(steps).astype(int)]
    heel_is_up = stands & (feet > 15) & (feet < 45)
    is_high = heights.min(2) > 0.11
    relaxed = degrees_between(bends(rig, [f"ball_{side}" for side in SIDES], range(len(feet))))[is_high]
    assert heel_is_up.sum() > 4 and np.median(np.abs(toes[heel_is_up])) < 5
    assert (np.abs(toes) < feet / 2)[heel_is_up].all()  # under a high heel they peel off, to keep the leg near the take
    assert len(relaxed) > 5 and relaxed.max() < 0.5
    assert bent.slide < rigid.slide + 0.001
    assert bent.sunk == 0 and bent.soles.min() > rigid.soles.min() - 0.001


def test_a_rig_with_bent_toes_reads_back_as_the_take(addon, fight, scene, shared):
    fight.use_rig("hunter", rig := add_rig(shared, trial.MALE))
    fight.key_action("hunter", 1, "run")
    fight.key_action("monster", 1, "idle")
    take = fight.simulate()
    assert degrees_between(bends(rig, ["ball_l"], range(1, 41))).max() > 30
    for frame in range(1, 41):
        scene.frame_set(frame)
        pose = addon.played.own_rig_pose(scene, bpy.context.evaluated_depsgraph_get(), take.cast[1])
        off = np.abs(pose_points(take.cast[1].skeleton, pose) - take.bodies[1].scene_points[frame - 1])
        assert off.max() < 0.01
