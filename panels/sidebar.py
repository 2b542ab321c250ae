"""The top and the foot of the Fight tab in the 3D viewport's sidebar."""

from dataclasses import fields
from typing import Any

import bpy

from ..backend.world.choreography.choreography import Rules
from ..marionette_blender.fight.appending import appended
from ..marionette_blender.fight.fight_objects import has_spoiled_bones, is_complete
from ..marionette_blender.fight.inspection import shown_report
from ..marionette_blender.fight.properties.menus import title
from ..marionette_blender.service import jobs
from ..marionette_blender.service.last_warnings import last_warnings
from ..marionette_blender.service.preferences import backend_python, imported_pack, remote_backend
from ..marionette_blender.simulation import auto_simulate
from ..marionette_blender.simulation.choreography_files import EXAMPLES
from ..marionette_blender.simulation.driving import HELP
from .base import Closed, Popover, Section, Sidebar, draw_backend, draw_progress, draw_text


class MARIONETTE_MT_file(bpy.types.Menu):
    """Choreography files, terrain files, the Fight workspace and examples"""

    bl_label = "File"

    def draw(self, context: Any) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        self.layout.operator("marionette.load_choreography", text="Load Choreography...", icon="IMPORT")
        self.layout.operator("marionette.save_choreography", text="Save Choreography...", icon="EXPORT")
        self.layout.operator("marionette.import_terrain", text="Import Terrain...", icon="MESH_GRID")
        self.layout.operator("marionette.open_workspace", icon="WORKSPACE")
        self.layout.separator()
        for path in sorted(EXAMPLES.glob("*.json")):
            self.layout.operator("marionette.load_choreography", text=f"Example: {title(path.stem)}").filepath = str(
                path
            )


class MARIONETTE_PT_fight(Sidebar, bpy.types.Panel):
    bl_label = "Marionette Fights"

    def draw_header_preset(self, context: Any) -> None:
        self.layout.menu("MARIONETTE_MT_file")

    def draw(self, context: Any) -> None:
        layout, fight = self.layout, context.scene.marionette
        layout.use_property_split, layout.use_property_decorate = True, False
        if not is_complete(context.scene) or (jobs.status.error and has_spoiled_bones(context.scene)):
            words = "Use Appended Fight" if appended(context.scene) else "New Fight"
            layout.operator("marionette.new_fight", text="Repair Fight" if fight.version else words, icon="ADD")
        if fight.version:
            row = layout.row(align=True)
            row.prop(fight, "terrain", icon="MESH_GRID")
            row.popover(
                "MARIONETTE_PT_scenery", text="", icon="OUTLINER_COLLECTION" if fight.terrain_collection else "GROUP"
            )
        if jobs.is_busy(jobs.setup):
            draw_progress(layout, jobs.setup, "marionette.cancel_install")
        elif not (remote_backend() or backend_python()):
            layout.operator("marionette.install_backend", icon="IMPORT")
            if jobs.setup.error:
                draw_text(layout, context, jobs.setup.error, alert=True)
        if imported_pack():
            layout.label(text="Pack for non-commercial research", icon="INFO")
        if jobs.status.error:  # here it is in view without scrolling
            draw_text(layout, context, jobs.status.error, alert=True)


class MARIONETTE_PT_scenery(Popover, bpy.types.Panel):
    bl_label = "Terrain Collection"
    bl_description = "More to fight on and among, such as rocks, or a whole level"

    def draw(self, context: Any) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.layout.prop(context.scene.marionette, "terrain_collection")


def _draw_simulate(row: Any, context: Any) -> None:
    if jobs.is_busy():
        draw_progress(row, jobs.status, "marionette.cancel")
    else:
        stale = auto_simulate.stale_frame(context.scene)
        row.operator("marionette.simulate", text="Simulate" + f" from {stale}" * (stale is not None), icon="PLAY")


def draw_in_timeline(menus: Any, context: Any) -> None:
    """In the Timeline's header: on a small screen the sidebar has these below its edge."""
    fight = context.scene.marionette
    if fight.version and fight.show_spans and context.space_data.mode == "TIMELINE":
        menus.layout.separator()
        row = menus.layout.row(align=True)
        row.emboss = "NORMAL"
        row.prop(fight, "keep_rest", toggle=True)
        row.popover("MARIONETTE_PT_time")


class MARIONETTE_PT_simulate(Section, bpy.types.Panel):
    bl_label = "Simulate"

    def draw_header_preset(self, context: Any) -> None:
        if count := len(shown_report(context.scene).problems):
            self.layout.label(text=f"{count} problem" + "s" * (count > 1), icon="ERROR")

    def draw(self, context: Any) -> None:
        layout, fight, status = self.layout, context.scene.marionette, jobs.status
        column = layout.column()  # aligned with the row above, Blender squeezes the last button away
        split = column.split(factor=2 / 3, align=True)
        _draw_simulate(split.row(align=True), context)
        split.prop(fight, "auto", toggle=True)
        row = column.row(align=True)
        row.prop(fight, "keep_rest", toggle=True)
        row.operator("marionette.drive")
        row.popover("MARIONETTE_PT_time", text="Time")
        if jobs.is_busy() and status.subject == jobs.DRIVING:
            draw_text(layout, context, HELP)


class MARIONETTE_PT_output(Section, bpy.types.Panel):
    bl_label = "Output"

    def draw(self, context: Any) -> None:
        row = self.layout.row(align=True)
        row.operator("marionette.bake_camera", icon="CAMERA_DATA")
        row.operator("marionette.playblast")
        self.layout.operator("marionette.export", icon="EXPORT")
        if (stale := auto_simulate.stale_frame(context.scene)) is not None:
            self.layout.label(text=f"The take is stale from frame {stale}", icon="ERROR")
        for warning in last_warnings(context.scene):
            draw_text(self.layout, context, f"Last export: {warning}")


class MARIONETTE_PT_settings(Closed, bpy.types.Panel):
    bl_label = "Settings"

    def draw(self, context: Any) -> None:
        fight, column = context.scene.marionette, self.layout.column(align=True)
        column.prop(fight, "seed")
        column.prop(fight, "temperature")
        column.prop(fight, "separation_cap")
        column.prop(fight, "own_range")
        if fight.own_range:
            row = column.row(align=True)
            row.prop(fight, "frame_start")
            row.prop(fight, "frame_end")
        column.separator()
        for rule in fields(Rules):
            column.prop(fight.rules, rule.name)
        draw_backend(self.layout, context)


OPENING, CLOSING = (MARIONETTE_MT_file, MARIONETTE_PT_scenery, MARIONETTE_PT_fight), (MARIONETTE_PT_settings,)
