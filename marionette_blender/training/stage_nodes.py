"""Nodes for a look's sky, ground and haze in Cycles. The painter's `shaders` compute the same."""

from typing import Any

import bpy
import numpy as np

from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.shots import outdoors
from ..data.meshes import node_of


class Nodes:
    """Builds in one tree. Each input is a socket or a constant, and each result a socket."""

    def __init__(self, tree: Any) -> None:
        self.tree = tree

    def add(self, kind: str, inputs: dict[Any, Any] | None = None, **settings: Any) -> Any:
        """The new node's outputs."""
        node = self.tree.nodes.new(f"ShaderNode{kind}")
        for name, value in settings.items():
            setattr(node, name, value)
        for name, value in (inputs or {}).items():
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, node.inputs[name])
            else:
                node.inputs[name].default_value = value
        return node.outputs

    def number(self, name: str) -> Any:
        """One that `set_inputs` fills in."""
        return self.add("Value", name=name)[0]

    def colour(self, name: str) -> Any:
        return self.add("RGB", name=name)[0]

    def math(self, operation: str, *inputs: Any) -> Any:
        return self.add("Math", dict(enumerate(inputs)), operation=operation)[0]

    def vector(self, operation: str, *inputs: Any) -> Any:
        return self.add("VectorMath", dict(enumerate(inputs)), operation=operation)[operation == "DOT_PRODUCT"]

    def scaled(self, vector: Any, by: Any) -> Any:
        return self.add("VectorMath", {0: vector, 3: by}, operation="SCALE")[0]

    def mix(self, one: Any, other: Any, share: Any) -> Any:
        return self.add("MixRGB", {0: share, 1: one, 2: other})[0]

    def ramp(self, value: Any, low: float, high: float, kind: str = "LINEAR") -> Any:
        return self.add("MapRange", {0: value, 1: low, 2: high}, interpolation_type=kind)[0]


def set_inputs(tree: Any, values: dict[str, Any]) -> None:
    for name in values.keys() & set(tree.nodes.keys()):
        value = values[name]
        tree.nodes[name].outputs[0].default_value = (*value, 1.0) if np.ndim(value) else value


def new_image(pixels: Array, is_data: bool) -> Any:
    """From 8-bit RGBA, bottom row first."""
    image = bpy.data.images.new("Texture", *pixels.shape[1::-1], alpha=True, is_data=is_data)
    image.alpha_mode = "CHANNEL_PACKED"
    image.pixels.foreach_set((pixels / 255).astype(np.float32).ravel())
    image.pack()
    return image


def sky(pattern: Any) -> Any:
    world = bpy.data.worlds.new("Sky")
    background, nodes = node_of(world, "BACKGROUND"), Nodes(world.node_tree)
    ray = nodes.vector("NORMALIZE", nodes.add("TexCoord")["Generated"])
    up = nodes.math("MAXIMUM", nodes.math("ADD", nodes.add("SeparateXYZ", {0: ray})[2], outdoors.SKY_DIP), 0.0)
    reach = nodes.math("DIVIDE", outdoors.CLOUD_SCALE, nodes.math("ADD", up, outdoors.CLOUD_CURVE))
    spot = nodes.scaled(nodes.vector("MULTIPLY", ray, (1, -1, 0)), reach)
    tone = nodes.add("SeparateXYZ", {0: nodes.add("TexImage", {0: spot}, image=pattern)[0]})[0]
    thick = nodes.ramp(
        nodes.math("SUBTRACT", tone, nodes.number("threshold")), 0, outdoors.CLOUD_SOFTNESS, "SMOOTHSTEP"
    )
    cover = nodes.math("MULTIPLY", thick, nodes.ramp(up, 0, outdoors.CLOUD_RISE, "SMOOTHSTEP"))
    low = nodes.math("EXPONENT", nodes.math("MULTIPLY", up, -outdoors.SKY_FALL))
    clear = nodes.mix(nodes.colour("zenith"), nodes.colour("horizon"), low)
    nodes.tree.links.new(nodes.mix(clear, nodes.colour("cloud"), cover), background.inputs["Color"])
    world.cycles.sampling_method = "NONE"
    return world


def ground(pattern: Any, origin: Array) -> Any:
    """Return the ground's material. `origin` is the world point that lies at Blender's origin."""
    material, nodes = _new_material()
    shape = nodes.add("NewGeometry")
    relief = nodes.number("relief")

    place = nodes.vector("ADD", shape["Position"], tuple(axes.to_blender(origin % outdoors.PERIOD)))
    x, z, y = nodes.add("SeparateXYZ", {0: nodes.vector("MULTIPLY", place, (1, -1, 1))})
    square = nodes.add("SeparateXYZ", {0: nodes.vector("ABSOLUTE", shape["True Normal"])})
    level, along_x, along_z = (nodes.add("CombineXYZ", {0: u, 1: v})[0] for u, v in ((x, z), (x, y), (y, z)))
    upright = nodes.mix(along_x, along_z, nodes.math("GREATER_THAN", square[0], square[1]))
    spot = nodes.mix(upright, level, nodes.math("GREATER_THAN", square[2], outdoors.WALL_FROM))

    def sampled(tiles: Array) -> tuple[Any, ...]:
        turn = np.arctan2(tiles[1, 0], tiles[0, 0])
        scale = np.hypot(*tiles[0])
        mapped = nodes.add("Mapping", {0: spot, "Rotation": (0, 0, turn), "Scale": (scale, scale, 1)})[0]
        colour, alpha = nodes.add("TexImage", {0: mapped}, image=pattern)
        return *nodes.add("SeparateXYZ", {0: colour}), alpha

    broad = sampled(outdoors.BROAD)
    fine = sampled(outdoors.FINE)

    def weighed(channel: int, weights: tuple[float, ...], middle: float) -> Any:
        first = nodes.math("MULTIPLY_ADD", broad[channel], weights[0], middle - sum(weights) / 2)
        return nodes.math("MULTIPLY_ADD", fine[channel], weights[1], first)

    tone = weighed(0, outdoors.TONES, 0.5)
    colour = nodes.colour("ground_0")
    for stop in (1, 2):
        colour = nodes.mix(
            colour, nodes.colour(f"ground_{stop}"), nodes.ramp(tone, outdoors.STOPS[stop - 1], outdoors.STOPS[stop])
        )
    steep = nodes.ramp(nodes.add("SeparateXYZ", {0: shape["Normal"]})[2], *outdoors.ROCK_FROM)
    stones = nodes.math("MULTIPLY", relief, nodes.math("SUBTRACT", broad[0], outdoors.STONY_FROM))
    stones = nodes.math("MULTIPLY", fine[3], nodes.ramp(stones, 0, outdoors.STONY_RISE))
    rock = nodes.scaled(nodes.colour("rock"), nodes.math("ADD", tone, 0.5))
    colour = nodes.mix(colour, rock, nodes.math("MAXIMUM", steep, stones))
    backwards = tuple(-each for each in outdoors.SLOPES)  # Blender's y is the state's -z
    slope = nodes.add("CombineXYZ", {0: weighed(1, outdoors.SLOPES, 0), 1: weighed(2, backwards, 0)})[0]
    bumped = nodes.vector("NORMALIZE", nodes.vector("ADD", shape["Normal"], nodes.scaled(slope, relief)))
    return _in_haze(material, nodes, nodes.add("BsdfDiffuse", {"Color": colour, "Normal": bumped})[0])


def surface(texture: Array) -> Any:
    """For a mesh that has the colour attribute "paint" and a UV map."""
    material, nodes = _new_material()
    colour, inputs = nodes.add("Attribute", attribute_name="paint")["Color"], {}
    if (texture != 255).any():
        texel, alpha = nodes.add("TexImage", image=new_image(texture, is_data=False))
        colour = nodes.vector("MULTIPLY", colour, texel)
        if (texture[..., 3] < 128).any():
            inputs["Alpha"] = nodes.math("GREATER_THAN", alpha, 0.5)
    shader = nodes.add("BsdfPrincipled", {"Base Color": colour, "Roughness": nodes.number("roughness"), **inputs})
    return _in_haze(material, nodes, shader[0])


def _new_material() -> tuple[Any, Nodes]:
    material = bpy.data.materials.new("Stage")
    node_of(material, "OUTPUT_MATERIAL")
    material.cycles.emission_sampling, material.cycles.use_bump_map_correction = "NONE", False
    return material, Nodes(material.node_tree)


def _in_haze(material: Any, nodes: Nodes, shader: Any) -> Any:
    beyond = nodes.math("SUBTRACT", nodes.number("clear_air"), nodes.add("CameraData")["View Distance"])
    clear = nodes.math("EXPONENT", nodes.math("MULTIPLY", nodes.math("MINIMUM", beyond, 0.0), nodes.number("haze")))
    veil = nodes.math("MULTIPLY", nodes.math("SUBTRACT", 1.0, clear), nodes.add("LightPath")["Is Camera Ray"])
    mixed = nodes.add("MixShader", {0: veil, 1: shader, 2: nodes.add("Emission", {0: nodes.colour("horizon")})[0]})
    nodes.tree.links.new(mixed[0], node_of(material, "OUTPUT_MATERIAL").inputs["Surface"])
    return material
