# mypy: disable-error-code="valid-type"
"""A director's notes: a fighter's poses, pins, looks, jumps, carries, grabs, manners and fate, and slow motion."""

from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, PointerProperty
from mathutils import Vector

from ....backend.world.choreography.grabs import GRIPS, THROWS
from ....backend.world.choreography.notes import RATES
from ....backend.world.choreography.props import LEFT, RIGHT
from ....backend.world.choreography.story import MANNERS
from ...data import units
from . import fields, menus

POSE, PIN, LOOK, JUMP = "pose", "pin", "look", "jump"
WOUNDED, OUTCOME = "wounded", "outcome"
CARRY, DISARM, GRAB = "carry", "disarm", "grab"
NOTE_KINDS = (
    POSE,
    PIN,
    LOOK,
    JUMP,
    "aggression",
    WOUNDED,
    "tired",
    "proud",
    OUTCOME,
    CARRY,
    DISARM,
    GRAB,
)  # by stored number
STORY_KINDS = (*MANNERS, OUTCOME, DISARM)  # they have one frame, and no length
LASTING_KINDS = (JUMP, CARRY, GRAB)  # they end after they begin
FREE_HAND = "free"
POINT, OBJECT, FIGHTER = AIMS = ("point", "object", "fighter")
USUAL, NO_THROW = "usual", "none"  # a grab's grip or throw that is left open, and a grab that only lets go

_GRIP_WORDS = {
    USUAL: "The collar for a fighter with hands, and otherwise its jaws",
    "collar": "By the front of the chest",
    "throat": "By the neck",
    "arm": "By an arm",
    "waist": "Round the waist",
    "jaws": "The other hangs in this fighter's jaws",
    "ride": "This fighter rides on the other's back",
}
_THROW_WORDS = {
    NO_THROW: "It only lets go",
    USUAL: "As the grip and the side of the landing suggest. Drag the diamond to where the body comes down",
    "shove": "Pushes the other away",
    "hip_throw": "Turns in, and takes the other over its hip",
    "tackle": "Drives the other down",
    "toss": "Shakes the other, and flings it",
}
_FIRST_THROW = 3.0  # metres ahead of the handle, where a throw lands until its diamond is dragged


def _on_first(note: Any, context: Any) -> None:
    is_one_frame = getattr(note, "kind", "") in STORY_KINDS
    if note.last < note.first or (is_one_frame and note.last != note.first):
        note.last = note.first


def _on_last(note: Any, context: Any) -> None:
    if note.last < note.first:
        note.first = note.last


def _on_throw(note: Any, context: Any) -> None:
    if note.throw != NO_THROW and not any(note.point):
        handle = note.id_data.matrix_world
        ahead = handle.to_quaternion() @ Vector((0, -_FIRST_THROW, 0))
        note.point = handle.translation * units.metres(context.scene) + ahead


def _items(names: tuple[str, ...], words: dict[str, str]) -> menus.Items:
    """A .blend stores a name by its place among the `names`."""
    return [(name, menus.title(name), words[name], number) for number, name in enumerate(names)]


class _Frames:
    first: fields.frame("First", update=_on_first)
    last: fields.frame("Last", update=_on_last)


class NoteSettings(_Frames, bpy.types.PropertyGroup):
    kind: EnumProperty(items=[(kind, kind.title(), "", n) for n, kind in enumerate(NOTE_KINDS)], options=set())
    joint: fields.text("Joint", "What is held there", search=menus.own_joint_items)
    aim: EnumProperty(
        name="At",
        description="What kind of thing it is aimed at",
        items=[
            (POINT, "Point", "A place in the world. Drag its diamond in the viewport", 0),
            (OBJECT, "Object", "An object's origin, or one of its bones, as it moves", 1),
            (FIGHTER, "Fighter", "Another fighter, or one of its joints", 2),
        ],
        options=set(),
    )
    grip: EnumProperty(name="Grip", items=_items((USUAL, *GRIPS), _GRIP_WORDS), options=set())
    # This comes before the point, so that a copy of a note sets the point last.
    throw: EnumProperty(
        name="Throw", items=_items((NO_THROW, USUAL, *THROWS), _THROW_WORDS), options=set(), update=_on_throw
    )
    point: FloatVectorProperty(name="Point", description="In the world, in metres", subtype="XYZ", options=set())
    any_layer: fields.switch("Any Layer", "Land on the ground there, whatever its height")
    item: PointerProperty(name="Object", description="It may be animated", type=bpy.types.Object)
    bone: fields.text("Bone", "Of that armature. Empty: its origin")
    on: EnumProperty(name="Fighter", description="Whom it is aimed at", items=menus.other_items, options=set())
    part: fields.text("Part", "One of that fighter's joints. Empty: its head", search=menus.other_joint_items)
    amount: fields.share("Amount", "It holds until this manner's next key")
    wound: fields.text("Part", "The wounded joint. Empty: as before, or else the hips", search=menus.own_part_items)
    names_team: fields.switch("Names Team", "A choreography calls the winner by its team, and not by its name")
    prop: EnumProperty(name="Prop", description="What is carried", items=menus.prop_items, options=set())
    hand: EnumProperty(
        name="Hand",
        description="That carries it",
        items=[(FREE_HAND, "Free", "The one without a weapon", 0), (LEFT, "Left", "", 1), (RIGHT, "Right", "", 2)],
        options=set(),
    )
    pose: fields.text("Pose", "Its rotations and hips, and the size of the fighter that was posed, as JSON")


class SlowSettings(_Frames, bpy.types.PropertyGroup):
    rate: FloatProperty(
        name="Speed",
        description="Of the fight's clock. Below 1 is slow motion; keys stay on their frames",
        default=0.25,
        min=RATES[0],
        max=RATES[1],
        options=set(),
    )
    has_ramp: fields.switch("Set Ramp", "Say how long the speed takes to change. Off: a quarter of the range")
    ramp: IntProperty(
        name="Ramp", description="Frames at either end over which the speed changes", min=0, max=10_000, options=set()
    )
