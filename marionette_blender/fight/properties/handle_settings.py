# mypy: disable-error-code="valid-type"
"""`Object.marionette`: what a fighter's handle carries for the animator to key, and any other object's mark."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ....backend.world.body.actions.phases import FASTEST, SLOWEST, USUAL_SPEEDS
from ....backend.world.choreography.choreography import MAX_HOLD, MAX_KNOCK_BACK, MAX_STOP, OPPONENT, TRAVEL, UNPINNED
from ...data.rigs import MARKER
from ...sets.marks import AUTO, GROUND, NEITHER, OBSTACLE
from . import menus
from .note_settings import NoteSettings

HEADINGS = ("handle", TRAVEL, OPPONENT, UNPINNED)  # by stored number
MARK_ITEMS = (
    (AUTO, "Unmarked", "As its parent. Or else it is ground if it belongs to the terrain, unless it is like grass", 0),
    (GROUND, "Ground", "Fighters stand on it where they can, and it is a wall elsewhere", 1),
    (OBSTACLE, "Obstacle", "Fighters go round it, and never stand on it", 2),
    (NEITHER, "Neither", "Fighters pass through it", 3),
)


def _on_victim(handle: Any, context: Any) -> None:
    """Another body has other parts."""
    handle.hit_part = handle.hit_reaction = menus.ANY


class HandleSettings(bpy.types.PropertyGroup):
    """On a root handle. The animator keys these, with the handle's location and rotation."""

    body: StringProperty(options={"HIDDEN"})
    action: EnumProperty(name="Action", description="What the fighter does from this key on", items=menus.action_items)
    speed: FloatProperty(
        name="Speed", description="Playback rate of the action keyed on the same frame", default=1.0, min=0.25, max=4.0
    )
    in_force: BoolProperty(
        name="Follow Handle",
        description="While on, the fighter goes where the handle's keys go. Key Position and Key Last key this for you",
    )
    fly: BoolProperty(
        name="Fly", description="Key Position keys the handle in the air, at its own height. Off: on the ground"
    )
    heading: EnumProperty(
        name="Facing",
        description="Where the fighter faces at a position key",
        items=[
            (HEADINGS[0], "As the Arrow", "Face where the handle's arrow points", 0),
            (HEADINGS[1], "Along the Path", "Face the way that the path goes", 1),
            (HEADINGS[2], "The Opponent", "Face the fighter's target", 2),
            (HEADINGS[3], "Free", "The model chooses where to face", 3),
        ],
    )
    turn_in_force: BoolProperty(name="Hold Facing", description="While on, the facing is keyed by itself")
    curve: PointerProperty(
        name="Curve",
        description="A curve for the root to follow, from its first arrival key to its last",
        type=bpy.types.Object,
        poll=lambda _, candidate: candidate.type == "CURVE" and not candidate.get(MARKER),
    )
    along: FloatProperty(name="Along", description="How far along the curve", subtype="PERCENTAGE", min=0, max=100)
    hit: EnumProperty(name="Attack", description="The attack that lands on this key's frame", items=menus.attack_items)
    hit_part: EnumProperty(name="Part", description="Where on the target it lands", items=menus.part_items)
    hit_reaction: EnumProperty(name="Reaction", description="What the target does about it", items=menus.reaction_items)
    hit_on: EnumProperty(name="On", description="Whom the hit lands on", items=menus.victim_items, update=_on_victim)
    hit_with: EnumProperty(name="With", description="The carried prop that is swung or thrown", items=menus.prop_items)
    hit_knocks_back: BoolProperty(
        name="Set Knock-back", description="Say how far the target is thrown. Off: the force of the blow decides"
    )
    hit_knock_back: FloatProperty(
        name="Knock-back",
        description="Metres along the ground that the hit throws its target",
        default=2.0,
        min=0,
        max=MAX_KNOCK_BACK,
    )
    hit_stop: IntProperty(
        name="Hit-stop", description="Frames for which the fight stands still after the blow", min=0, max=MAX_STOP
    )
    hit_hold: IntProperty(
        name="Hold", description="Frames for which the top of the wind-up is held", min=0, max=MAX_HOLD
    )
    hit_speeds: FloatVectorProperty(
        name="Speeds",
        description="Of the wind-up, the strike and the recovery. Dragging a border of the hit's strip sets them too",
        default=USUAL_SPEEDS,
        min=SLOWEST,
        max=FASTEST,
    )
    hit_lands: BoolProperty(
        name="Set Landing", description="Say where the target comes down. Key the hit, then drag its diamond there"
    )
    hit_to: FloatVectorProperty(name="Landing", description="Metres, in the world, where the target's hips come down")
    hit_any_floor: BoolProperty(
        name="Own Floor", description="Land on the floor that the target stands on, whatever the height", default=True
    )
    target: EnumProperty(name="Target", description="Whom the fighter faces and attacks", items=menus.target_items)
    mark: EnumProperty(name="Mark", description="What this object is to a fighter", items=MARK_ITEMS, options=set())
    notes: CollectionProperty(type=NoteSettings)
    note_index: IntProperty(name="Note", description="The note whose settings are shown", options=set())
