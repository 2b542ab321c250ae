"""What is asked of the feet between steps: one that stands stays where it is, and one that swings clears the ground."""

import math
from typing import NamedTuple

import numpy as np

from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..solver.compiling import compiled_concurrent, compiled_in_place
from ..solver.constraints import FIRM, FOOT, FREE
from ..solver.figure import Figure
from ..solver.ground import Floor, on_frame
from ..solver.ledges import is_by_ledge
from ..solver.placing import Placed, place, sole
from ..solver.solve import Poses
from ..solver.vectors import (
    Vec,
    add,
    as_quat,
    as_vec,
    clamp,
    eased,
    level,
    mix,
    raised,
    size,
    slerp,
    store,
    sub,
    times,
    turned,
    vec,
)

LINGERING = 0.4  # of a step, for which a touch of the ground lasts at least, so that a frame shows it
_CLEARANCE = 0.055  # metres, for a leg of a metre
_SHUFFLE = 0.5  # of that, a step: the travel under which a foot lifts and lands at its own pace
# Powers of time, for a foot that lifts or lands:
_BRISK = 4.0  # on a leg of up to a metre
_UNHURRIED = 3.0  # where frames are so close that they show how it does so
_PONDEROUS = 2.0  # on a long, heavy leg
_SPARSE = 0.3  # steps between frames, from which they do not show that
_LOW_SOFTNESS = 0.004  # of a swinging foot that is just over the ground, where it would be seen to slide
_HIGH_SOFTNESS = 1.0  # and of one that is well clear of the ground


class StepFeet(NamedTuple):
    """A fighter's feet on T steps."""

    prints: Array  # (T, legs) of FOOTPRINT
    planted: Array  # (T, legs)
    lying: Array  # (T,) whether the body touches the ground with no foot planted
    drifts: Array  # (T, legs, 3) by which moving ground carries each foot until the next step


class _Print(NamedTuple):
    place: Vec
    step: int


@compiled_in_place
def swing_clearance(figure: Figure) -> float:
    """Metres under a swinging foot, down to which it may be rounded if the steps have it higher."""
    return _CLEARANCE * math.sqrt(figure.leg_length)


@compiled_concurrent
def foot_tracks(figure: Figure, floor: Floor, feet: StepFeet, places: Array, poses: Poses) -> Array:
    """The constraints (F, legs) on the feet of F `poses`, which lie at these fractional `places` among the steps."""
    tracks = np.empty((len(places), len(figure.legs)), FOOT)
    for frame in range(len(places)):
        before = int(places[frame])
        share = places[frame] - before
        after = min(before + 1, len(feet.planted) - 1)
        power = _lift_power(figure, places, frame)
        placed = place(figure, poses.roots[frame], poses.hips[frame], poses.rotations[frame])
        for leg in range(len(figure.legs)):
            own_share = _retimed(feet, leg, before, share)
            start = after if own_share == 1 else before
            end = before if own_share == 0 else after
            # The prints are moved to where the ground has carried them, or is still to carry them from.
            drift = vec(feet.drifts[before], leg)
            first = _Print(add(as_vec(feet.prints[start, leg].place), times(drift, places[frame] - start)), start)
            last = _Print(add(as_vec(feet.prints[end, leg].place), times(drift, places[frame] - end)), end)
            _track(figure, on_frame(floor, frame), placed, feet, leg, first, last, own_share, power, tracks[frame])
    return tracks


@compiled_in_place
def _lift_power(figure: Figure, places: Array, frame: int) -> float:
    """The power of time by which a foot's travel follows its lift. It is gentler for long legs, and in slow motion."""
    later = min(frame + 1, len(places) - 1)
    spacing = places[later] - places[max(later - 1, 0)]
    briskest = _UNHURRIED + (_BRISK - _UNHURRIED) * eased(spacing / _SPARSE)
    return clamp(_BRISK / figure.leg_length**2, _PONDEROUS, briskest)


@compiled_in_place
def _retimed(feet: StepFeet, leg: int, step: int, share: float) -> float:
    """How far a foot has come, `share` of the way to the next step, if the frames are to show what holds the body up.

    After a step that is down for an instant only, the feet linger. One that takes over from a lying body hurries.
    """
    if step == 0 or step + 1 == len(feet.planted) or _stays_down(feet.planted, step):
        return share
    if feet.planted[step].any() and not _stays_down(feet.planted, step - 1):
        return max(share - LINGERING, 0.0) / (1 - LINGERING)
    if feet.lying[step] and feet.planted[step + 1, leg]:
        return min(share / (1 - LINGERING), 1.0)
    return share


@compiled_in_place
def _stays_down(planted: Array, step: int) -> bool:
    """Whether any foot is planted on both this step and the next."""
    for leg in range(planted.shape[1]):  # noqa: SIM110
        if planted[step, leg] and planted[step + 1, leg]:
            return True
    return False


@compiled_in_place
def _track(
    figure: Figure,
    floor: Floor,
    placed: Placed,
    feet: StepFeet,
    leg: int,
    start: _Print,
    end: _Print,
    share: float,
    power: float,
    track: Array,
) -> None:
    """Write one foot's constraint into `track` (legs,), for a frame `share` of the way between two steps.

    The higher the `power`, the more strictly a foot lifts before it travels.
    """
    first = feet.prints[start.step, leg]
    last = feet.prints[end.step, leg]
    was_down = feet.planted[start.step, leg]
    is_down = feet.planted[end.step, leg]
    clearance = swing_clearance(figure)
    along = rise = share
    if was_down != is_down:  # a foot leaves the ground before it travels, and arrives before it lands
        late = share**power
        early = 1 - (1 - share) ** power
        along = late if was_down else early
        travel = size(level(sub(end.place, start.place)))
        haste = eased(travel / (_SHUFFLE * clearance))  # one that hardly travels need not hurry off the ground
        rise += haste * ((early if was_down else late) - share)
    turn = slerp(as_quat(first.turn), as_quat(last.turn), along)
    at = mix(start.place, end.place, along)
    if was_down or is_down:  # it rolls about the point that touches, and not about its ankle
        _, touch = sole(figure, floor, leg, placed, at, turn)
        arm = mix(turned(as_quat(first.turn), touch), turned(as_quat(last.turn), touch), along)
        at = add(at, sub(arm, turned(turn, touch)))
    room, _ = sole(figure, floor, leg, placed, at, turn)
    height = max(first.gap + rise * (last.gap - first.gap), 0.0)

    foot = track[leg]
    foot.softness = FREE
    foot.clearance = 0.0
    if max(room, first.gap, last.gap) < math.inf:
        if not (was_down and is_down) and is_by_ledge(floor, at, placed.points[ROOT, 1], figure.leg_length):
            # The ground under it may jump between the steps, so it keeps to their heights in the world.
            lift = (rise - along) * (end.place[1] - start.place[1])
            height = max(room + lift, 0.0)
        at = raised(at, height - room)
        foot.clearance = min(height, clearance)
        lifted = eased(min(first.gap, last.gap) / (1.5 * clearance))
        foot.softness = min(_LOW_SOFTNESS / max(1 - lifted, 1e-3) ** 2, _HIGH_SOFTNESS)
        if was_down and is_down:
            foot.softness = FIRM
            foot.clearance = 0.0
    store(foot.turn, turn)
    store(foot.place, at)
