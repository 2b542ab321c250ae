"""Daylight, sky and grassy ground: the look of the demo's scene, and the one that the painter learns."""

from typing import Any

import bpy
import numpy as np

from ..backend.world import axes
from ..backend.world.daylight import SUN, grain
from ..backend.world.rotations import quaternion_from, swing
from ..backend.world.terrain import Terrain
from . import units
from .ground import keep_field
from .meshes import new_mesh, node_of

_HORIZON, _ZENITH = (0.78, 0.76, 0.70, 1.0), (0.16, 0.34, 0.75, 1.0)
_GROUND_COLOURS = {-0.6: (0.05, 0.11, 0.025), 0.1: (0.15, 0.21, 0.05), 0.5: (0.26, 0.25, 0.09), 0.8: (0.32, 0.24, 0.13)}
_HAZE_METRES = (12.0, 85.0)
_TEXTURE_SIDE = 768


def add_daylight(scene: Any) -> None:
    light = bpy.data.lights.new("Sun", "SUN")
    light.energy, light.color, light.angle = 3.2, (1.0, 0.94, 0.84), np.radians(5)
    sun = bpy.data.objects.new(light.name, light)
    sun.rotation_mode = "QUATERNION"
    sun.rotation_quaternion = quaternion_from(swing(np.array([0.0, 0.0, 1.0]), axes.to_blender(SUN)))
    scene.collection.objects.link(sun)

    scene.world = bpy.data.worlds.new("Sky")
    background, tree = node_of(scene.world, "BACKGROUND"), scene.world.node_tree
    view, parts, ramp = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("TexCoord", "SeparateXYZ", "ValToRGB"))
    low, high = ramp.color_ramp.elements
    low.color, high.color, high.position = _HORIZON, _ZENITH, 0.35
    tree.links.new(view.outputs["Generated"], parts.inputs[0])
    tree.links.new(parts.outputs["Z"], ramp.inputs[0])
    tree.links.new(ramp.outputs[0], background.inputs["Color"])
    scene.view_settings.view_transform = "Standard"


def add_ground(scene: Any, terrain: Terrain) -> Any:
    middle = np.round(terrain.vertices.mean(0) / 256) * 256  # Blender's float32 is only exact near an object's origin
    ground = bpy.data.objects.new("Terrain", new_mesh("Terrain", terrain.vertices - middle, terrain.triangles))
    ground.location, ground.scale = units.from_state(scene, middle), [1 / units.metres(scene)] * 3
    ground.data.set_sharp_from_angle(angle=np.radians(40))
    if terrain.field:
        keep_field(ground, terrain, middle)
    scene.collection.objects.link(ground)
    material = bpy.data.materials.new("Ground")
    material.diffuse_color = (0.42, 0.55, 0.25, 1.0)  # for solid shading, which is darker than daylight
    ground.data.materials.append(material)

    output, tree = node_of(material, "OUTPUT_MATERIAL"), material.node_tree
    kinds = ("TexCoord", "TexImage", "BsdfDiffuse", "Emission", "CameraData", "MapRange", "MixShader")
    place, texture, surface, haze, eye, fade, mix = (tree.nodes.new(f"ShaderNode{kind}") for kind in kinds)
    texture.image = _ground_image(terrain)
    haze.inputs["Color"].default_value = _HORIZON
    fade.inputs["From Min"].default_value, fade.inputs["From Max"].default_value = _HAZE_METRES
    fade.inputs["To Max"].default_value = 0.7
    material.cycles.emission_sampling = "NONE"
    for source, target in (
        (place.outputs["Generated"], texture.inputs["Vector"]),
        (texture.outputs["Color"], surface.inputs["Color"]),
        (eye.outputs["View Distance"], fade.inputs["Value"]),
        (fade.outputs[0], mix.inputs[0]),
        (surface.outputs[0], mix.inputs[1]),
        (haze.outputs[0], mix.inputs[2]),
        (mix.outputs[0], output.inputs["Surface"]),
    ):
        tree.links.new(source, target)
    return ground


def _ground_image(terrain: Terrain) -> Any:
    corners = axes.to_blender(terrain.vertices)
    shares = (np.arange(_TEXTURE_SIDE) + 0.5) / _TEXTURE_SIDE
    x, y = np.meshgrid(*(corners[:, axis].min() + shares * np.ptp(corners[:, axis]) for axis in (0, 1)))
    pattern = grain(axes.to_state(np.stack([x, y, 0 * x], axis=-1)))
    linear = [
        np.interp(pattern, list(_GROUND_COLOURS), channel) for channel in np.array(list(_GROUND_COLOURS.values())).T
    ]
    image = bpy.data.images.new("Ground", _TEXTURE_SIDE, _TEXTURE_SIDE)
    image.pixels.foreach_set((np.stack([*linear, np.ones_like(x)], axis=-1) ** (1 / 2.2)).astype(np.float32).ravel())
    image.pack()
    return image
