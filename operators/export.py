# mypy: disable-error-code="valid-type"
"""Export clips for a game engine, and render a playblast."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from ..backend.world.exchange.export_options import FORMATS, PRESETS, ExportOptions
from ..marionette_blender.export.exporting import export
from ..marionette_blender.export.playblast import render_playblast
from ..marionette_blender.service.last_warnings import keep_warnings
from .base import NeedsTake, Saving

_PRESET_NOTES = {"godot": "For Godot 4.4 or later"}


def _on_preset(options: Any, context: Any) -> None:
    if (browser := context.space_data) and browser.type == "FILE_BROWSER" and browser.params.filename:
        browser.params.filename = Path(browser.params.filename).stem + PRESETS[options.preset]


def _tell(operator: Any, done: str, warnings: list[str]) -> None:
    """The status bar shows only the last report, and not for long, so the Output panel keeps the warnings."""
    operator.report({"INFO"}, done)
    for warning in reversed(warnings):
        operator.report({"WARNING"}, warning)
    keep_warnings(bpy.context.scene, warnings)


class Export(Saving, NeedsTake, bpy.types.Operator):
    """Write the fighters and their motion as glTF, FBX, BVH or USD, by the name's suffix"""

    bl_idname = "marionette.export"
    bl_label = "Export"
    suffix = ".glb"

    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in FORMATS), options={"HIDDEN"})
    preset: EnumProperty(
        name="Engine",
        items=[(name, name.title(), _PRESET_NOTES.get(name, "")) for name in PRESETS],
        update=_on_preset,
    )
    separate: BoolProperty(name="A File Each", description="They share their origin and their start time")
    in_place: BoolProperty(name="In Place", description="Hold each root at the origin, with no root motion")
    with_camera: BoolProperty(name="Include Cameras", description="With those bound to markers, and their cuts")
    with_terrain: BoolProperty(name="Include Terrain")
    with_events: BoolProperty(name="Events File", description="Actions, impacts, hits and footsteps, as JSON")
    at_markers: BoolProperty(name="Cut at Markers", description="A clip from each marker without a camera to the next")
    handles: IntProperty(name="Handles", min=0, description="Frames to add before and after each clip")
    all_bones: BoolProperty(name="All Bones", description="Also controls and mechanisms, which deform nothing")
    own_range: BoolProperty(name="Only These Frames")
    first: IntProperty(name="First", default=1)
    last: IntProperty(name="Last", default=250)

    def run(self, context: Any) -> None:
        switches = (self.separate, self.in_place, self.with_camera, self.with_terrain, self.with_events)
        frames = (self.first, self.last) if self.own_range else None
        options = ExportOptions(self.preset, *switches, frames, self.at_markers, self.handles, self.all_bones)
        warnings: list[str] = []
        names = export(context.scene, Path(bpy.path.abspath(self.filepath)), options, warnings.append)
        _tell(self, f"Exported {', '.join(names)}", warnings)


class Playblast(Saving, NeedsTake, bpy.types.Operator):
    """Render the take through the scene's cameras, in solid shading, with its name, frame numbers and sound"""

    bl_idname = "marionette.playblast"
    bl_label = "Playblast"
    suffix = ".mp4"

    filter_glob: StringProperty(default="*.mp4", options={"HIDDEN"})
    beside: StringProperty(
        name="Beside",
        description="Another take, to show on the right",
        search=lambda _, context, typed: context.scene.marionette.takes.keys(),
        options={"SKIP_SAVE"},
    )

    def run(self, context: Any) -> None:
        warnings: list[str] = []
        render_playblast(context.scene, Path(bpy.path.abspath(self.filepath)), warnings.append, self.beside)
        _tell(self, f"Rendered {self.filepath}", warnings)


CLASSES = (Export, Playblast)
