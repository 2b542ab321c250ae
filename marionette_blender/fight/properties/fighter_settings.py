# mypy: disable-error-code="valid-type"
"""A fighter in the list, and its objects."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from ....backend.world.choreography.choreography import SCALES
from . import fields, menus
from .outfit_settings import OutfitSettings
from .updates import callbacks


def _on_name(fighter: Any, context: Any) -> None:
    if fighter.accepted_name not in ("", fighter.name):
        callbacks.name(fighter)


class MappedBone(bpy.types.PropertyGroup):
    """Its name is that of one of the body's joints."""

    bone: StringProperty(name="Bone", description="The bone of your rig that plays this joint", options=set())


class BodyObjects(bpy.types.PropertyGroup):
    rig: PointerProperty(type=bpy.types.Object)
    start: PointerProperty(type=bpy.types.Object)
    handle: PointerProperty(type=bpy.types.Object)
    target: PointerProperty(description="The animator's own rig", type=bpy.types.Object)
    bones: CollectionProperty(type=MappedBone)
    before: StringProperty(description="How that rig was before it played, as JSON")
    before_action: PointerProperty(description="The Blender action that it was playing", type=bpy.types.Action)
    warning: StringProperty(description="What is wrong with how it plays")
    unchecked: BoolProperty(description="It has not been compared with a take since its map was applied")
    target_gone: BoolProperty(description="It is no longer in the scene")
    outfit: PointerProperty(type=OutfitSettings)


class FighterSettings(bpy.types.PropertyGroup):
    name: fields.text("Name", "Double-click to rename. Keys, locks and takes follow", update=_on_name)
    accepted_name: StringProperty(description="The name to go back to if a new one is refused", options={"HIDDEN"})
    body: StringProperty(description="One of the pack's bodies", options={"HIDDEN"})
    former_bodies: StringProperty(description="Those that it had before, with spaces between", options={"HIDDEN"})
    team: fields.text("Team", "Fighters of one team are allies. Empty: it fights alone", search=menus.team_items)
    scale: FloatProperty(
        name="Size",
        description="Times the body's own size. A larger fighter has longer strides and slower moves",
        default=1.0,
        min=SCALES[0],
        max=SCALES[1],
        options=set(),
    )
    weight: FloatProperty(
        name="Weight",
        description="How far physics holds. At 0 the motion is the networks' own, and under 0.5 falls are clips",
        default=1.0,
        min=0.0,
        max=1.0,
        subtype="FACTOR",
        options=set(),
    )
    id: IntProperty(description="Its id in choreographies and takes", options={"HIDDEN"})
    number: IntProperty(description="What keys and locks store to refer to it", options={"HIDDEN"})
    removed: BoolProperty(description="It has left the fight, but takes or keys still need it", options={"HIDDEN"})
    stock: StringProperty(description="The fight's property that has its objects, if any", options={"HIDDEN"})
    objects: PointerProperty(type=BodyObjects)
