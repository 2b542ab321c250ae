"""The mouse in the 3D viewport: dragging a path's points, and aiming a hit."""

from dataclasses import replace
from typing import Any

import bpy
from bpy_extras import view3d_utils

from ..backend.errors import MarionetteError
from ..backend.world.geometry import axes
from ..marionette_blender.data import units
from ..marionette_blender.fight import fighters, picking
from ..marionette_blender.fight.ground import scene_terrain
from ..marionette_blender.fight.properties.menus import title
from ..marionette_blender.service import jobs
from ..marionette_blender.timeline import keying, strip_edits
from ..marionette_blender.viewport import note_points, paths
from .base import NeedsFight, warn_of_reach

_GRIP = 9  # pixels


def _ray(region: Any, event: Any) -> tuple[Any, Any]:
    """Its origin and direction, in Blender's world."""
    at = event.mouse_x - region.x, event.mouse_y - region.y
    return (
        view3d_utils.region_2d_to_origin_3d(region, region.data, at),
        view3d_utils.region_2d_to_vector_3d(region, region.data, at),
    )


class DragPathPoint(NeedsFight, bpy.types.Operator):
    """Drag a point of a fighter's path or a landing over the ground, or a point in the air"""

    bl_idname = "marionette.drag_path_point"
    bl_label = "Drag Path Point"
    bl_options = {"UNDO", "INTERNAL"}

    def invoke(self, context: Any, event: Any) -> set[str]:
        scene, mouse = context.scene, (event.mouse_region_x, event.mouse_region_y)
        if not (scene.marionette.show_paths and context.space_data.overlay.show_overlays and context.region_data):
            return {"PASS_THROUGH"}
        try:
            terrain = scene_terrain(scene, context.evaluated_depsgraph_get())
        except MarionetteError:
            return {"PASS_THROUGH"}

        def pixels_from(point: paths.PathPoint) -> float:
            at = [value / units.metres(scene) for value in point.at]
            pixel = view3d_utils.location_3d_to_region_2d(context.region, context.region_data, at)
            return max(abs(a - b) for a, b in zip(pixel, mouse, strict=True)) if pixel else float("inf")

        # Of two in one place, it is the one that is nearer in time.
        points = [*paths.points_of(scene, terrain), *note_points.points_of(scene, terrain)]
        points.sort(key=lambda each: abs(each.frame - scene.frame_current))
        point = min(points, key=lambda each: round(pixels_from(each), 1), default=None)
        if point is None or pixels_from(point) > _GRIP * context.preferences.system.ui_scale:
            return {"PASS_THROUGH"}
        self._terrain = terrain.on(point.frame)
        self._point, self._from, scene.marionette.fighter_index = point, mouse, point.fighter
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        jobs.redraw()
        far = max(abs(event.mouse_region_x - self._from[0]), abs(event.mouse_region_y - self._from[1]))
        if event.type == "MOUSEMOVE" and (paths.dragged or far >= context.preferences.inputs.drag_threshold_mouse):
            if (at := self._under_mouse(context, event)) is not None:
                paths.dragged[:] = [replace(self._point, at=tuple(axes.to_blender(at).tolist()))]
        elif event.type in ("ESC", "RIGHTMOUSE", "LEFTMOUSE"):
            ended = self.execute(context) if event.type == "LEFTMOUSE" and paths.dragged else {"CANCELLED"}
            self.cancel(context)
            return ended
        return {"RUNNING_MODAL"}

    def _under_mouse(self, context: Any, event: Any) -> Any:
        """In the state's axes. A point in the air keeps its distance from the viewer."""
        scene, mouse = context.scene, (event.mouse_region_x, event.mouse_region_y)
        if self._point.in_the_air:
            depth = [value / units.metres(scene) for value in self._point.at]
            at = view3d_utils.region_2d_to_location_3d(context.region, context.region_data, mouse, depth)
            return units.to_state(scene, at)
        origin, direction = _ray(context.region, event)
        layer = (paths.dragged or [self._point])[0].at[2]
        return paths.ground_along(self._terrain, units.to_state(scene, origin), axes.to_state(direction), layer)

    def run(self, context: Any) -> None:
        scene = context.scene
        for point in paths.dragged:
            if point.note is None and not point.is_landing:
                keying.place_root_key(scene, fighters.names_of(scene)[point.fighter], point.frame, point.at)
            else:
                note_points.place(scene, point)

    def cancel(self, context: Any) -> None:
        paths.dragged.clear()


class AimHit(NeedsFight, bpy.types.Operator):
    """Click a spot on a fighter. It aims the selected hit, or else the one on this frame, which is keyed if need be"""

    bl_idname = "marionette.aim_hit"
    bl_label = "Aim Hit"
    bl_options = {"UNDO", "INTERNAL"}

    def invoke(self, context: Any, event: Any) -> set[str]:
        self._body, self._part = context.scene.marionette.fighter, ""
        try:
            self._others = tuple(each for each in fighters.cast_of(context.scene) if each.name != self._body)
        except MarionetteError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self._region = next(region for region in context.area.regions if region.type == "WINDOW")
        context.window.cursor_modal_set("EYEDROPPER")
        context.window_manager.modal_handler_add(self)
        return self.modal(context, event)

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if event.type == "MIDDLEMOUSE" or event.type.startswith(("WHEEL", "TRACKPAD", "NDOF")):
            return {"PASS_THROUGH"}
        ray, depsgraph = _ray(self._region, event), context.evaluated_depsgraph_get()
        self._on, self._part = picking.spot_along(context.scene, depsgraph, self._others, *ray)
        words = f"Aim at {self._on}: {title(self._part)}" if self._part else "Click a spot on another fighter"
        context.area.header_text_set(f"{words}.   Esc: cancel")
        if not (self._part and event.type == "LEFTMOUSE" and event.value == "PRESS"):
            return {"RUNNING_MODAL"}
        self.cancel(context)
        return self.execute(context)

    def run(self, context: Any) -> None:
        if not getattr(self, "_part", ""):
            raise MarionetteError("aiming needs a click in the viewport; from a script, give key_hit a part")
        frame = strip_edits.aim(context.scene, self._body, self._part, self._on)
        self.report({"INFO"}, f"The hit on frame {frame} is aimed at {self._on}: {title(self._part)}")
        warn_of_reach(self, context.scene, self._body, frame)
        jobs.redraw()

    def cancel(self, context: Any) -> None:
        if context.area:
            context.area.header_text_set(None)
            context.window.cursor_modal_restore()


CLASSES = (DragPathPoint, AimHit)
