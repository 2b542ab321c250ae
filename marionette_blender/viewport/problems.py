# mypy: disable-error-code="valid-type"
"""The problem list. A click goes to a problem's worst frame, and turns the view to its joint."""

from typing import Any

import bpy
from bpy.props import CollectionProperty, IntProperty, PointerProperty, StringProperty

from ...backend.world.report.problem import advice
from ...backend.world.report.report import Problem, Report, describe
from ..data import units
from ..data.rigs import shown_name
from ..fight.fight_objects import in_scene, objects_of
from ..fight.inspection import shown_report
from ..service import jobs

_VIEW_METRES = 5.0
_listed: list[Report] = []  # at most one


class Row(bpy.types.PropertyGroup):
    """Its name, which the list's filter searches, is the whole problem in words."""

    frame: IntProperty()
    fault: StringProperty()
    advice: StringProperty()


class ProblemList(bpy.types.PropertyGroup):
    rows: CollectionProperty(type=Row)
    index: IntProperty(name="Problem", default=-1, update=lambda listing, context: _on_click(listing, context))


def refresh_soon(context: Any) -> None:
    """A panel may not change data while it draws."""
    report, rows = shown_report(context.scene), context.window_manager.marionette_problems.rows
    current = _listed and _listed[0] is report and len(rows) == len(report.problems)
    if not (current or bpy.app.timers.is_registered(refresh)):
        bpy.app.timers.register(refresh)


def refresh() -> None:
    listing, _listed[:] = bpy.context.window_manager.marionette_problems, [shown_report(bpy.context.scene)]
    listing.rows.clear()
    listing.index = -1
    for problem in _listed[0].problems:
        row, (first, last) = listing.rows.add(), problem.frames
        frames = f"frame {first}" if first == last else f"frames {first} to {last}"
        row.name = f"{problem.body} {problem.joint}, {frames}: {describe(problem)}"
        row.frame, row.fault = first, f"{shown_name(problem.body)} {describe(problem)}"
        row.advice = advice(problem)
    jobs.redraw()


def go_to(context: Any, problem: Problem) -> None:
    scene = context.scene
    scene.frame_set(problem.frames[0] if problem.worst is None else problem.worst)
    if problem.body in scene.marionette.crowds:
        return
    rig = objects_of(scene, problem.body).rig
    if in_scene(scene, rig) and (bone := rig.pose.bones.get(problem.joint)):
        for area in (area for area in (context.screen.areas if context.screen else ()) if area.type == "VIEW_3D"):
            view = area.spaces.active.region_3d
            view.view_location, view.view_distance = rig.matrix_world @ bone.head, _VIEW_METRES / units.metres(scene)
            if view.view_perspective == "CAMERA":
                view.view_perspective = "PERSP"


def _on_click(listing: Any, context: Any) -> None:
    if _listed and 0 <= listing.index < len(_listed[0].problems):
        go_to(context, _listed[0].problems[listing.index])


def register() -> None:
    bpy.utils.register_class(Row)
    bpy.utils.register_class(ProblemList)
    bpy.types.WindowManager.marionette_problems = PointerProperty(type=ProblemList)


def unregister() -> None:
    if bpy.app.timers.is_registered(refresh):
        bpy.app.timers.unregister(refresh)
    del bpy.types.WindowManager.marionette_problems
    bpy.utils.unregister_class(ProblemList)
    bpy.utils.unregister_class(Row)
