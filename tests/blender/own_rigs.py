"""Brings other people's rigs into the scene, and reads where their bones go."""

import os
import subprocess
import sys
import tempfile
from functools import cache

import bpy

from marionette_fights.backend.world.geometry import axes

RIGIFY = """
import os, sys, bpy
bpy.ops.preferences.addon_enable(module="rigify")
getattr(bpy.ops.object, f"armature_{sys.argv[2]}_metarig_add")()
bpy.ops.pose.rigify_generate()
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[1])
os._exit(0)
"""


@cache
def generated_rig(kind):
    """A .blend with that kind of Rigify's rigs. It lies in the tests' profile, which is removed after them."""
    path = f"{tempfile.mkdtemp(dir=os.environ['BLENDER_USER_RESOURCES'])}/rig.blend"
    subprocess.run([sys.executable, "-c", RIGIFY, path, kind], check=True, capture_output=True)
    return path


def add_rig(shared, name):
    before = set(bpy.data.objects)
    if name.startswith("rigify"):
        path = generated_rig(name.partition(":")[2] or "basic_human")
        bpy.ops.wm.append(directory=f"{path}/Object/", filename="rig")
    else:
        (bpy.ops.import_anim.bvh if name.endswith(".bvh") else bpy.ops.import_scene.gltf)(filepath=str(shared(name)))
    [rig] = [item for item in set(bpy.data.objects) - before if item.type == "ARMATURE" and item.name != "metarig"]
    bpy.context.view_layer.objects.active = rig
    return rig


def played(scene, rig, names):
    rows = []
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        rows.append([rig.matrix_world @ rig.pose.bones[name].head for name in names])
    return axes.to_state(rows)
