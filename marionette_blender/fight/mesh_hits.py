"""Whether keyed hits connect on the animator's own meshes, which the simulation knows nothing of."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ...backend.world.choreography.choreography import Hit
from ...backend.world.planner.hits import sides_of
from ...backend.world.report.report import LANDED, Problem, Report
from ...backend.world.take.take import Take
from ..data import evaluated, units
from ..data.held import STAND_IN, meshes_of
from ..data.meshes import read_mesh
from ..props import prop_list
from .picking import fighter_of
from .user_rigs import uses_own_rigs

_MOST_POINTS = 4000  # of the attacker's, from which the distance is taken


def on_own_meshes(scene: Any, take: Take, report: Report) -> Report:
    """A hit that has landed on the pack's bodies is a miss after all, if the meshes that are shown stay apart."""
    keyed = [hit for hit in take.choreography.hits if take.frames[0] <= hit.frame <= take.frames[-1]]
    if not uses_own_rigs(scene):
        return report
    problems, results = list(report.problems), []
    with evaluated.sweeping(scene):
        for hit, result in zip(keyed, report.hits, strict=True):
            sides = (take.names[place] for place in sides_of(hit, take.cast))
            gap = _gap(scene, hit, *sides) if result.landed and hit.reaction != "miss" else 0.0
            if gap > LANDED:
                problems.append(Problem((hit.frame, hit.frame), hit.by, "root", "missed_hit", gap))
                result = replace(result, landed=False, gap=gap, depth=None, as_keyed=False)
            results.append(result if gap <= result.gap else replace(result, gap=gap))
    return Report(report.measures, sorted(problems, key=lambda problem: -problem.size), results)


def _gap(scene: Any, hit: Hit, attacker: str, target: str) -> float:
    """Metres between what strikes, and the target's meshes with all that it carries; 0 where either shows none.

    A target that shows only a generated weapon shows no body to hit.
    """
    scene.frame_set(hit.frame)
    points, faces = _surface(_striking(scene, hit, attacker))
    other = _surface(_meshes(scene, target))
    if not (faces and other[1]) or all(STAND_IN in item for item in _meshes(scene, target)):
        return 0.0
    own, theirs = BVHTree.FromPolygons(points, faces), BVHTree.FromPolygons(*other)
    if own.overlap(theirs):
        return 0.0
    both_ways = ((theirs, points), (own, other[0]))
    nearest = (
        tree.find_nearest(p)[3] for tree, all_of in both_ways for p in all_of[:: 1 + len(all_of) // _MOST_POINTS]
    )
    return float(min(nearest)) * units.metres(scene)


def _meshes(scene: Any, body: str) -> list[Any]:
    shown = (item for item in scene.objects if item.type == "MESH" and item.visible_get())
    return [item for item in shown if fighter_of(scene, item) == body]


def _striking(scene: Any, hit: Hit, attacker: str) -> list[Any]:
    """The meshes of the arrows that are to be seen, of the hit's prop, or else of the attacker."""
    if hit.is_shot:
        return [arrow for arrow in prop_list.arrows_in(scene) if arrow.visible_get() and any(arrow.scale)]
    if hit.prop is None:
        return _meshes(scene, attacker)
    [entry] = prop_list.matching(scene, [hit.prop])
    return meshes_of(entry.item) if entry and prop_list.is_present(entry) else []


def _surface(meshes: list[Any]) -> tuple[list[Any], list[Any]]:
    points, faces = list[Any](), list[Any]()
    for item in meshes:
        played = item.evaluated_get(bpy.context.evaluated_depsgraph_get())
        (vertices, triangles), world = read_mesh(played), np.array(played.matrix_world)
        faces += (triangles + len(points)).tolist()
        points += (vertices @ world[:3, :3].T + world[:3, 3]).tolist()
    return points, faces
