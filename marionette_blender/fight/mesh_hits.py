"""Whether keyed hits connect on the animator's own meshes, which the simulation knows nothing of."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ...backend.world.planner.hits import sides_of
from ...backend.world.report.report import LANDED, Problem, Report
from ...backend.world.take.take import Take
from ..data import evaluated, units
from ..data.held import STAND_IN
from ..data.meshes import read_mesh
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
            gap = _gap(scene, hit.frame, *sides) if result.landed and hit.reaction != "miss" else 0.0
            if gap > LANDED:
                problems.append(Problem((hit.frame, hit.frame), hit.by, "root", "missed_hit", gap))
                result = replace(result, landed=False, gap=gap, depth=None, as_keyed=False)
            results.append(result if gap <= result.gap else replace(result, gap=gap))
    return Report(report.measures, sorted(problems, key=lambda problem: -problem.size), results)


def _gap(scene: Any, frame: int, attacker: str, target: str) -> float:
    """Metres between the two fighters' meshes and all that they carry; 0 where either shows none.

    A target that shows only a generated weapon shows no body to hit.
    """
    scene.frame_set(frame)
    (points, faces), other = _surface(scene, attacker), _surface(scene, target)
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


def _surface(scene: Any, body: str) -> tuple[list[Any], list[Any]]:
    points, faces = list[Any](), list[Any]()
    for item in _meshes(scene, body):
        played = item.evaluated_get(bpy.context.evaluated_depsgraph_get())
        (vertices, triangles), world = read_mesh(played), np.array(played.matrix_world)
        faces += (triangles + len(points)).tolist()
        points += (vertices @ world[:3, :3].T + world[:3, 3]).tolist()
    return points, faces
