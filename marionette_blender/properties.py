# mypy: disable-error-code="valid-type"
"""What a .blend stores about its fight. Names and enum numbers are a file format: add to them, never change them."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from ..backend.errors import MarionetteError
from ..backend.world.actions import FREE
from ..backend.world.choreography import OPPONENT, TRAVEL
from ..backend.world.state import BODIES
from .preferences import current_pack
from .rigs import BODY_OF

SCENE_VERSION = 1
FREE_NUMBER = 0  # an action's key stores its id + 1
HEADINGS = ("handle", TRAVEL, OPPONENT)  # by stored number

Items = list[tuple[str, str, str, int]]
_items: dict[tuple[Any, ...], Items] = {}  # Blender keeps pointers into the items of a dynamic enum


def _action_items(handle: Any, context: Any) -> Items:
    try:
        actions = current_pack().cast[BODIES.index(handle.body)].actions.actions
    except (MarionetteError, ValueError):
        actions = ()  # a menu cannot report; Simulate does
    items = [(FREE, "Free", "The model chooses", FREE_NUMBER)]
    for action in actions:
        playing = "Holds until the next key" if action.loops else f"Plays once, for {action.seconds:.1f} s"
        items.append((action.name, action.name.replace("_", " ").title(), playing, action.id + 1))
    return _items.setdefault(tuple(items), items)


def _can_be_terrain(fight: Any, candidate: Any) -> bool:
    return candidate.type == "MESH" and BODY_OF not in candidate


def _on_terrain(fight: Any, context: Any) -> None:
    from .fight import settle_on_terrain  # that module needs this one

    settle_on_terrain(fight.id_data, context.evaluated_depsgraph_get())


class HandleSettings(bpy.types.PropertyGroup):
    """On a root handle. The animator keys these, with the handle's location and rotation."""

    body: StringProperty(options={"HIDDEN"})
    action: EnumProperty(name="Action", description="What the body does from this key on", items=_action_items)
    speed: FloatProperty(
        name="Speed", description="Playback rate of the action keyed on the same frame", default=1.0, min=0.25, max=4.0
    )
    in_force: BoolProperty(name="In Force", description="While on, the body's root follows this handle")
    heading: EnumProperty(
        name="Heading",
        items=[
            (HEADINGS[0], "Handle", "Face where the handle points", 0),
            (HEADINGS[1], "Travel", "Face along the path", 1),
            (HEADINGS[2], "Opponent", "Face the other body", 2),
        ],
    )


class BodyObjects(bpy.types.PropertyGroup):
    rig: PointerProperty(type=bpy.types.Object)
    start: PointerProperty(type=bpy.types.Object)
    handle: PointerProperty(type=bpy.types.Object)


def _rule(name: str, description: str) -> Any:
    return BoolProperty(name=name, description=description, default=True, options=set())


class RuleSettings(bpy.types.PropertyGroup):
    rigid: _rule("Rigid Skeleton", "Fit every step to the bones' true lengths")
    ground: _rule("Ground Collider", "Keep the bodies and the blade out of the ground")
    feet: _rule("Plant Feet", "Hold a standing foot in its place")
    walls: _rule("Slide Along Walls", "A free body stays out of walls and on the terrain; tails and blades turn aside")
    bodies: _rule("Keep Apart", "A free body does not pass through the other")
    inertia: _rule("Inertia", "No joint changes speed more abruptly than in the artist's clips")


class FightSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="Of this data; 0 where the scene has no fight", options={"HIDDEN"})
    collection: PointerProperty(type=bpy.types.Collection)
    monster: PointerProperty(type=BodyObjects)
    hunter: PointerProperty(type=BodyObjects)
    terrain: PointerProperty(
        name="Terrain",
        description="The mesh to fight on. Empty: flat ground at height 0",
        type=bpy.types.Object,
        poll=_can_be_terrain,
        update=_on_terrain,
    )
    seed: IntProperty(name="Seed", description="Another seed gives other free choices", min=0, options=set())
    temperature: FloatProperty(
        name="Temperature",
        description="How adventurous free choices are; 0 always takes the likeliest",
        default=0.9,
        min=0.0,
        max=10.0,
        soft_max=2.0,
        options=set(),
    )
    rules: PointerProperty(type=RuleSettings)
    take: PointerProperty(type=bpy.types.Text)
    show_penetrations: BoolProperty(
        name="Mark Penetrations", description="Mark the joints that are under the ground", default=True, options=set()
    )
    paint_camera: EnumProperty(
        name="Camera",
        items=[
            ("FOLLOW", "Follow", "A camera that keeps both bodies in view", 0),
            ("SCENE", "Scene", "The scene's active camera", 1),
        ],
        options=set(),
    )
    painting: PointerProperty(type=bpy.types.Image)
    painted_frame: IntProperty(options={"HIDDEN"})
    show_painting: BoolProperty(name="Show Painting", default=True, options=set())


_CLASSES = (HandleSettings, BodyObjects, RuleSettings, FightSettings)


def register() -> None:
    for item in _CLASSES:
        bpy.utils.register_class(item)
    bpy.types.Object.marionette = PointerProperty(type=HandleSettings)
    bpy.types.Scene.marionette = PointerProperty(type=FightSettings)


def unregister() -> None:
    del bpy.types.Scene.marionette, bpy.types.Object.marionette
    for item in reversed(_CLASSES):
        bpy.utils.unregister_class(item)
