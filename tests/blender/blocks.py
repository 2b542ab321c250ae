"""Boxes to build sets and props of, and where their corners are."""

import bpy
import numpy as np


def block(name, size, at, parent=None):
    bpy.ops.mesh.primitive_cube_add(size=1, location=at)
    item = bpy.context.object
    item.name = item.data.name = name
    item.scale = size
    bpy.ops.object.transform_apply(location=False, rotation=False, scale=True)
    item.parent = parent
    return item


def key_path(item, places):
    """`places` are by frame. It moves evenly between them."""
    for frame, item.location in places.items():
        item.keyframe_insert("location", frame=frame)
    action = item.animation_data.action
    curves = action.fcurves if bpy.app.version < (4, 4) else action.layers[0].strips[0].channelbags[0].fcurves
    for curve in curves:
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"


def corners(item, frame):
    """Its vertices in the world, as the scene plays that frame."""
    bpy.context.scene.frame_set(frame)
    played = item.evaluated_get(bpy.context.evaluated_depsgraph_get())
    own, world = np.empty((len(played.data.vertices), 3), "f4"), np.array(played.matrix_world)
    played.data.vertices.foreach_get("co", own.ravel())
    return own @ world[:3, :3].T + world[:3, 3]


def bounds(item, frame):
    points = corners(item, frame)
    return np.array([points.min(0), points.max(0)])


def read_back(path):
    """Replace the open file with an exported one, whose frame 0 is the take's first. Returns its objects."""
    bpy.ops.wm.read_homefile(use_empty=True)
    if path.suffix == ".fbx":
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    elif path.suffix == ".glb":
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    else:
        bpy.ops.wm.usd_import(filepath=str(path))
    return bpy.context.scene.objects
