# mypy: disable-error-code="valid-type"
"""Key a beat list from a Blender text, from a file or from the timeline's markers."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from ..marionette_blender.service import jobs
from ..marionette_blender.simulation.beat_lists import KeyedBeats, key_beats_as_set
from .base import Browsing, NeedsFight


class KeyingBeats(NeedsFight):
    bl_options = {"UNDO"}
    queue = jobs.drafter

    def tell(self, keyed: KeyedBeats) -> None:
        """The Info editor keeps every report, and the status bar shows the last."""
        for frame, words in keyed.beats:
            self.report({"INFO"}, f"Frame {frame}: {words}")
        for warning in keyed.warnings:
            self.report({"WARNING"}, warning)
        self.report({"INFO"}, f"Beats keyed: {len(keyed.beats)}")


class KeyBeats(KeyingBeats, bpy.types.Operator):
    """Turn the text's lines, such as "The hunter slashes the monster, who staggers", into keys"""

    bl_idname = "marionette.key_beats"
    bl_label = "Key Beats"

    def run(self, context: Any) -> None:
        self.tell(key_beats_as_set(context.scene))


class KeyBeatsFromFile(Browsing, KeyingBeats, bpy.types.Operator):
    """Turn a text file with one beat a line into keys"""

    bl_idname = "marionette.key_beats_from_file"
    bl_label = "Key Beats from File"

    filter_glob: StringProperty(default="*.txt;*.md", options={"HIDDEN"})

    def run(self, context: Any) -> None:
        self.tell(key_beats_as_set(context.scene, file=Path(bpy.path.abspath(self.filepath))))


class KeyBeatsFromMarkers(KeyingBeats, bpy.types.Operator):
    """Key the beat that each marker is named after, on that marker's frame. Markers with a camera are left out"""

    bl_idname = "marionette.key_beats_from_markers"
    bl_label = "Key Beats from Markers"

    def run(self, context: Any) -> None:
        self.tell(key_beats_as_set(context.scene, markers=True))


CLASSES = (KeyBeats, KeyBeatsFromFile, KeyBeatsFromMarkers)
