"""The add-on's shortcuts. Each passes its event on unless the mouse is over a lane or a path's point."""

from typing import Any

import bpy

_LANES, _VIEW = ("Dopesheet", "DOPESHEET_EDITOR"), ("3D View", "VIEW_3D")
_TWEAK = ("3D View Tool: Tweak", "VIEW_3D")  # that tool takes every press before the viewport's own keymap sees it
_WHEEL = ("View2D", "EMPTY")  # it zooms before an editor's own keymap sees the wheel
_ITEMS: tuple[tuple[tuple[str, str], str, str, str, bool], ...] = (
    (_LANES, "drag_strips", "LEFTMOUSE", "PRESS", False),
    (_LANES, "drag_strips", "LEFTMOUSE", "PRESS", True),
    (_LANES, "ask_for_move", "LEFTMOUSE", "DOUBLE_CLICK", False),
    (_LANES, "ask_for_move", "A", "PRESS", True),
    (_LANES, "edit_strip", "RIGHTMOUSE", "PRESS", False),
    (_LANES, "grab_strips", "G", "PRESS", False),
    (_LANES, "grab_strips", "D", "PRESS", True),
    (_LANES, "delete_strips", "X", "PRESS", False),
    (_LANES, "delete_strips", "DEL", "PRESS", False),
    (_WHEEL, "scroll_lanes", "WHEELUPMOUSE", "PRESS", False),
    (_WHEEL, "scroll_lanes", "WHEELDOWNMOUSE", "PRESS", False),
    (_VIEW, "drag_path_point", "LEFTMOUSE", "PRESS", False),
    (_TWEAK, "drag_path_point", "LEFTMOUSE", "PRESS", False),
)
_added: list[tuple[Any, Any]] = []


def register() -> None:
    config = bpy.context.window_manager.keyconfigs.addon
    for (name, space), operator, key, value, shift in _ITEMS if config else ():
        keymap = config.keymaps.new(name=name, space_type=space)
        item = keymap.keymap_items.new(f"marionette.{operator}", key, value, shift=shift)
        if (key, shift) == ("D", True):
            item.properties.copy = True
        _added.append((keymap, item))


def unregister() -> None:
    while _added:
        keymap, item = _added.pop()
        keymap.keymap_items.remove(item)
