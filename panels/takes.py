"""Takes, notes on a range, and what was found in the selected take."""

from typing import Any

import bpy

from ..backend.world.report import Problem
from ..marionette_blender import takes
from .base import Section

_PROBLEMS_SHOWN = 6
_WORDS = {
    "missed_hit": "hit short by {size:.2f} m",
    "unwanted_hit": "near miss touches",
    "too_fast": "too fast, {size:.0f} m/s",
    "wall": "through a wall",
    "no_ground": "off the terrain",
    "lost_key": "key does not play",
    "locked_key": "lock overrules key",
    "locked_ground": "locked {size:.2f} m off ground",
    "penetration": "{size:.2f} m in the ground",
    "overlap": "overlaps by {size:.2f} m",
}


class AfterTake(Section):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.scene.marionette.take is not None


class MARIONETTE_UL_takes(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, fight: Any, slot: Any, icon: int, active: Any, name: str) -> None:
        layout.prop(slot, "name", text="", emboss=False)
        layout.prop(slot, "ghost", text="", emboss=False, icon="GHOST_ENABLED" if slot.ghost else "GHOST_DISABLED")


class MARIONETTE_MT_splice(bpy.types.Menu):
    bl_label = "Splice From"

    def draw(self, context: Any) -> None:
        fight = context.scene.marionette
        others = [slot.name for slot in fight.takes if slot.holder != fight.take]
        for name in others:
            self.layout.operator("marionette.splice", text=name, translate=False).take = name
        if not others:
            self.layout.label(text="No other take")


class MARIONETTE_PT_takes(AfterTake, bpy.types.Panel):
    bl_label = "Takes"

    def draw(self, context: Any) -> None:
        fight, row = context.scene.marionette, self.layout.row()
        row.template_list("MARIONETTE_UL_takes", "", fight, "takes", fight, "take_index", rows=3)
        column = row.column(align=True)
        for name, icon in (("duplicate_take", "DUPLICATE"), ("delete_take", "TRASH"), ("restore_keys", "LOOP_BACK")):
            column.operator(f"marionette.{name}", text="", icon=icon)
        row = self.layout.row(align=True)
        row.operator("marionette.variations", icon="ADD")
        row.operator("marionette.key_choices", icon="KEY_HLT")


class MARIONETTE_PT_notes(AfterTake, bpy.types.Panel):
    bl_label = "Range"

    def draw(self, context: Any) -> None:
        fight, column = context.scene.marionette, self.layout.column(align=True)
        row = column.row(align=True)
        for end in ("note_first", "note_last"):
            row.prop(fight, end, text="")
            row.operator("marionette.set_range_end", text="", icon="TIME").end = end
        row = column.row(align=True)
        row.prop(fight, "note_body", text="")
        row.operator("marionette.lock", icon="LOCKED")
        row = column.row(align=True)
        row.operator("marionette.roll_again", icon="FILE_REFRESH")
        row.menu("MARIONETTE_MT_splice")
        column = self.layout.column(align=True)
        for kind, icon in (("locks", "LOCKED"), ("rerolls", "FILE_REFRESH")):
            for index, each in enumerate(getattr(fight, kind)):
                row = column.row(align=True)
                row.label(icon=icon)
                for name in ("first", "last", "body", *["seed"] * (kind == "rerolls")):
                    row.prop(each, name, text="")
                remove = row.operator("marionette.remove_range", text="", icon="X")
                remove.kind, remove.index = kind, index


class MARIONETTE_PT_findings(AfterTake, bpy.types.Panel):
    bl_label = "Findings"

    def draw(self, context: Any) -> None:
        report, column = takes.report_of(context.scene.marionette.take), self.layout.column(align=True)
        if report.hits:
            column.label(text=f"{sum(hit.landed for hit in report.hits)} of {len(report.hits)} hits land")
        # What the animator asked for and did not get comes before what the rules could not prevent.
        problems = sorted(report.problems, key=lambda problem: problem.kind in ("overlap", "penetration"))
        for problem in problems[:_PROBLEMS_SHOWN]:
            row = column.row()
            row.alignment = "LEFT"
            row.operator("marionette.go_to", text=_describe(problem), emboss=False).frame = problem.frames[0]
        if not problems or len(problems) > _PROBLEMS_SHOWN:
            column.label(text=f"and {len(problems) - _PROBLEMS_SHOWN} more" if problems else "No problems")


def _describe(problem: Problem) -> str:
    words = _WORDS.get(problem.kind, "").format(size=problem.size)
    return f"{problem.frames[0]}  {problem.body.title()}: {words or problem.kind}"


CLASSES = (MARIONETTE_UL_takes, MARIONETTE_MT_splice, MARIONETTE_PT_takes, MARIONETTE_PT_notes, MARIONETTE_PT_findings)
