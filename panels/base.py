"""What the panels of the Fight tab share."""

import textwrap
from typing import Any

_CHARACTER_PIXELS = 6.6


class Sidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Fight"
    layout: Any


class Section(Sidebar):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.scene.marionette.version > 0


class Closed(Section):
    bl_options = {"DEFAULT_CLOSED"}


class AfterTake(Sidebar):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.scene.marionette.take is not None


def draw_text(layout: Any, context: Any, message: str, alert: bool = False) -> None:
    column = layout.box().column(align=True)
    column.alert, column.scale_y = alert, 0.8
    width = int((context.region.width / context.preferences.system.ui_scale - 60) / _CHARACTER_PIXELS)
    for line in textwrap.wrap(message[0].upper() + message[1:], max(width, 12)):
        column.label(text=line, translate=False)
