"""An extra's motion as a take of one named fighter, which a lock can then give to that fighter."""

from dataclasses import replace

import numpy as np

from ..body.bodies import Body, layout_of
from ..body.bridge import Pose, pose_points
from ..choreography.choreography import Choreography, Fighter
from ..geometry.arrays import Array
from ..geometry.rotations import rotate, transposed, yaw_matrix
from ..state import write_points, write_root
from .extras import Extra, scene_steps
from .take import FighterMotion, Take


def solo_take(take: Take, extra: Extra, fighter: Fighter, body: Body) -> Take:
    """The take's frames, with the `fighter` alone. Its `body` must have the extra's joints, at about their size."""
    fight = take.choreography
    timing = Choreography(fight.frames, fight.fps, fighters=(replace(fighter, targets=(), pins=(), looks=()),))
    steps = np.array([fight.step_at(timing.frame_at(step)) for step in range(timing.steps)])
    rows = np.minimum(steps.astype(int), len(extra.battle.roots) - 1)
    played, yaws = _pose_at(extra, steps)
    shown, _ = _pose_at(extra, scene_steps(fight))
    points = pose_points(body.skeleton, played)

    layout, facing = layout_of((body,)), yaw_matrix(yaws)
    state = np.zeros((timing.steps, layout.size), np.float32)
    moves = np.diff(played.root, axis=0, prepend=played.root[:1])
    write_root(state, 0, facing, rotate(transposed(facing), moves), layout)
    write_points(state, 0, points, layout=layout)
    return Take(
        choreography=timing,
        cast=(body,),
        terrain=take.terrain,
        state=state,
        origins=played.root[:1],
        actions=extra.battle.actions[rows, extra.place, None],
        progress=extra.battle.progress[rows, extra.place, None].astype(float),
        frames=take.frames,
        bodies=(FighterMotion(played, points, extra.planted[rows], pose_points(body.skeleton, shown), shown),),
    )


def _pose_at(extra: Extra, steps: Array) -> tuple[Pose, Array]:
    poses = extra.poses(steps)
    return poses.pose().as_stored(), poses.yaws
