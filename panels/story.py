"""The selected fighter's manners and condition, and who wins."""

import contextlib
from typing import Any

import bpy

from ..backend.errors import MarionetteError
from ..backend.world.choreography.story import MANNERS
from ..marionette_blender.data.rigs import shown_name
from ..marionette_blender.fight import fighters, takes
from ..marionette_blender.fight.properties.note_settings import WOUNDED
from ..marionette_blender.timeline.story_notes import keyed_outcomes
from ..marionette_blender.viewport.conditions import condition_on
from .base import Closed

# The lanes draw each amount in the colour of its icon.
_ICONS = {"hurt": "COLLECTION_COLOR_01", "tired": "COLLECTION_COLOR_05", "wounded": "COLLECTION_COLOR_03"}


class MARIONETTE_PT_story(Closed, bpy.types.Panel):
    bl_label = "Manners and Outcome"

    def draw(self, context: Any) -> None:
        scene = context.scene
        if body := scene.marionette.fighter:
            _draw_manners(self.layout.column(align=True), scene.marionette.story, body)
            _draw_outcome(self.layout.column(align=True), scene, body)
            with contextlib.suppress(MarionetteError):  # no take, or a damaged one, which Simulate reports
                _draw_condition(self.layout.column(align=True), scene, body)


def _draw_manners(layout: Any, settings: Any, body: str) -> None:
    for manner in MANNERS:
        row = layout.row(align=True)
        row.prop(settings, manner)
        key = row.operator("marionette.key_manner", text="", icon="KEY_HLT")
        key.body, key.manner = body, manner
        if manner == WOUNDED:
            layout.prop(settings, "part", text="", placeholder="Wounded Part")


def _draw_outcome(layout: Any, scene: Any, body: str) -> None:
    words = f"{shown_name(body)} Wins on This Frame"
    layout.operator("marionette.key_outcome", text=words, icon="SOLO_ON", translate=False).body = body
    for entry, note in keyed_outcomes(fighters.listed(scene)):
        winner = entry.team.strip() or shown_name(entry.name)
        row = layout.row(align=True)
        row.label(text=f"{winner} wins on frame {note.first}", translate=False)
        row.operator("marionette.remove_outcome", text="", icon="X", emboss=False)


def _draw_condition(layout: Any, scene: Any, body: str) -> None:
    take = takes.load(scene)
    amounts, part = condition_on(take, take.names.index(body), scene.frame_current) if body in take.names else ({}, "")
    if amounts:
        layout.prop(scene.marionette.story, "show_conditions")
    for name, amount in amounts.items():
        where = f" ({part})" if name == WOUNDED and part else ""
        row = layout.row()
        row.label(icon=_ICONS[name])
        row.progress(factor=amount, text=f"{name.title()}{where} {amount:.0%}", translate=False)


CLASSES = (MARIONETTE_PT_story,)
