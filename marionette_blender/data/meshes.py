"""Meshes and materials, to and from arrays in the state's axes."""

from typing import Any

import bpy
import numpy as np

from ...backend.world.body.body_mesh import BodyMesh
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.shots.prop_meshes import PropMesh
from ...backend.world.terrain.terrain import check_triangles


def new_mesh(name: str, vertices: Array, triangles: Array) -> Any:
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(vertices))
    mesh.vertices.foreach_set("co", axes.to_blender(vertices).astype(np.float32).ravel())
    mesh.loops.add(triangles.size)
    mesh.loops.foreach_set("vertex_index", triangles.astype(np.int32).ravel())
    mesh.polygons.add(len(triangles))
    mesh.polygons.foreach_set("loop_start", np.arange(0, triangles.size, 3, dtype=np.int32))
    mesh.update(calc_edges=True)
    mesh.shade_smooth()
    return mesh


def new_body_mesh(name: str, body: BodyMesh | PropMesh) -> Any:
    mesh = new_mesh(name, body.vertices, body.triangles)
    colours, numbers = np.unique(body.colours[body.triangles[:, 0]], axis=0, return_inverse=True)
    for colour in colours:
        mesh.materials.append(plain_material(colour))
    mesh.polygons.foreach_set("material_index", numbers.ravel().astype(np.int32))
    return mesh


def plain_material(colour: Array) -> Any:
    """A matt material of one linear colour, shared by every mesh that uses that colour."""
    name = "Marionette " + bytes((255 * colour ** (1 / 2.2)).astype(np.uint8)).hex()
    material = bpy.data.materials.get(name)
    if material is None:
        material = bpy.data.materials.new(name)
        shader = node_of(material, "BSDF_PRINCIPLED")
        material.diffuse_color = shader.inputs["Base Color"].default_value = (*colour, 1.0)
        material.roughness = shader.inputs["Roughness"].default_value = 0.6
    return material


def node_of(owner: Any, kind: str) -> Any:
    """A default node of a new material or world, found by type because its name depends on the interface language."""
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    return next(node for node in owner.node_tree.nodes if node.type == kind)


def read_mesh(evaluated: Any) -> tuple[Array, Array]:
    """An evaluated object's vertices, in its own space and Blender's axes, and its triangles."""
    mesh = evaluated.to_mesh()
    try:
        check_triangles(len(mesh.loops) - 2 * len(mesh.polygons))
        mesh.calc_loop_triangles()
        vertices = np.empty((len(mesh.vertices), 3), np.float32)
        triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.vertices.foreach_get("co", vertices.ravel())
        mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
    finally:
        evaluated.to_mesh_clear()
    return vertices, triangles
