"""A director's notes: the buttons that add them, one note's settings, their list, and time."""

import contextlib
from typing import Any

import bpy

from ..backend.errors import MarionetteError
from ..backend.world.choreography.story import MANNERS
from ..marionette_blender.data.rigs import shown_name
from ..marionette_blender.fight import fighters
from ..marionette_blender.fight.fight_objects import in_scene, objects_of
from ..marionette_blender.fight.picking import fighter_of
from ..marionette_blender.fight.properties.menus import held_joints, title
from ..marionette_blender.fight.properties.note_settings import (
    CARRY,
    DISARM,
    FIGHTER,
    GRAB,
    JUMP,
    LOOK,
    NO_THROW,
    OBJECT,
    OUTCOME,
    PIN,
    POINT,
    POSE,
    STORY_KINDS,
    WOUNDED,
)
from ..marionette_blender.timeline.keying import body_named
from ..marionette_blender.timeline.note_keys import note_of
from ..marionette_blender.timeline.posing import armature_of
from .base import Closed, Popover

_ICONS = {POSE: "POSE_HLT", PIN: "PINNED", LOOK: "HIDE_OFF", JUMP: "SPHERECURVE"}
_ICONS |= {**dict.fromkeys(MANNERS, "USER"), OUTCOME: "SOLO_ON", CARRY: "MESH_CUBE", DISARM: "UNLINKED"}
_ICONS |= {GRAB: "LINKED"}
_ENDS = {POSE: ("Frame", "Hold Until"), JUMP: ("Take-off", "Landing"), CARRY: ("Picks Up", "Lets Go")}
_ENDS |= {GRAB: ("Seizes", "Lets Go")}


def draw_buttons(layout: Any, body: str) -> None:
    column = layout.column(align=True)
    row = column.row(align=True)
    row.popover("MARIONETTE_PT_pose", text="Pose")
    row.menu("MARIONETTE_MT_pin")
    row.menu("MARIONETTE_MT_look")
    row = column.row(align=True)
    row.menu("MARIONETTE_MT_grab")
    row.operator("marionette.key_jump").body = body


def _selected(context: Any) -> tuple[str, Any]:
    """The fighter's name, and its handle's settings if it has a handle."""
    body = context.scene.marionette.fighter
    handle = objects_of(context.scene, body).handle if body else None
    return body, handle.marionette if handle and in_scene(context.scene, handle) else None


class MARIONETTE_PT_pose(Popover, bpy.types.Panel):
    bl_label = "Pose"
    bl_description = "Pose the fighter's armature, and key that pose"

    def draw(self, context: Any) -> None:
        (body, _), fight, layout = _selected(context), context.scene.marionette, self.layout
        with contextlib.suppress(MarionetteError):
            words = "Leave Pose Mode" if armature_of(context.scene, body).mode == "POSE" else "Enter Pose Mode"
            layout.operator("marionette.pose_fighter", text=words, icon=_ICONS[POSE]).body = body
        column = layout.column(align=True)
        for name in ("pose_selected", "pose_place", "pose_hold"):
            column.prop(fight, name)
        key = layout.operator("marionette.key_pose", icon="KEY_HLT")
        key.body, key.selected, key.place, key.hold = body, fight.pose_selected, fight.pose_place, fight.pose_hold


class MARIONETTE_MT_pin(bpy.types.Menu):
    """Hold a hand, a foot or the jaw on a point, a moving object or another fighter"""

    bl_label = "Pin"

    def draw(self, context: Any) -> None:
        body, self.layout.operator_context = context.scene.marionette.fighter, "INVOKE_DEFAULT"
        with contextlib.suppress(MarionetteError):
            for joint in held_joints(body_named(body)):
                button = self.layout.operator("marionette.key_pin", text=title(joint), translate=False)
                button.body, button.joint = body, joint


class MARIONETTE_MT_look(bpy.types.Menu):
    """Look at another fighter, an object or a point"""

    bl_label = "Look"

    def draw(self, context: Any) -> None:
        scene, body, item = context.scene, context.scene.marionette.fighter, context.object
        aims = [(f"At {shown_name(name)}", FIGHTER, name) for name in fighters.names_of(scene) if name != body]
        aims += [(f"At {item.name}", OBJECT, "")] if item and not fighter_of(scene, item) else []
        for words, at, on in (*aims, ("At the 3D Cursor", POINT, "")):
            button = self.layout.operator("marionette.key_look", text=words, translate=False)
            button.body, button.at, button.on = body, at, on


class MARIONETTE_MT_grab(bpy.types.Menu):
    """Hold, throw or ride another fighter"""

    bl_label = "Grab"

    def draw(self, context: Any) -> None:
        body, row = context.scene.marionette.fighter, self.layout.row()
        others = [name for name in fighters.names_of(context.scene) if name != body]
        if not others:
            row.label(text="There is no other fighter")
        for verb in ("Grab", "Throw", "Ride"):
            column = row.column()
            for name in others:
                button = column.operator("marionette.key_grab", text=f"{verb} {shown_name(name)}", translate=False)
                button.body, button.on = body, name
                button.throws, button.rides = verb == "Throw", verb == "Ride"


def _draw_note(layout: Any, body: str, settings: Any) -> None:
    if not (settings and 0 <= settings.note_index < len(settings.notes)):
        layout.label(text="No note is selected")
        return
    note, column = settings.notes[settings.note_index], layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    column.label(text=f"{shown_name(body)}: {note.kind.title()}", icon=_ICONS[note.kind], translate=False)
    if note.kind in STORY_KINDS:
        _draw_story_note(column, note)
    else:
        _draw_ranged_note(column, note)
    column.operator("marionette.remove_note", icon="X").body = body


def _draw_story_note(column: Any, note: Any) -> None:
    column.prop(note, "first", text="Frame")
    if note.kind in MANNERS:
        column.prop(note, "amount")
    if note.kind == WOUNDED:
        column.prop(note, "wound")


def _draw_ranged_note(column: Any, note: Any) -> None:
    ends = column.column(align=True)
    for name, words in zip(("first", "last"), _ENDS.get(note.kind, ("First", "Last")), strict=True):
        ends.prop(note, name, text=words)
    if note.kind == PIN:
        column.prop(note, "joint")
    if note.kind == JUMP:
        column.prop(note, "point", text="Lands At")
    elif note.kind == CARRY:
        column.prop(note, "prop")
        column.row().prop(note, "hand", expand=True)
    elif note.kind == GRAB:
        for name in ("on", "grip", "throw"):
            column.prop(note, name)
        if note.throw != NO_THROW:
            column.prop(note, "point", text="Lands At")
    elif note.kind != POSE:
        _draw_aim(column, note)


def _draw_aim(column: Any, note: Any) -> None:
    column.row().prop(note, "aim", expand=True)
    for name in {POINT: ("point",), OBJECT: ("item",), FIGHTER: ("on", "part")}[note.aim]:
        column.prop(note, name)
    if note.aim == OBJECT and note.item and note.item.pose:
        column.prop_search(note, "bone", note.item.pose, "bones")
    elif note.aim == OBJECT and note.bone:
        column.prop(note, "bone")


class MARIONETTE_PT_note(Popover, bpy.types.Panel):
    bl_label = "Note"
    bl_ui_units_x = 15

    def draw(self, context: Any) -> None:
        _draw_note(self.layout, *_selected(context))


class MARIONETTE_UL_notes(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, owner: Any, note: Any, icon: int, active: Any, name: str) -> None:
        split = layout.split(factor=0.19)
        split.label(text=str(note.first))
        split.label(text=note_of(note).label, icon=_ICONS[note.kind], translate=False)


class MARIONETTE_PT_note_list(Closed, bpy.types.Panel):
    bl_label = "Notes"

    @classmethod
    def poll(cls, context: Any) -> bool:
        settings = super().poll(context) and _selected(context)[1]
        return bool(settings and settings.notes)

    def draw(self, context: Any) -> None:
        body, settings = _selected(context)
        self.layout.template_list("MARIONETTE_UL_notes", "", settings, "notes", settings, "note_index", rows=3)
        _draw_note(self.layout, body, settings)


class MARIONETTE_PT_time(Popover, bpy.types.Panel):
    bl_label = "Time"
    bl_description = "Insert or remove time, add slow motion, or make the fight a loop"
    bl_ui_units_x = 15

    def draw(self, context: Any) -> None:
        fight, layout = context.scene.marionette, self.layout
        row = layout.row(align=True)
        row.operator("marionette.insert_time")
        row.operator("marionette.remove_time")
        layout.prop(fight, "loop")
        layout.operator("marionette.slow_motion", text="Add Slow Motion", icon="TIME")
        for index, each in enumerate(fight.slow):
            column = layout.column(align=True)
            row = column.row(align=True)
            row.prop(each, "first")
            row.prop(each, "last")
            remove = row.operator("marionette.remove_range", text="", icon="X")
            remove.kind, remove.index = "slow", index
            row = column.row(align=True)
            row.prop(each, "rate")
            row.prop(each, "has_ramp", text="" if each.has_ramp else "Set Ramp")
            if each.has_ramp:
                row.prop(each, "ramp")


CLASSES = (
    MARIONETTE_PT_pose,
    MARIONETTE_MT_pin,
    MARIONETTE_MT_look,
    MARIONETTE_MT_grab,
    MARIONETTE_PT_note,
    MARIONETTE_UL_notes,
    MARIONETTE_PT_time,
)
