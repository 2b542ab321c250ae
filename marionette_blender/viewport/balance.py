"""The Balance overlay: each fighter's centre of mass, the way that it goes, and what holds it up."""

import numpy as np

from ...backend.world.body.performers.weapons import empty_handed
from ...backend.world.measures.support import NEAR_GROUND, Segments
from ...backend.world.measures.surface import Motion
from .figures import BODY_COLOURS, FAULT, GREEN, WHITE, Figure, Moment

_PATH_SECONDS = 0.5  # either side of the frame


def draw_balance(figure: Figure, now: Moment) -> None:
    """It shows the take, without corrections. The path is magenta while the problem list has it as unsupported."""
    take = now.take
    row = min(max(now.frame - int(take.frames[0]), 0), len(take.frames) - 1)
    reach = round(_PATH_SECONDS * take.choreography.fps)
    rows = slice(max(row - reach, 0), row + reach + 1)
    unsupported = {
        each.body
        for each in now.report.problems
        if each.kind == "unsupported" and each.frames[0] <= now.frame <= each.frames[1]
    }
    for body, skeleton, _ in now.bodies:
        played = take.bodies[body]
        weighed = empty_handed(skeleton) if played.is_weapon_loose[row] else skeleton
        motion = Motion(weighed, played.scene_points[rows], played.scene_pose[rows], take.choreography.fps)
        segments = Segments.of(motion, now.terrain.on(take.frames[rows]))
        path, present = segments.centre, row - rows.start
        under = path[present].copy()
        under[1] = motion.points[present, 0, 1]
        colour = FAULT if take.names[body] in unsupported else BODY_COLOURS[body]
        figure.lines.append((np.stack([path[:-1], path[1:]], axis=1), colour))
        figure.lines.append((np.array([[path[present], under]]), WHITE))
        figure.dots.append((np.array([path[present], under]), WHITE))
        figure.dots.append((segments.places[present, segments.gaps[present] < NEAR_GROUND], GREEN))
