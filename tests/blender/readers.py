"""Exported files, read without Blender. Each gives one key's world joints by name, Y up, and its timing."""

import json
import struct
import subprocess
import sys

import bvh
import numpy as np

from marionette_fights.backend.world.geometry.rotations import about_axis, matrix_from

USD = """
import json, sys
from pxr import Usd, UsdGeom, UsdSkel
stage, row = Usd.Stage.Open(sys.argv[1]), int(sys.argv[2])
assert UsdGeom.GetStageUpAxis(stage) == "Z" and stage.GetStartTimeCode() == 0
[prim], cache = [each for each in stage.Traverse() if each.IsA(UsdSkel.Skeleton)], UsdSkel.Cache()
query, metres = cache.GetSkelQuery(UsdSkel.Skeleton(prim)), UsdGeom.GetStageMetersPerUnit(stage)
places = (each.ExtractTranslation() * metres for each in query.ComputeJointWorldTransforms(UsdGeom.XformCache(row)))
joints = {name.split("/")[-1]: [x, z, -y] for name, (x, y, z) in zip(query.GetJointOrder(), places)}
print(json.dumps([joints, stage.GetEndTimeCode() / stage.GetTimeCodesPerSecond()]))
"""
FBX = """
import json, os, sys, ufbx
scene = ufbx.load_file(sys.argv[1], target_axes=ufbx.axes_right_handed_y_up, target_unit_meters=1.0)
[stack], joints = scene.anim_stacks, {}
assert stack.time_begin == 0
posed = ufbx.evaluate_scene(scene, stack.anim, float(sys.argv[2]))
for node in posed.nodes:
    joints[node.name] = list(node.node_to_world.c3)
print(json.dumps([joints, stack.time_end]), flush=True)
os._exit(0)  # its bindings can crash as they are freed
"""
FBX_SKELETON = """
import gc, json, os, sys, ufbx
gc.disable()  # its bindings crash in a collection
scene, fps, scales, root = ufbx.load_file(sys.argv[1]), float(sys.argv[2]), [], []
[stack], settings, nodes = scene.anim_stacks, scene.settings, list(scene.nodes)
anim, unit, kept = stack.anim, settings.unit_meters, [n.bone for n in nodes]  # its bindings crash if these are freed
parents = {n.name: n.parent.name if n.parent.bone else None for n in nodes if n.bone}
for row in range(round(stack.time_end * fps) + 1):
    kept += [posed := ufbx.evaluate_scene(scene, anim, row / fps), nodes := list(posed.nodes)]
    for node in nodes:
        scales.extend(node.local_transform.scale)
        if parents.get(node.name, "") is None:
            root.append([unit * each for each in node.node_to_world.c3])
print(json.dumps({"parents": parents, "unit": unit, "scales": [min(scales), max(scales)], "root": root}), flush=True)
os._exit(0)
"""


def fbx_skeleton(path, fps):
    """With nothing converted: the bones' parents, the unit, the least and greatest scale, and the top bone's path."""
    command = [sys.executable, "-c", FBX_SKELETON, path, str(fps)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def usd_joints(path, row):
    """In a process of its own, since bpy brings another copy of USD."""
    return json.loads(
        subprocess.run([sys.executable, "-c", USD, path, str(row)], capture_output=True, check=True).stdout
    )


def fbx_joints(path, row, fps):
    return json.loads(
        subprocess.run([sys.executable, "-c", FBX, path, str(row / fps)], capture_output=True, check=True).stdout
    )


def bvh_joints(path, row):
    motion, joints = bvh.Bvh(path.read_text()), {}

    def walk(name, position, turn):
        values = dict(
            zip(
                motion.joint_channels(name),
                motion.frame_joint_channels(row, name, motion.joint_channels(name)),
                strict=True,
            )
        )
        offset = [
            values.get(f"{axis}position", rest) for axis, rest in zip("XYZ", motion.joint_offset(name), strict=True)
        ]
        joints[name] = position = position + turn @ offset
        for channel in (channel for channel in values if channel.endswith("rotation")):
            turn = turn @ about_axis(np.eye(3)["XYZ".index(channel[0])], np.radians(values[channel]))
        for child in motion.get_joint(name).filter("JOINT"):
            walk(child.name, position, turn)

    walk(motion.get_joints_names()[0], np.zeros(3), np.eye(3))
    return joints, (motion.nframes - 1) * motion.frame_time


def gltf_joints(path, row):
    """World positions by mesh-bearing rig and joint name on one key, and the key times."""
    data = path.read_bytes()
    [size] = struct.unpack_from("<I", data, 12)
    gltf, binary = json.loads(data[20 : 20 + size]), data[28 + size :]

    def read(number):
        accessor = gltf["accessors"][number]
        width, view = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}[accessor["type"]], gltf["bufferViews"][accessor["bufferView"]]
        return np.frombuffer(binary, "<f4", accessor["count"] * width, view["byteOffset"]).reshape(-1, width)

    [animation], nodes = gltf["animations"], gltf["nodes"]
    times = max((read(sampler["input"])[:, 0] for sampler in animation["samplers"]), key=len)
    for channel in animation["channels"]:
        values = read(animation["samplers"][channel["sampler"]]["output"])
        nodes[channel["target"]["node"]][channel["target"]["path"]] = values[min(row, len(values) - 1)]

    def walk(node, position, turn):
        position = position + turn @ node.get("translation", np.zeros(3))
        turn = turn @ matrix_from(np.roll(node.get("rotation", [0.0, 0, 0, 1]), 1)) * node.get("scale", 1.0)
        yield node["name"], position
        for child in node.get("children", []):
            yield from walk(nodes[child], position, turn)

    return {
        nodes[top]["name"]: dict(walk(nodes[top], np.zeros(3), np.eye(3))) for top in gltf["scenes"][0]["nodes"]
    }, times
