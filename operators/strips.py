# mypy: disable-error-code="valid-type"
"""The mouse and the keys over the lanes. Anywhere else in the editor they pass through to Blender's own."""

from functools import lru_cache
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from ..backend.errors import MarionetteError
from ..backend.world.body.bodies import Body
from ..marionette_blender.fight import fighters
from ..marionette_blender.fight.properties.menus import Items, title
from ..marionette_blender.service import jobs
from ..marionette_blender.simulation import range_edits
from ..marionette_blender.timeline import strip_edits
from ..marionette_blender.timeline.key_sets import HIT, ROOT
from ..marionette_blender.timeline.keying import body_named, show_hit
from ..marionette_blender.timeline.range_drags import LOOP, RangeDrag, RangeId
from ..marionette_blender.timeline.strips import FLIGHT, Lane, Strip
from ..marionette_blender.viewport.grab_strips import linked_strips
from ..marionette_blender.viewport.lane_layout import ROOT_BAND, LaneLayout, gesture
from .base import NeedsFight, warn_of_reach

_NAMES_PIXELS = 130
_LANDS = "hit:"  # before an attack's name in the list of moves


def _mouse(event: Any) -> tuple[int, int]:
    return event.mouse_region_x, event.mouse_region_y


def _strip_under(context: Any, event: Any, layout: LaneLayout, fighter: int) -> tuple[Lane, Strip | None, str | None]:
    """The strip under the mouse with its edge, and the lane that has its keys. For a grab that is the holder's."""
    lanes = strip_edits.lanes_of(context.scene)
    strip, edge = layout.strip_at(lanes[fighter], *_mouse(event), linked_strips(lanes, fighter))
    return lanes[strip.fighter if strip else fighter], strip, edge


class OverLanes(NeedsFight):
    """Mixed into an operator that defines `begin`, and is only for events over a lane."""

    bl_options = {"UNDO", "INTERNAL"}

    def begin(self, context: Any, event: Any, layout: LaneLayout, fighter: int) -> set[str]:
        raise NotImplementedError

    def on_time(self, context: Any, event: Any, layout: LaneLayout, which: RangeId, edge: str | None) -> set[str]:
        """For an event over slow motion or the loop."""
        return {"PASS_THROUGH"}

    def invoke(self, context: Any, event: Any) -> set[str]:
        layout = LaneLayout.of(context)
        if layout is None:
            return {"PASS_THROUGH"}
        which, edge = layout.time_range_at(context.scene, *_mouse(event))
        if (fighter := layout.fighter_at(event.mouse_region_y)) is None and which is None:
            return {"PASS_THROUGH"}
        jobs.redraw()
        try:
            if which:
                return self.on_time(context, event, layout, which, edge)
            assert fighter is not None
            return self.begin(context, event, layout, fighter)
        except MarionetteError as error:
            self.report({"WARNING"}, str(error))
            return {"CANCELLED"}


class Dragging(OverLanes):
    """Shows the drag in the lanes, and changes the keys only when it ends."""

    ends_on = "RELEASE"

    def start(self, context: Any, event: Any, layout: LaneLayout, **drag: Any) -> set[str]:
        """With the arguments of a `Drag` or of a `RangeDrag`. Without any, a box is drawn."""
        scene, self._layout, self._from, self._moved = context.scene, layout, _mouse(event), False
        snaps = [scene.frame_current, *(marker.frame for marker in scene.timeline_markers)]
        self._held = RangeDrag.of(scene, snaps=snaps, **drag) if "which" in drag else None
        self._drag = strip_edits.Drag(strip_edits.lanes_of(scene), snaps=snaps, **drag) if "grabbed" in drag else None
        gesture.drag, gesture.held = self._drag, self._held
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        context.area.tag_redraw()
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        self._follow(context, event)
        if event.type not in ("LEFTMOUSE", "RET", "NUMPAD_ENTER") or event.value != self.ends_on:
            return {"RUNNING_MODAL"}
        box = gesture.box
        self.cancel(context)
        if box:
            inside = self._layout.strips_in(strip_edits.lanes_of(context.scene), box)
            strip_edits.select((strip.id for strip in inside), extend=True)
        elif self._drag and not self._moved and not event.shift and self.ends_on == "RELEASE":
            strip_edits.select([self._drag.grabbed.id])
        return self.execute(context) if (moved := self._drag or self._held) and moved.by else {"CANCELLED"}

    def run(self, context: Any) -> None:
        if drag := getattr(self, "_drag", None):
            drag.drop(context.scene)
        if held := getattr(self, "_held", None):
            range_edits.set_frames(context.scene, context.evaluated_depsgraph_get(), held.which, held.frames)

    def cancel(self, context: Any) -> None:
        gesture.drag = gesture.held = gesture.box = None
        if context.area:
            context.area.header_text_set(None)
            context.window.cursor_modal_restore()

    def _follow(self, context: Any, event: Any) -> None:
        now = _mouse(event)
        layout = self._layout
        drag = self._drag or self._held
        far = max(abs(a - b) for a, b in zip(now, self._from, strict=True))
        self._moved |= far >= context.preferences.inputs.drag_threshold_mouse * layout.scale
        if self._moved and drag:
            drag.to(layout.frame_at(now[0]) - layout.frame_at(self._from[0]), 0.0 if event.ctrl else layout.grip)
            context.window.cursor_modal_set("MOVE_X")
            if drag.edge:
                doing = "Trim"
            elif self._drag and self._drag.copy:
                doing = "Duplicate"
            else:
                doing = "Move"
            context.area.header_text_set(f"{doing} by {drag.by:+d} frames.   Ctrl: no snapping   Esc: cancel")
        elif self._moved:
            gesture.box = self._from, now


class DragStrips(Dragging, bpy.types.Operator):
    """Click a strip to select it, and drag it, a lock or an edge. Drag from an empty place to select with a box"""

    bl_idname = "marionette.drag_strips"
    bl_label = "Drag Strips"

    def on_time(self, context: Any, event: Any, layout: LaneLayout, which: RangeId, edge: str | None) -> set[str]:
        return self.start(context, event, layout, which=which, edge=edge)

    def begin(self, context: Any, event: Any, layout: LaneLayout, fighter: int) -> set[str]:
        lane, strip, edge = _strip_under(context, event, layout, fighter)
        context.scene.marionette.fighter_index = lane.fighter
        if strip and strip.row is not None:
            strip_edits.show_note(context.scene, lane, strip)
        which, end = layout.range_at(context.scene, fighter, *_mouse(event))
        if which and not event.shift and (strip is None or event.mouse_region_y > layout.y_of(fighter, ROOT_BAND[1])):
            return self.start(context, event, layout, which=which, edge=end)
        if strip and event.shift:
            strip_edits.selected.symmetric_difference_update([strip.id])
            return {"CANCELLED"}
        if strip is None or strip.id not in strip_edits.selected:
            strip_edits.select([strip.id] if strip else [], extend=event.shift)
        return self.start(context, event, layout, **({"grabbed": strip, "edge": edge} if strip else {}))


class GrabStrips(Dragging, bpy.types.Operator):
    """Move the selected strips, or copies of them, until the next click"""

    bl_idname = "marionette.grab_strips"
    bl_label = "Move Strips"
    ends_on = "PRESS"

    copy: BoolProperty(name="Duplicate", options={"SKIP_SAVE"})

    def begin(self, context: Any, event: Any, layout: LaneLayout, fighter: int) -> set[str]:
        if not (strips := strip_edits.selected_strips(strip_edits.lanes_of(context.scene))):
            return {"PASS_THROUGH"}
        return self.start(context, event, layout, grabbed=strips[0], copy=self.copy)


class DeleteStrips(OverLanes, bpy.types.Operator):
    """Delete the keys of the selected strips"""

    bl_idname = "marionette.delete_strips"
    bl_label = "Delete Strips"

    def on_time(self, context: Any, event: Any, layout: LaneLayout, which: RangeId, edge: str | None) -> set[str]:
        if which[0] == LOOP:
            context.scene.marionette.loop = False
        else:
            range_edits.remove(context.scene.marionette.slow, which[1])
        return {"FINISHED"}

    def begin(self, context: Any, event: Any, layout: LaneLayout, fighter: int) -> set[str]:
        self.run(context)
        return {"FINISHED"}

    def run(self, context: Any) -> None:
        strip_edits.delete_selected(context.scene)


class ScrollLanes(OverLanes, bpy.types.Operator):
    """Over the fighters' names, the wheel brings other lanes into view"""

    bl_idname = "marionette.scroll_lanes"
    bl_label = "Scroll Lanes"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.area and context.area.type == "DOPESHEET_EDITOR") and super().poll(context)

    def begin(self, context: Any, event: Any, layout: LaneLayout, fighter: int) -> set[str]:
        if len(layout.shown) == layout.count or event.mouse_region_x > _NAMES_PIXELS * layout.scale:
            return {"PASS_THROUGH"}
        gesture.top = layout.shown.start + (1 if event.type == "WHEELDOWNMOUSE" else -1)
        return {"FINISHED"}


class AskForMove(OverLanes, bpy.types.Operator):
    """Add a move in a gap, or replace the strip that is there"""

    bl_idname = "marionette.ask_for_move"
    bl_label = "Add or Replace Move"

    def on_time(self, context: Any, event: Any, layout: LaneLayout, which: RangeId, edge: str | None) -> set[str]:
        return _show_panel("time")

    def begin(self, context: Any, event: Any, layout: LaneLayout, fighter: int) -> set[str]:
        lane, strip, _ = _strip_under(context, event, layout, fighter)
        if strip and strip.row is not None:
            return _show_settings(context, lane, strip)
        keyed = strip if strip and strip.kind not in (ROOT, FLIGHT, strip_edits.CHOICE) else None
        frame = keyed.frame if keyed else round(layout.frame_at(event.mouse_region_x))
        context.scene.marionette.fighter_index = fighter
        bpy.ops.marionette.put_move("INVOKE_DEFAULT", True, frame=frame, replacing=keyed.kind if keyed else "")
        return {"CANCELLED"}  # the undo step is that of the choice


class EditStrip(OverLanes, bpy.types.Operator):
    """Show the settings of the hit, the note or the slow motion under the mouse"""

    bl_idname = "marionette.edit_strip"
    bl_label = "Edit Strip"
    bl_options = {"INTERNAL"}

    def on_time(self, context: Any, event: Any, layout: LaneLayout, which: RangeId, edge: str | None) -> set[str]:
        return _show_panel("time")

    def begin(self, context: Any, event: Any, layout: LaneLayout, fighter: int) -> set[str]:
        lane, strip, _ = _strip_under(context, event, layout, fighter)
        has_settings = strip and (strip.kind == HIT or strip.row is not None)
        return _show_settings(context, lane, strip) if strip and has_settings else {"PASS_THROUGH"}


def _show_settings(context: Any, lane: Lane, strip: Strip) -> set[str]:
    context.scene.marionette.fighter_index = lane.fighter
    strip_edits.select([strip.id])
    if strip.kind == HIT:
        show_hit(context.scene, lane.body.name, strip.frame)
    else:
        strip_edits.show_note(context.scene, lane, strip)
    return _show_panel("hit" if strip.kind == HIT else "note")


def _show_panel(name: str) -> set[str]:
    bpy.ops.wm.call_panel(name=f"MARIONETTE_PT_{name}")
    return {"CANCELLED"}  # the undo steps are those of its fields


@lru_cache(maxsize=32)  # Blender keeps pointers into the items of a dynamic enum
def _moves_of(body: Body) -> Items:
    plain = [(each.name, title(each.name), each.role.title()) for each in body.actions]
    attacks = (each.name for each in body.actions.with_role("attack"))
    hits = [(_LANDS + name, f"Hit with {title(name)}", "It is aimed, and lands on this frame") for name in attacks]
    return [(*item, number) for number, item in enumerate(plain + hits)]


def _moves(operator: Any, context: Any) -> Items:
    try:
        return _moves_of(body_named(bpy.context.scene.marionette.fighter))
    except MarionetteError:
        return []


class PutMove(NeedsFight, bpy.types.Operator):
    """Key a move for the selected fighter, from a list that can be searched"""

    bl_idname = "marionette.put_move"
    bl_label = "Add Move"
    bl_options = {"UNDO", "INTERNAL"}
    bl_property = "move"

    move: EnumProperty(name="Move", items=_moves)
    frame: IntProperty(name="Frame")
    replacing: StringProperty(description="The kind of key on that frame to replace", options={"SKIP_SAVE"})

    def invoke(self, context: Any, event: Any) -> set[str]:
        context.window_manager.invoke_search_popup(self)
        return {"CANCELLED"}

    def run(self, context: Any) -> None:
        body, name = context.scene.marionette.fighter, self.move.removeprefix(_LANDS)
        old = [(fighters.place_of(context.scene, body), self.replacing, self.frame)] if self.replacing else []
        strip_edits.put_move(context.scene, body, self.frame, name, name != self.move, old)
        warn_of_reach(self, context.scene, body, self.frame)
        jobs.redraw()


CLASSES = (DragStrips, GrabStrips, DeleteStrips, ScrollLanes, AskForMove, EditStrip, PutMove)
