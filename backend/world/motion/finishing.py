"""The finishing pass: from 20 steps a second to one rigid, grounded pose per scene frame. It has no weights."""

from collections.abc import Sequence

import numpy as np

from ...progress import Progress, silent
from ..body.bodies import Bodies
from ..choreography.choreography import Choreography
from ..geometry.arrays import Array
from ..planner.commands import Plan
from ..planner.loops import travels
from ..take.take import Contact, FighterMotion, Take
from ..terrain.terrain import Terrain
from .aiming import bend, landed
from .frames.finisher import Finisher, Stepped
from .frames.landing import land_blows
from .frames.notes import close_loop, meet_looks, meet_pins, meet_poses
from .frames.performers import finish_performers

_RUN_IN_SECONDS = 2.0  # finished again before an edit, because a hit or a lock there may still be fading out
_AIMING_ROUNDS = 3  # the ground, and a hit that the target lands at the same time, can undo part of a bend


def finish_take(
    choreography: Choreography,
    cast: Bodies,
    terrain: Terrain,
    plan: Plan,
    steps: Sequence[Stepped],
    actions: Array,
    base: Take | None = None,
    first_step: int = 0,
    progress: Progress = silent,
    contacts: Sequence[Contact] = (),
) -> tuple[FighterMotion, ...]:
    """Every fighter on every scene frame. The frames that lie before `first_step` are those of `base`."""
    every = choreography.scene_frames
    kept = sum(choreography.step_at(frame) <= first_step - 1 for frame in base.frames[: len(every)]) if base else 0
    frames = every[max(kept - round(_RUN_IN_SECONDS * choreography.fps), 0) :]
    bodies = []
    for index, body in enumerate(cast):
        locked = [span for span in plan.locked if span.body == index]
        bodies.append(Finisher(choreography, index, body.skeleton, terrain, steps[index], frames, locked, progress))
    for index, track in enumerate(choreography.tracks):
        meet_looks(bodies, cast, index, track)
    for strike in list(landed(plan.strikes, contacts).values()) * _AIMING_ROUNDS:
        progress("Finishing", 1.0)
        swinging = actions[int(strike.at), strike.attacker] == strike.action.id
        if swinging and strike.hit.reaction != "miss" and strike.hit.frame >= frames[0]:
            stance = tuple(body.points_on(strike.hit.frame) for body in bodies)
            bodies[strike.attacker].aim(strike, stance[strike.attacker], bend(cast, strike, stance))
    if choreography.rules.bodies:
        progress("Finishing", 1.0)
        land_blows(bodies, cast, actions, contacts, plan.strikes)
    finish_performers(bodies, cast, actions, plan.strikes)
    for index, track in enumerate(choreography.tracks):
        meet_poses(bodies[index], cast[index], track.poses)
    for index, track in enumerate(choreography.tracks):
        meet_pins(bodies, cast, index, track.pins, track.poses)
    for index, track in enumerate(choreography.tracks):
        meet_looks(bodies, cast, index, track, again=True)
        if choreography.loop:
            opening = base.bodies[index].scene_pose if base and kept > 1 else bodies[index].pose
            close_loop(bodies[index], opening[np.arange(min(2, len(every)))], travels(choreography, index))
    for finisher in bodies:
        finisher.hold_still()
    return tuple(body.fighter_motion(every, base, kept) for body in bodies)
