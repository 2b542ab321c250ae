# mypy: disable-error-code="valid-type"
"""A crowd in the list."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ....backend.world.choreography.choreography import SCALES
from ....backend.world.choreography.crowds import MAX_CAST
from ...service.preferences import current_pack
from . import fields

OWN_WEAPON, NO_WEAPON = "own", "none"
_WEAPONS = (
    (OWN_WEAPON, "Its Own", "That of the body, or what its rig holds", 0),
    (NO_WEAPON, "Unarmed", "It fights with fists and feet", 1),
    ("sword", "Sword", "", 2),
    ("greatsword", "Greatsword", "", 3),
    ("spear", "Spear", "", 4),
)


def _share(name: str, words: str, default: float = 0.0) -> Any:
    return FloatProperty(name=name, description=words, default=default, min=0, max=1, subtype="FACTOR", options=set())


def _forget_stored(arms: Any, context: Any) -> None:
    arms.stored = ""


class CrowdArms(bpy.types.PropertyGroup):
    weapon: EnumProperty(name="Weapon", items=_WEAPONS, update=_forget_stored, options=set())
    shield: BoolProperty(name="Shield", update=_forget_stored, options=set())
    stored: StringProperty(description="A file's whole outfit, until one of those is changed", options={"HIDDEN"})


class CrowdAvoids(bpy.types.PropertyGroup):
    item: PointerProperty(name="Circle", description="Move it, and scale it", type=bpy.types.Object)


class CrowdManner(bpy.types.PropertyGroup):
    frame: fields.frame("First")
    aggression: _share("Aggression", "At 0 the crowd stands and waits", 0.5)
    wounded: _share("Wounded", "Its extras go slowly, and fall to fewer blows")
    tired: _share("Tired", "Its extras go slowly, and seldom guard")
    proud: _share("Proud", "Its extras show off, if their body can")


class CrowdLeaver(bpy.types.PropertyGroup):
    number: IntProperty()
    frame: IntProperty()


class CrowdFit(bpy.types.PropertyGroup):
    """What was read of one of a crowd's looks. Its name is a digest of the rig and the body."""

    stored: StringProperty()


class CrowdSettings(bpy.types.PropertyGroup):
    id: IntProperty(options={"HIDDEN"})
    body: StringProperty(
        name="Body",
        description="Whose networks play the extras",
        search=lambda entry, context, typed: list(current_pack().bodies),
        search_options={"SORT"},
        options=set(),
    )
    team: StringProperty(name="Team", description="Crowds of one team do not fight each other", options=set())
    count: IntProperty(name="Extras", default=30, min=1, soft_max=MAX_CAST // 2, max=MAX_CAST, options=set())
    scale: FloatProperty(
        name="Size", description="Each extra differs a little", default=1, min=SCALES[0], max=SCALES[1], options=set()
    )
    area: PointerProperty(name="Area", description="Where the extras start", type=bpy.types.Object)
    picks_floor: BoolProperty(
        name="On the Area's Floor", description="Start at the area's height, and not on the lowest floor", options=set()
    )
    looks: PointerProperty(
        name="Looks",
        description="A collection of your own rigs, which the extras wear in turn",
        type=bpy.types.Collection,
    )
    arms: CollectionProperty(type=CrowdArms)
    avoids: CollectionProperty(type=CrowdAvoids)
    manners: CollectionProperty(type=CrowdManner)
    leavers: CollectionProperty(type=CrowdLeaver)
    fits: CollectionProperty(type=CrowdFit)


CLASSES = (CrowdArms, CrowdAvoids, CrowdManner, CrowdLeaver, CrowdFit, CrowdSettings)
