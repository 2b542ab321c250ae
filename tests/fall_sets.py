"""A duel that ends in a fall, and sets of boxes for it."""

import numpy as np

from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.terrain.terrain import Terrain

IDLE = {"frame": 0, "action": "idle"}
HIT = 60
BOX_FACES = [(0, 1, 3), (0, 3, 2), (4, 6, 7), (4, 7, 5), (0, 4, 5), (0, 5, 1), (2, 3, 7), (2, 7, 6), (1, 5, 7), (1, 7, 3), (0, 2, 6), (0, 6, 4)]  # fmt: skip  # noqa: E501


def duel(last=190, on="hunter", weight=1, **hit):
    """The blow goes along Blender's +y, which is the state's -z."""
    fighters = [
        {"name": "a", "body": "hunter", "start": {"at": [0, -3]}, "actions": [IDLE, {**IDLE, "frame": HIT + 15}]},
        {"name": "b", "body": on, "start": {"at": [0, 0]}, "actions": [IDLE], "weight": weight},
    ]
    hits = [{"frame": HIT, "by": "a", "action": "stab", "reaction": "death", **hit}]
    return parse_choreography({"frames": [0, last], "fighters": fighters, "hits": hits})


def boxes(*spans):
    """Each is a pair of limits along the state's x, y and z."""
    corners = [[(x, y, z) for x in xs for y in ys for z in zs] for xs, ys, zs in spans]
    faces = [np.array(BOX_FACES) + 8 * place for place in range(len(spans))]
    return Terrain(np.concatenate(corners).astype(float), np.concatenate(faces))


FLOOR = (-15, 15), (-1, 0), (-15, 15)
