# mypy: disable-error-code="valid-type"
"""A director's notes: poses, pins, looks, jumps, grabs, manners, the outcome and time."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ..backend.errors import MarionetteError
from ..backend.world.choreography.notes import RATES
from ..backend.world.choreography.story import MANNERS
from ..marionette_blender.data import units
from ..marionette_blender.fight.properties.note_settings import FIGHTER, JUMP, LOOK, OBJECT, PIN, POINT
from ..marionette_blender.service import jobs
from ..marionette_blender.simulation import grab_edits, range_edits
from ..marionette_blender.timeline import note_edits, posing, story_edits
from .base import ForFighter, NeedsFight

_HERE = "here"


class PoseFighter(ForFighter, bpy.types.Operator):
    """Enter Pose Mode on the fighter's armature, or leave it. Your pose holds until you key it or change the frame"""

    bl_idname = "marionette.pose_fighter"
    bl_label = "Pose Fighter"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        posing.begin_posing(context, self.body)


class KeyPose(ForFighter, bpy.types.Operator):
    """The fighter has this pose on this frame, whatever the seed. The way in and out is generated"""

    bl_idname = "marionette.key_pose"
    bl_label = "Key Pose"
    bl_options = {"UNDO"}

    selected: BoolProperty(name="Only Selected Bones", options={"SKIP_SAVE"})
    hold: IntProperty(name="Hold", description="Frames after this one", min=0, options={"SKIP_SAVE"})
    place: BoolProperty(name="Here", description="Also key its position and facing", options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        scene, joints = context.scene, posing.selected_joints(context, self.body) if self.selected else None
        for warning in posing.key_pose(scene, self.body, scene.frame_current, joints, self.hold, self.place):
            self.report({"WARNING"}, warning)
        jobs.redraw()


class Aimed(ForFighter):
    bl_options = {"UNDO"}

    at: EnumProperty(
        items=[
            (_HERE, "Where It Is", "Where the joint is on this frame"),
            (POINT, "3D Cursor", "The point where the 3D cursor is now"),
            (OBJECT, "Active Object", "It is followed as it moves"),
            (FIGHTER, "Fighter", "Another fighter"),
        ],
        options={"SKIP_SAVE"},
    )
    on: StringProperty(description="That fighter's name", options={"SKIP_SAVE"})
    part: StringProperty(description="That fighter's joint, or that object's bone", options={"SKIP_SAVE"})

    def target(self, context: Any) -> Any:
        if self.at == OBJECT and context.object is None:
            raise MarionetteError("no object is active; click one first")
        cursor = context.scene.cursor.location * units.metres(context.scene)
        return {POINT: cursor, OBJECT: context.object, FIGHTER: self.on}.get(self.at)


class KeyPin(Aimed, bpy.types.Operator):
    """Hold this joint in place for a second from this frame. Then choose a point, an object or a fighter for it"""

    bl_idname = "marionette.key_pin"
    bl_label = "Pin"

    joint: StringProperty(description="One of the fighter's joints", options={"SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> set[str]:
        if (ended := self.execute(context)) == {"FINISHED"} and not bpy.app.background:
            bpy.ops.wm.call_panel(name="MARIONETTE_PT_note")
        return ended

    def run(self, context: Any) -> None:
        frames = note_edits.frames_from_now(context.scene, PIN)
        note_edits.pin(context.scene, self.body, frames, self.joint, self.target(context), self.part or None)
        jobs.redraw()


class KeyLook(Aimed, bpy.types.Operator):
    """The fighter looks there for two seconds from this frame. Drag the strip's end for longer"""

    bl_idname = "marionette.key_look"
    bl_label = "Look"

    def run(self, context: Any) -> None:
        frames = note_edits.frames_from_now(context.scene, LOOK)
        note_edits.look(context.scene, self.body, frames, self.target(context), self.part or None)
        jobs.redraw()


class KeyJump(ForFighter, bpy.types.Operator):
    """The fighter takes off on this frame. Drag the diamond to where it lands, and the strip's end to when"""

    bl_idname = "marionette.key_jump"
    bl_label = "Jump"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        note_edits.jump(context.scene, self.body, note_edits.frames_from_now(context.scene, JUMP))
        jobs.redraw()


class KeyGrab(ForFighter, bpy.types.Operator):
    """The fighter seizes or mounts the other on this frame. Drag the strip's end to when it lets go"""

    bl_idname = "marionette.key_grab"
    bl_label = "Grab"
    bl_options = {"UNDO"}

    on: StringProperty(description="The other fighter's name", options={"SKIP_SAVE"})
    rides: BoolProperty(description="It rides the other", options={"SKIP_SAVE"})
    throws: BoolProperty(description="It ends in a throw", options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        grab_edits.key_grab_now(context.scene, self.body, self.on, self.rides, self.throws)
        jobs.redraw()


class KeyManner(ForFighter, bpy.types.Operator):
    """The fighter has this manner from this frame until its next key, whatever it plays"""

    bl_idname = "marionette.key_manner"
    bl_label = "Key Manner"
    bl_options = {"UNDO"}

    manner: EnumProperty(items=[(manner, manner.title(), "") for manner in MANNERS], options={"HIDDEN"})

    def run(self, context: Any) -> None:
        story_edits.key_manner_as_set(context.scene, self.body, self.manner)
        jobs.redraw()


class KeyOutcome(ForFighter, bpy.types.Operator):
    """This fighter and its team win. Their last enemy dies on about this frame"""

    bl_idname = "marionette.key_outcome"
    bl_label = "Key Outcome"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        story_edits.key_victory(context.scene, self.body)
        jobs.redraw()


class RemoveOutcome(NeedsFight, bpy.types.Operator):
    """Nobody wins, and nobody dies unless keyed"""

    bl_idname = "marionette.remove_outcome"
    bl_label = "Remove Outcome"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        story_edits.remove_outcome(context.scene)
        jobs.redraw()


class RemoveNote(ForFighter, bpy.types.Operator):
    """Delete this note"""

    bl_idname = "marionette.remove_note"
    bl_label = "Delete Note"
    bl_options = {"UNDO"}

    def run(self, context: Any) -> None:
        note_edits.remove_shown(context.scene, self.body)
        jobs.redraw()


class SlowMotion(NeedsFight, bpy.types.Operator):
    """Slow the whole fight down for a second from this frame. Keys stay on their frames"""

    bl_idname = "marionette.slow_motion"
    bl_label = "Slow Motion"
    bl_options = {"UNDO"}

    rate: FloatProperty(name="Speed", default=0.25, min=RATES[0], max=RATES[1], options={"SKIP_SAVE"})

    def run(self, context: Any) -> None:
        note_edits.slow(context.scene, note_edits.frames_from_now(context.scene, "slow"), round(self.rate, 4))
        jobs.redraw()


class ChangingTime(NeedsFight):
    bl_options = {"UNDO"}
    removes = False

    frames: IntProperty(name="Frames", description="How many, from the current frame on", default=12, min=1)

    def invoke(self, context: Any, event: Any) -> set[str]:
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Any) -> None:
        scene, depsgraph = context.scene, context.evaluated_depsgraph_get()
        keep_rest = scene.marionette.keep_rest
        if gone := range_edits.change_time(scene, depsgraph, scene.frame_current, self.frames, self.removes, keep_rest):
            self.report({"WARNING"}, f"Keys, notes, locks and markers that went with those frames: {gone}")
        jobs.redraw()


class InsertTime(ChangingTime, bpy.types.Operator):
    """Add frames before this one. Every later key, note, lock and marker moves, and so does the last frame"""

    bl_idname = "marionette.insert_time"
    bl_label = "Insert Time"


class RemoveTime(ChangingTime, bpy.types.Operator):
    """Take frames out from this one on, with their keys. Every later key, note, lock and marker moves up"""

    bl_idname = "marionette.remove_time"
    bl_label = "Remove Time"
    removes = True


CLASSES = (
    PoseFighter,
    KeyPose,
    KeyPin,
    KeyLook,
    KeyJump,
    KeyGrab,
    KeyManner,
    KeyOutcome,
    RemoveOutcome,
    RemoveNote,
    SlowMotion,
    InsertTime,
    RemoveTime,
)
