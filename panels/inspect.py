"""Problems, overlays and the state inspector."""

from typing import Any

import bpy

from ..backend.errors import MarionetteError
from ..backend.world.report.inspector import POSE, next_choice, state_block
from ..backend.world.report.report import hits_as_keyed
from ..marionette_blender.data.rigs import shown_name
from ..marionette_blender.fight import inspection, takes
from ..marionette_blender.fight.properties.menus import title
from ..marionette_blender.fight.user_rigs import uses_own_rigs
from ..marionette_blender.viewport import overlays, problems
from .base import AfterTake, Closed, draw_text


class MARIONETTE_UL_problems(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, owner: Any, row: Any, icon: int, active: Any, name: str) -> None:
        split = layout.split(factor=0.19)
        split.label(text=str(row.frame))
        split.label(text=row.fault, translate=False)


class MARIONETTE_PT_problems(AfterTake, bpy.types.Panel):
    bl_label = "Problems"

    def draw(self, context: Any) -> None:
        report = inspection.shown_report(context.scene)
        listing = context.window_manager.marionette_problems
        problems.refresh_soon(context)
        if report.problems:
            self.layout.template_list(
                "MARIONETTE_UL_problems", "", listing, "rows", listing, "index", rows=2, maxrows=6
            )
            if 0 <= listing.index < len(listing.rows):
                row = listing.rows[listing.index]
                draw_text(self.layout, context, f"{row.name}. {row.advice}.")
        summary = "On the armatures" if inspection.is_measured(context.scene) else "In the take"
        summary += f": {len(report.problems) or 'none'}."
        if report.hits:
            summary += f" Hits: {hits_as_keyed(report)} of {len(report.hits)}"
        row = self.layout.row()
        row.label(text=summary)
        row.operator("marionette.measure_armatures", text="", icon="ARMATURE_DATA")
        if inspection.lags_behind_polish(context.scene):
            draw_text(
                self.layout, context, "This list has not seen your handed-over keys. Click the icon to check them."
            )
        elif report.hits and not inspection.is_measured(context.scene) and uses_own_rigs(context.scene):
            draw_text(
                self.layout, context, "These hits are the pack's bodies'. Click the icon to try them on your meshes."
            )


class MARIONETTE_PT_overlays(Closed, bpy.types.Panel):
    bl_label = "Overlays"

    def draw(self, context: Any) -> None:
        fight, grid = context.scene.marionette, self.layout.grid_flow(columns=2, align=True, even_columns=True)
        grid.prop(fight, "show_penetrations", text="Penetrations", toggle=True)
        for name in overlays.SWITCHES:
            grid.prop(fight.overlays, name, toggle=True)
        for name in ("show_paths", "show_contacts", "show_names"):
            grid.prop(fight, name, toggle=True)
        grid.prop(fight, "show_spans", text="Timeline", toggle=True)


class MARIONETTE_PT_state(AfterTake, bpy.types.Panel):
    bl_label = "State"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        try:
            take = takes.load(context.scene)
            take.row_of(context.scene.frame_current)
        except MarionetteError as error:
            draw_text(self.layout, context, str(error))
            return
        step, row = int(take.choreography.step_at(context.scene.frame_current)), self.layout.row()
        fight, actions = context.scene.marionette, take.action_names(context.scene.frame_current)
        own = take.names.index(fight.fighter) if fight.fighter in take.names else 0
        for body in range(len(actions)) if len(actions) <= 2 else [own]:
            name, action = take.names[body], actions[body]
            column = row.box().column(align=True)
            column.scale_y = 0.8
            column.label(text=shown_name(name), translate=False)
            column.label(text=f"{title(action)} {take.progress[step, body]:.0%}")
            if choice := next_choice(take, step, body):
                column.separator()
                column.label(text=f"Next, on {take.choreography.key_frame(choice[0])}:")
                for likely, chance in choice[1]:
                    column.label(text=f"{chance:.0%}  {title(likely)}")
        self.layout.prop(context.scene.marionette.overlays, "block", text=f"Step {step}")
        column = self.layout.column(align=True)
        column.scale_y = 0.75
        for index, name, numbers in state_block(
            take, step, fight.overlays.block, own if fight.overlays.block == POSE else None
        ):
            split = column.split(factor=0.46)
            split.label(text=f"{index} {name}", translate=False)
            split.label(text="  ".join(f"{number:+.2f}" for number in numbers))


FIRST, LATER = (MARIONETTE_UL_problems, MARIONETTE_PT_problems), (MARIONETTE_PT_overlays, MARIONETTE_PT_state)
