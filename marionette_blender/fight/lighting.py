"""Sun, sky and ground in a look: for the demo's scene, and for the pictures that the painter learns from."""

from typing import Any

import bpy
import numpy as np

from ...backend.world.geometry import axes
from ...backend.world.geometry.rotations import quaternion_from, swing
from ...backend.world.shots.daylight import SUN, grain
from ...backend.world.shots.looks import DEFAULT_LOOK, LOOKS, Look
from ...backend.world.terrain.terrain import Terrain
from ..data import units
from ..data.meshes import node_of
from ..sets.terrain_objects import new_mover, new_parts
from ..sets.terrain_reading import keep_field

_PATTERN_STOPS = (0.2, 0.55, 0.85)
_ROCK_FROM = (0.93, 0.84)  # the height of the ground's normal, at which rock begins to show and covers all
_HAZE_METRES = (12.0, 85.0)
_TEXTURE_SIDE = 768


def add_daylight(scene: Any) -> None:
    light = bpy.data.lights.new("Sun", "SUN")
    light.angle = np.radians(2)
    sun = bpy.data.objects.new(light.name, light)
    sun.rotation_mode = "QUATERNION"
    sun.rotation_quaternion = quaternion_from(swing(np.array([0.0, 0.0, 1.0]), axes.to_blender(SUN)))
    scene.collection.objects.link(sun)

    scene.world = bpy.data.worlds.new("Sky")
    background, tree = node_of(scene.world, "BACKGROUND"), scene.world.node_tree
    view, parts, ramp = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("TexCoord", "SeparateXYZ", "ValToRGB"))
    ramp.name, ramp.color_ramp.elements[1].position = "Sky", 0.35
    tree.links.new(view.outputs["Generated"], parts.inputs[0])
    tree.links.new(parts.outputs["Z"], ramp.inputs[0])
    tree.links.new(ramp.outputs[0], background.inputs["Color"])
    scene.view_settings.view_transform = "Standard"
    _set_daylight(scene, LOOKS[DEFAULT_LOOK])


def set_look(scene: Any, ground: Any, look: Look) -> None:
    """For a scene that has only our daylight, and our `ground`."""
    _set_daylight(scene, look)
    _set_ground(ground.data.materials[0], look)


def _set_daylight(scene: Any, look: Look) -> None:
    light = next(item.data for item in scene.objects if item.type == "LIGHT")
    light.energy, light.color = max(look.sunlight), np.divide(look.sunlight, max(look.sunlight))
    low, high = scene.world.node_tree.nodes["Sky"].color_ramp.elements
    low.color, high.color = (*look.horizon, 1.0), (*look.zenith, 1.0)


def _set_ground(material: Any, look: Look) -> None:
    nodes = material.node_tree.nodes
    for stop, colour in zip(nodes["Pattern"].color_ramp.elements, look.ground, strict=True):
        stop.color = (*colour, 1.0)
    nodes["Rock"].inputs[2].default_value = (*look.rock, 1.0)
    nodes["Haze"].inputs["Color"].default_value = (*look.horizon, 1.0)


def add_ground(scene: Any, terrain: Terrain) -> Any:
    """Return a new object for the terrain. Its marked and its moving parts are children of that."""
    whole = terrain.frozen()
    middle = np.round(whole.vertices.mean(0) / 256) * 256  # Blender's float32 is only exact near an object's origin
    ground = new_parts(scene, "Terrain", terrain.still, middle)
    ground.location, ground.scale = units.from_state(scene, middle), [1 / units.metres(scene)] * 3
    if terrain.field:
        keep_field(ground, terrain.still, middle)
    for number, mover in enumerate(terrain.movers, 1):
        new_mover(scene, f"Terrain Mover {number}", mover, ground, middle)
    material = bpy.data.materials.new("Ground")
    material.diffuse_color = (0.42, 0.55, 0.25, 1.0)  # for solid shading, which is darker than daylight
    for item in (ground, *ground.children_recursive):
        item.data.materials.append(material)

    output, tree = node_of(material, "OUTPUT_MATERIAL"), material.node_tree
    kinds: tuple[str, ...] = ("TexCoord", "TexImage", "BsdfDiffuse", "Emission", "CameraData", "MapRange", "MixShader")
    place, texture, surface, haze, eye, fade, mix = (tree.nodes.new(f"ShaderNode{kind}") for kind in kinds)
    texture.image = _ground_image(whole)
    kinds = ("ValToRGB", "NewGeometry", "SeparateXYZ", "MapRange", "MixRGB")
    ramp, shape, parts, steep, rock = (tree.nodes.new(f"ShaderNode{kind}") for kind in kinds)
    ramp.name, rock.name, haze.name = "Pattern", "Rock", "Haze"
    ramp.color_ramp.elements[0].position, ramp.color_ramp.elements[1].position = _PATTERN_STOPS[::2]
    ramp.color_ramp.elements.new(_PATTERN_STOPS[1])
    steep.inputs["From Min"].default_value, steep.inputs["From Max"].default_value = _ROCK_FROM
    _set_ground(material, LOOKS[DEFAULT_LOOK])
    fade.inputs["From Min"].default_value, fade.inputs["From Max"].default_value = _HAZE_METRES
    fade.inputs["To Max"].default_value = 0.7
    material.cycles.emission_sampling = "NONE"
    for source, target in (
        (place.outputs["Generated"], texture.inputs["Vector"]),
        (texture.outputs["Color"], ramp.inputs[0]),
        (shape.outputs["Normal"], parts.inputs[0]),
        (parts.outputs["Z"], steep.inputs["Value"]),
        (steep.outputs[0], rock.inputs[0]),
        (ramp.outputs[0], rock.inputs[1]),
        (rock.outputs[0], surface.inputs["Color"]),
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
    image = bpy.data.images.new("Ground", _TEXTURE_SIDE, _TEXTURE_SIDE, is_data=True)
    image.pixels.foreach_set(np.stack([*[0.5 + 0.5 * pattern] * 3, np.ones_like(x)], -1).astype(np.float32).ravel())
    image.pack()
    return image
