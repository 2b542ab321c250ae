"""One fighter's draft: the motion that the solve starts from, and what is asked of it alone on each moment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..body.bodies import Body
from ..body.bridge import Pose
from ..body.performers.outfit import is_clip
from ..body.skeleton import Skeleton
from ..choreography.choreography import LEAST_FALLING_WEIGHT, Choreography
from ..geometry.arrays import Array
from ..solver.constraints import free_feet
from ..solver.solver import Solver, arrays_of
from ..take.take import Contact
from ..terrain.terrain import Terrain
from .curves import blended, cubic_weights, linear_weights
from .flights import Flights, flights_of, unplanted_steps
from .foot_tracks import StepFeet, foot_tracks, swing_clearance
from .moments import Moments
from .rounding import SHARP, rounding_weights
from .steps import Steps
from .swings import eased_swings

_MARGIN_STEPS = 6  # before the first moment, that curves and easing read
_FIRMEST_SWING = 0.002  # the least softness of a foot in the air
_SLOW = 0.25  # steps between two moments, under which a root that went in straight lines would show its corners


@dataclass(frozen=True)
class Draft:
    """Its arrays have a row for each of M moments, and are changed in place."""

    body: Body
    solver: Solver
    reference: Pose  # what the solve departs from as little and as smoothly as it can
    poses: Pose  # the result. Until a moment is solved, only the joints that are held count
    freedom: Array  # (M, P) 1, or 0 for a joint that is held. The root's is that of the hips' place
    feet: Array  # (M, legs) their constraints
    flights: Flights
    plays_clip: Array  # (M,) whether the motion is the animator's own
    is_empty_handed: Array  # (M,) whether its weapon is loose

    @property
    def skeleton(self) -> Skeleton:
        return self.body.skeleton

    def solver_on(self, frames: Array, is_empty_handed: bool) -> Solver:
        """The solver for a run of scene frames. A weapon that is loose is not pushed by the terrain."""
        return (self.solver.without_weapon if is_empty_handed else self.solver).on(frames)

    def hold(self, rows: Array, poses: Pose) -> None:
        """Make these the poses of those rows, whatever else is asked."""
        self.poses.put(rows, poses)
        self.reference.root[rows] = poses.root
        self.reference.rotations[rows, 0] = poses.rotations[:, 0]
        self.freedom[rows] = 0.0

    def free_leg(self, rows: Array | slice, joint: int) -> None:
        """If a joint is part of a leg, let that foot leave its track on these rows."""
        for index, leg in enumerate(self.skeleton.legs):
            if self.skeleton.ancestry[joint, leg.upper]:
                self.feet[rows, index] = free_feet()


def draft_of(
    choreography: Choreography,
    terrain: Terrain,
    moments: Moments,
    steps: Steps,
    index: int,
    contacts: Sequence[Contact],
    is_posing: Array,
) -> Draft:
    """The fighter's steps, rounded and interpolated, with its feet and its flights. It knows no keys yet.

    On the steps (T,) on which it `is_posing`, a pose key has its legs, and so nothing there is a flight.
    """
    rules, solver = choreography.rules, Solver(steps.body.skeleton, terrain)
    first = max(int(moments.steps[0]) - _MARGIN_STEPS, 0)
    poses, planted = steps.pose[first:].widened(), steps.planted[first:]
    places = moments.steps - first
    rounded = poses
    if rules.inertia:
        weights = rounding_weights(steps, index, contacts)[first:]
        firsts = np.arange(len(weights)) - len(SHARP) // 2
        rounded = blended(poses, firsts, weights, np.tile(SHARP, (len(weights), 1)))
    reference = _interpolated(rounded, moments.steps, first)

    is_clips = steps.playing([action for action in steps.body.actions if is_clip(action)])[first:]
    feet = free_feet(len(moments), len(solver.figure.legs))
    flights = Flights.none(len(moments))
    if rules.feet:
        step_frames = choreography.frame_at(np.arange(first, len(steps.planted)))
        on_steps, on_moments = solver.on(step_frames), solver.on(moments.frames)
        prints = on_steps.footprints_of(poses)
        drifts = _drifts(on_steps.terrain, prints, poses, choreography.frame_at(first + 1 + np.arange(len(prints))))
        if rules.inertia:
            prints = eased_swings(prints, planted, swing_clearance(solver.figure))
        is_limp = _limp_steps(choreography, steps, index)[first:]
        may_fly = ~(planted.any(1) | is_clips | is_posing[first:] | is_limp)
        unplanted = unplanted_steps(on_steps, poses, may_fly)
        flights = flights_of(on_moments, unplanted, first, moments.steps, reference)
        step_feet = StepFeet(prints, np.ascontiguousarray(planted), unplanted.is_lying, drifts)
        feet = foot_tracks(solver.figure, on_moments.floor, step_feet, places, arrays_of(reference))
        _firm_up_swings(feet, steps.body.scale)
        feet[is_limp[np.ceil(places).astype(int)] & is_limp[places.astype(int)]] = free_feet()
    freedom = np.ones(reference.rotations.shape[:2], np.float32)
    plays_clip = is_clips[places.astype(int)]
    is_empty_handed = steps.is_empty_handed[moments.steps.astype(int)]
    return Draft(
        steps.body, solver, reference, reference.widened(), freedom, feet, flights, plays_clip, is_empty_handed
    )


def _drifts(terrain: Terrain, prints: Array, poses: Pose, next_frames: Array) -> Array:
    """Metres (T, legs, 3) that the ground under each footprint moves until the next step."""
    places = prints["place"]
    if not terrain.movers:
        return np.zeros(places.shape)
    return terrain.carried(places, terrain.ground(places, poses.root[:, 1:2]).mover, next_frames) - places


def _firm_up_swings(feet: Array, scale: float) -> None:
    """Make the swinging `feet` of a small fighter keep to their tracks as well as those of its body's own size do.

    A foot's miss counts in metres, and its steps are quicker, so smoothing would otherwise drag it along the ground.
    """
    is_swinging = feet["softness"] > _FIRMEST_SWING
    firmer = feet["softness"][is_swinging] * min(scale, 1.0) ** 4
    feet["softness"][is_swinging] = np.maximum(firmer, _FIRMEST_SWING)


def _limp_steps(choreography: Choreography, steps: Steps, index: int) -> Array:
    """(T,) whether a rag doll has the fighter. Its feet then have no tracks, and its flights are arcs already."""
    is_falling = steps.playing(steps.body.actions.with_role("fall", "death")) & ~steps.planted.any(1)
    return is_falling & (choreography.weights[index] >= LEAST_FALLING_WEIGHT)


def _interpolated(poses: Pose, steps: Array, first: int) -> Pose:
    """The poses at fractional `steps`, from those of the whole steps from `first` on.

    The joints follow a curve. The root goes in straight lines, which never overshoot a stop, except in slow motion.
    """
    before = steps.astype(int)
    shares = steps - before
    curve = cubic_weights(shares)
    is_slow = np.diff(steps, append=np.inf) < _SLOW
    is_slow[-1] = is_slow[-2:].any()  # the last goes as the one before it
    return blended(poses, before - first - 1, curve, np.where(is_slow[:, None], curve, linear_weights(shares)))
