"""The release had a panel for each body. These draw today's controls for one, and are not registered."""

from typing import Any

import bpy

from ..panels.base import Section
from ..panels.keys import draw_keys


class BodySection(Section):
    body: str

    def draw(self, context: Any) -> None:
        draw_keys(self.layout, context, self.body)


class MARIONETTE_PT_hunter(BodySection, bpy.types.Panel):
    bl_label = "Hunter"
    body = "hunter"


class MARIONETTE_PT_monster(BodySection, bpy.types.Panel):
    bl_label = "Monster"
    body = "monster"
