"""The Fight workspace: a viewport with the Fight tab open, over a Timeline that is tall enough for the lanes."""

import contextlib
from collections.abc import Iterator
from typing import Any

import bpy

NAME = "Fight"
_TIMELINE_PIXELS = 222  # for six lanes
_TURN_SECONDS = 0.05


def open_workspace(window: Any) -> None:
    """The first time, it is made of a copy of the window's. Blender lays a screen out between turns."""
    if NAME in bpy.data.workspaces:
        window.workspace = bpy.data.workspaces[NAME]
        return
    steps, address = _building(set(bpy.data.workspaces.keys())), window.as_pointer()
    with bpy.context.temp_override(window=window):
        bpy.ops.workspace.duplicate()

    def turn() -> float | None:
        window = next((each for each in bpy.context.window_manager.windows if each.as_pointer() == address), None)
        if window is None:
            return None
        with bpy.context.temp_override(window=window):
            return next(steps, None)

    bpy.app.timers.register(turn, first_interval=_TURN_SECONDS)


def _building(others: set[str]) -> Iterator[float]:
    for _ in range(100):
        if bpy.context.window.workspace.name not in others:
            break
        yield _TURN_SECONDS
    else:
        return  # the animator has gone to another workspace, which must stay as it is
    bpy.context.window.workspace.name = NAME
    _largest().type = "VIEW_3D"
    for _ in range(len(bpy.context.window.screen.areas)):
        if under := next((each for each in bpy.context.window.screen.areas if _is_under(each, _largest())), None):
            with bpy.context.temp_override(area=under):
                bpy.ops.screen.area_close()
            yield _TURN_SECONDS
    view = _largest()
    share = min(_TIMELINE_PIXELS * bpy.context.preferences.system.ui_scale / view.height, 0.45)
    with bpy.context.temp_override(area=view):
        bpy.ops.screen.area_split(direction="HORIZONTAL", factor=share)
    yield _TURN_SECONDS
    timeline = next((each for each in bpy.context.window.screen.areas if _is_under(each, _largest())), None)
    if timeline is None:
        return
    timeline.ui_type, _largest().spaces.active.show_region_ui = "TIMELINE", True
    _largest().spaces.active.show_region_tool_header = False  # its room goes to the sidebar
    yield _TURN_SECONDS
    for area in (each for each in bpy.context.window.screen.areas if _is_under(each, _largest())):
        for name in ("show_region_ui", "show_region_channels"):
            if getattr(area.spaces.active, name, False):
                setattr(area.spaces.active, name, False)
    yield from _once_drawn()


def _once_drawn() -> Iterator[float]:
    """A sidebar has no tabs before that."""
    for _ in range(20):
        yield 4 * _TURN_SECONDS
        with contextlib.suppress(TypeError, AttributeError):
            for region in (each for each in _largest().regions if each.type == "UI"):
                region.active_panel_category = NAME
            break
    for area in (each for each in bpy.context.window.screen.areas if each.type == "DOPESHEET_EDITOR"):
        with bpy.context.temp_override(area=area, region=next(r for r in area.regions if r.type == "WINDOW")):
            bpy.ops.anim.scene_range_frame()
    _largest().tag_redraw()


def _largest() -> Any:
    return max(bpy.context.window.screen.areas, key=lambda area: area.width * area.height)


def _is_under(area: Any, view: Any) -> bool:
    return bool(area.y < view.y and abs(area.x - view.x) < 5 and abs(area.width - view.width) < 5)
