"""How far a grip is from the other fighter's skin, as Godot deforms the two exported meshes."""

import bpy  # noqa: F401  (mathutils can only be imported after it)
import numpy as np
from mathutils.bvhtree import BVHTree


def surfaces(played, row, under=None):
    """Points and triangles on one of the rows that `play.gd` has skinned: all, or those that hang `under` a bone."""
    points, triangles = [], []
    for skin in played["skins"]:
        rest = np.c_[np.reshape(skin["points"], (-1, 3)), np.ones(len(skin["points"]) // 3)]
        binds, weights = (np.reshape(skin[name], (len(rest), -1)) for name in ("binds", "weights"))
        moves = np.reshape(skin["moves"][row], (-1, 4, 3))[binds]
        lines = [line_of(played, bone) for bone in skin["bones"]]
        is_wanted = np.array([under in (None, *line) and "weapon_base" not in line for line in lines])
        is_kept = is_wanted[binds[np.arange(len(rest)), weights.argmax(1)]]
        corners = np.reshape(skin["triangles"], (-1, 3))
        kept, corners = np.unique(corners[is_kept[corners].all(1)], return_inverse=True)
        triangles += (corners.reshape(-1, 3) + len(points)).tolist()
        points += np.einsum("vk,vi,vkij->vj", weights[kept], rest[kept], moves[kept]).tolist()
    return points, triangles


def line_of(played, bone):
    return [bone, *line_of(played, played["parents"][bone])] if bone else []


def gap(holder, bone, held, row):
    """Metres from the holder's skin under that bone to the other's, or 0 where the two cross."""
    points, triangles = surfaces(holder, row, bone)
    theirs = BVHTree.FromPolygons(*surfaces(held, row))
    if theirs.overlap(BVHTree.FromPolygons(points, triangles)):
        return 0.0
    return min(theirs.find_nearest(point)[3] for point in points)


def slips(holder, bone, held, rows):
    """Metres by which the middle of the grip leaves the point of the other's skin that it was nearest to at first."""
    middles = np.array([np.mean(surfaces(holder, row, bone)[0], axis=0) for row in rows])
    nearest = np.linalg.norm(surfaces(held, rows[0])[0] - middles[0], axis=1).argmin()
    apart = np.linalg.norm(middles - [surfaces(held, row)[0][nearest] for row in rows], axis=1)
    return apart - apart[0]
