# mypy: disable-error-code="valid-type"
"""What Train a Pack is to learn."""

import bpy
from bpy.props import CollectionProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from ....backend.world.body.actions.action import ROLES
from . import fields, menus


class MoveSettings(bpy.types.PropertyGroup):
    clip: StringProperty()
    number: IntProperty(description="The action's id")
    role: EnumProperty(
        name="Role",
        description="What the move is for in a fight. Skip leaves it out",
        items=[(role, role.title(), "", n) for n, role in enumerate(("skip", *ROLES))],
        options=set(),
    )
    seconds: FloatProperty(name="Seconds", description="A shorter time plays it faster", min=0.05, options=set())
    strikes: fields.text("Strikes", "The joint that lands the blow. Empty: have it found")
    impact: FloatProperty(name="Impact", description="Seconds into the move. 0: have it found", min=0, options=set())
    speed: FloatProperty()


class TrainingSettings(bpy.types.PropertyGroup):
    rig: PointerProperty(
        name="Rig",
        description="An armature whose Blender actions are its moves",
        type=bpy.types.Object,
        poll=lambda _, candidate: candidate.type == "ARMATURE",
    )
    body: EnumProperty(name="Body", items=[("monster", "Monster", "", 0), ("hunter", "Hunter", "", 1)], options=set())
    body_name: fields.text(
        "Body", "A new name adds a body to the pack. That of one of its bodies replaces it", search=menus.body_items
    )
    moves: CollectionProperty(type=MoveSettings)
    move_index: IntProperty(min=0, options=set())
    all_feet: fields.rule("Plant Front Feet", "Of a creature on four legs")
    minutes: FloatProperty(
        name="Minutes",
        description="Time for learning; preparing data comes on top",
        default=10.0,
        min=0.01,
        precision=0,
        options=set(),
    )
