"""A take's extras as scenery, for a painter. Each bone is one mesh, which is shown once for every extra that has it."""

from functools import lru_cache

import numpy as np

from ..body.skeleton import Skeleton, Vector
from ..choreography.choreography import Choreography
from ..choreography.fighters import folded
from ..take.extra_poses import poses_at
from ..take.take import Take
from .extra_meshes import coarse_mesh
from .scenery import Mesh, SceneObject, plain_faces

_DYES = {  # linear RGB
    "red": (0.5, 0.03, 0.02),
    "blue": (0.03, 0.1, 0.5),
    "green": (0.04, 0.3, 0.05),
    "yellow": (0.7, 0.5, 0.03),
    "purple": (0.2, 0.03, 0.35),
    "orange": (0.75, 0.2, 0.02),
    "black": (0.015, 0.015, 0.02),
    "white": (0.8, 0.8, 0.78),
}


def dye_of(choreography: Choreography, crowd: int) -> Vector:
    """The colour that a crowd or its team is named after, or else one for each team in turn."""
    own = choreography.crowds[crowd]
    named = [_DYES[word] for word in folded(f"{own.name} {own.team or ''}").split() if word in _DYES]
    return named[0] if named else list(_DYES.values())[choreography.crowd_teams[crowd] % len(_DYES)]


def extras_on(take: Take, frame: int) -> list[SceneObject]:
    battle, objects = take.battle, []
    for troop in battle.troops if battle else ():
        assert battle
        rows = np.arange(len(troop.members))
        poses = poses_at(battle, troop, np.full(len(rows), take.choreography.step_at(frame)), rows)
        places = np.concatenate([poses.sizes[:, None, None, None] * poses.posture.turns, poses.points[..., None]], -1)
        crowds = battle.crowds[troop.members]
        for crowd in np.unique(crowds).tolist():
            meshes = _bone_meshes(troop.body.skeleton, dye_of(take.choreography, crowd))
            objects += [SceneObject(mesh, places[crowds == crowd, joint]) for joint, mesh in meshes.items()]
    return objects


@lru_cache(maxsize=64)
def _bone_meshes(skeleton: Skeleton, dye: Vector) -> dict[int, Mesh]:
    """By their joints, from which their vertices are counted."""
    whole, meshes = coarse_mesh(skeleton, dye), {}
    for joint in np.unique(whole.joints).tolist():
        used, triangles = np.unique(whole.triangles[whole.joints[whole.triangles[:, 0]] == joint], return_inverse=True)
        triangles = triangles.reshape(-1, 3)
        faces = plain_faces(triangles, whole.colours[used][triangles[:, 0]])
        meshes[joint] = Mesh((whole.vertices[used] - skeleton.rest[joint]).astype(np.float32), (faces,))
    return meshes
