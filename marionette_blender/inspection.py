"""Which joints are under the ground now: on the armatures as evaluated, against the terrain as it is."""

from dataclasses import dataclass
from typing import Any

from ..backend.errors import MarionetteError
from ..backend.world import axes
from ..backend.world.clearance import joint_clearance
from ..backend.world.metrics import SHALLOW
from ..backend.world.rotations import Array
from .fight import in_scene, objects_of
from .ground import scene_terrain
from .preferences import current_pack
from .rigs import joint_positions


@dataclass(frozen=True)
class Penetration:
    body: str
    joint: str
    position: Array  # in Blender's world
    depth: float  # metres, of the capsule that ends at the joint


def penetrations(scene: Any, depsgraph: Any) -> list[Penetration]:
    """Deepest first. Empty without a take, or when the terrain or the pack cannot be read; Simulate reports those."""
    if scene.marionette.take is None:
        return []
    found = []
    try:
        terrain = scene_terrain(scene, depsgraph)
        for body in current_pack().cast:
            rig = objects_of(scene, body.name).rig
            points = joint_positions(rig.evaluated_get(depsgraph), body.skeleton) if in_scene(scene, rig) else None
            if points is not None:
                depths = -joint_clearance(body.skeleton, terrain, points[None])[0]
                rows = zip(body.skeleton.names, axes.to_blender(points), depths.tolist(), strict=True)
                found += [Penetration(body.name, name, at, depth) for name, at, depth in rows if depth > SHALLOW]
    except MarionetteError:
        return []
    return sorted(found, key=lambda penetration: -penetration.depth)
