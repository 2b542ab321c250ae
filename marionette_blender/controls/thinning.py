"""Thins the controls' values to a few keys, one part of the body after another, from the torso outwards.

A part's curves share their keys. Each part is told how far the ones before it have moved the joints already.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ...backend.world.exchange.sparse_keys import landmarks
from ...backend.world.exchange.sparse_keys.reduction import Allowance, Landmarks, reduced, repaired
from ...backend.world.exchange.sparse_keys.splines import Spline
from ...backend.world.geometry.arrays import Array
from . import layers
from .layout import ControlRig, IkLimb
from .matching import Matched, Stance
from .points import Points
from .stage import Channel
from .tracks import Track

_SHARES = (1.0, 0.85, 0.7, 0.6)  # of a point's tolerance that a part may use, by how many later parts move it too
_HOLD_SHARE = 0.7  # of a planted foot's tolerance, within which it is held still
_STILL = 0.05  # of the tolerance: a channel that moves nothing further than this is held at one value
_SMALL_EXTREME, _GREAT_EXTREME = (
    3.0,
    25.0,
)  # times the tolerance: a turn that is preferred for a key, and one that gets one
_NEAR = 2  # frames within which a key that is required makes another needless


@dataclass(frozen=True)
class Timing:
    """What happens on F frames."""

    impacts: Array  # (F,)
    stances: Mapping[str, Stance]  # by a leg's name
    is_kept: Array  # (F,) frames at the ends that already have keys, to which the new ones must lead


@dataclass
class Part:
    """The controls that share their keys, with their C channels side by side."""

    name: str
    channels: list[Channel]
    values: Array  # (F, C) that the curves should have
    points: Array  # (N,) the numbers of those that it moves
    effects: Array  # (F, N, 3, C) in metres
    given: Array  # (F, N, 3) metres by which holding channels still has moved those points
    is_contact: Array  # (F,) an impact, or a foot's arrival or departure
    is_held: Array  # (F, C)
    is_extreme: Array = field(default_factory=lambda: np.zeros(0, bool))  # (F,)
    spline: Spline | None = None


class Thinner:
    def __init__(self, parts: list[Part], tolerance: float) -> None:
        self.parts = parts
        self._tolerance = tolerance
        self.estimates = np.zeros(0)  # (F, P) metres by which the keys should move each point

    def thin(self, allowed: Array) -> dict[Channel, Array]:
        """Key every part so that each point stays within the metres `allowed` (F, P), and return what they then play.

        A part that has keys already keeps those, and gets more where it needs them.
        """
        moved = np.zeros((*allowed.shape, 3))
        waiting = np.bincount(np.concatenate([part.points for part in self.parts]), minlength=allowed.shape[1])
        played: dict[Channel, Array] = {}
        for part in self.parts:
            waiting[part.points] -= 1
            shares = np.take(_SHARES, waiting[part.points], mode="clip")
            moved[:, part.points] += part.given
            allowance = Allowance.in_metres(part.effects, moved[:, part.points], shares * allowed[:, part.points])
            if part.spline is None:
                part.spline = reduced(part.values, allowance, self._landmarks(part))
            else:
                part.spline = repaired(part.values, allowance, part.spline)
            values = part.spline.sampled()
            moved[:, part.points] += np.einsum("fpxc,fc->fpx", part.effects, values - part.values)
            played |= dict(zip(part.channels, values.T, strict=True))
        self.estimates = np.linalg.norm(moved, axis=2)
        return played

    def _landmarks(self, part: Part) -> Landmarks:
        """A part's great extremes are those of its widest motion."""
        corners = _ends_of_runs(part.is_held)
        required = corners.any(1) | part.is_contact
        curves = part.values * np.median(np.linalg.norm(part.effects, axis=2).max(1), axis=0)  # in metres
        part.is_extreme = np.zeros(len(curves), bool)
        for curve in curves.T:
            part.is_extreme[landmarks.extremes_of(curve, _SMALL_EXTREME * self._tolerance)] = True
        widest = curves[:, np.abs(np.diff(curves, axis=0)).sum(0).argmax()]
        for row in landmarks.extremes_of(widest, _GREAT_EXTREME * self._tolerance):
            required[row] |= not _is_near(required, row)
        return Landmarks(required, part.is_extreme, corners)


def parts_of(
    layout: ControlRig,
    tracks: list[Track],
    matched: Matched,
    points: Points,
    timing: Timing,
    tolerances: tuple[float, float],
) -> list[Part]:
    """Return the parts of these tracks, each after those that carry it.

    `tolerances` are in metres: that of any joint, and that of a planted foot.
    """
    tolerance, planted_tolerance = tolerances
    metres = layout.take.metres
    places = points.on(matched.played)
    legs = {limb.chain.name: limb for limb in layout.limbs if limb.chain.is_leg}
    limb_names = {limb.chain.name for limb in layout.limbs}
    parts = []
    for name in sorted(dict.fromkeys(track.control.part for track in tracks), key=lambda name: name in limb_names):
        own = [track for track in tracks if track.control.part == name]
        part = _part(name, own, [points.effects_of(each, matched, places, tolerance / metres) for each in own], timing)
        part.effects *= metres
        exact = part.values.copy()
        if name in legs:
            _hold_foot(part, legs[name], points, timing, _HOLD_SHARE * planted_tolerance)
        _hold_still_channels(part, _STILL * planted_tolerance)
        part.given = np.einsum("fpxc,fc->fpx", part.effects, part.values - exact)
        parts.append(part)
    return parts


def _part(name: str, tracks: list[Track], moves: list[tuple[Array, Array]], timing: Timing) -> Part:
    values = np.column_stack([track.values for track in tracks])
    numbers = np.unique(np.concatenate([moved for moved, _ in moves]))
    blocks = []
    for track, (moved, effects) in zip(tracks, moves, strict=True):
        block = np.zeros((len(values), len(numbers), 3, len(track.channels)))
        block[:, np.searchsorted(numbers, moved)] = effects
        blocks.append(block)
    channels = [channel for track in tracks for channel in track.channels]
    given = np.zeros((len(values), len(numbers), 3))
    is_held = np.zeros(values.shape, bool)
    return Part(name, channels, values, numbers, np.concatenate(blocks, axis=3), given, timing.impacts.copy(), is_held)


def _hold_foot(part: Part, limb: IkLimb, points: Points, timing: Timing, within: float) -> None:
    """Hold the foot's control still where it stands, and its roll too where that hardly changes."""
    is_planted = timing.stances[part.name].is_planted
    effects = part.effects[:, points.of_foot(limb)[part.points]]
    bones = [layers.bone_in(path) for path, _ in part.channels]
    of_foot = np.isin(bones, [limb.end])
    with_roll = np.isin(bones, [limb.end, limb.roll])
    may_hold = is_planted & ~timing.is_kept
    for hold in landmarks.holds_in(part.values[:, of_foot], effects[..., of_foot], may_hold, within):
        rows = slice(hold.start, hold.stop)
        is_roll_still = landmarks.is_still(part.values[rows, with_roll], effects[rows][..., with_roll], within)
        columns = with_roll if is_roll_still else of_foot
        part.values[rows, columns] = landmarks.held_value(part.values[rows, columns])
        part.is_held[rows, columns] = True
        part.is_contact[[hold[0], hold[-1]]] = True
    for row in np.flatnonzero(_ends_of_runs(is_planted)):
        part.is_contact[row] |= not _is_near(part.is_contact, row)


def _hold_still_channels(part: Part, within: float) -> None:
    strengths = np.linalg.norm(part.effects, axis=2).max((0, 1))
    is_still = np.ptp(part.values, axis=0) * np.maximum(strengths, np.median(strengths)) <= within
    part.values[:, is_still] = part.values[0, is_still]
    part.is_held[:, is_still] = True


def _ends_of_runs(flags: Array) -> Array:
    """Return where a flag is set along the first axis, but not on both neighbouring frames."""
    inner = np.zeros_like(flags)
    inner[1:-1] = flags[:-2] & flags[2:]
    return flags & ~inner


def _is_near(flags: Array, row: int) -> bool:
    return bool(flags[max(row - _NEAR, 0) : row + _NEAR + 1].any())
