"""From a choreography to a take."""

import numpy as np

from ..progress import Progress, silent
from ..world.bridge import pose_points, world_points
from ..world.choreography import Choreography
from ..world.finishing import finish, scene_frames
from ..world.planner import plan
from ..world.state import root_rotation
from ..world.take import TERRAIN_MARGIN, Performance, Take
from ..world.terrain import Terrain
from .networks import Dynamics
from .rollout import Rollout


def simulate(dynamics: Dynamics, choreography: Choreography, terrain: Terrain, progress: Progress = silent) -> Take:
    planned = plan(choreography, dynamics.cast, terrain)
    rollout = Rollout(dynamics, choreography, terrain, planned)
    rows = []
    for commands in planned.commands:
        rows.append(rollout.advance(commands))
        progress("Simulating", len(rows) / len(planned.commands))

    state = np.stack([row.state for row in rows])
    bodies = []
    for index, body in enumerate(dynamics.cast):
        points = world_points(state, rollout.origins[index], index)
        planted = np.stack([row.planted[index] for row in rows])
        pose = finish(choreography, index, body.skeleton, terrain, points, root_rotation(state, index), planted)
        bodies.append(Performance(points, planted, pose_points(body.skeleton, pose), pose))
    return Take(
        choreography,
        dynamics.cast,
        terrain.cropped(np.concatenate([body.points[:, 0] for body in bodies]), TERRAIN_MARGIN),
        state,
        rollout.origins,
        np.array([[now.action.id for now in row.playing] for row in rows], np.int32),
        np.array([[now.progress for now in row.playing] for row in rows]),
        scene_frames(choreography),
        tuple(bodies),
    )
