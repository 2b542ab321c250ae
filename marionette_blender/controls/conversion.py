"""Turns what a rig plays of a take into sparse keys on its controls, and checks them on a copy of the rig."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...backend.progress import Progress
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import length
from .layout import ControlRig
from .matching import Matched, Matcher, Space, joints_of
from .points import Points
from .seams import Seams
from .stage import Channel, Played, Stage, staged
from .thinning import Part, Thinner, Timing, parts_of
from .tracks import Track, without_scale

PLANTED_TOLERANCE = 0.002  # metres
_AIM = 0.95  # of a tolerance that is used, since the controls' effects are only estimates
_PASSES = 0.98  # of a tolerance: a joint that is found further off gets more keys. The rest is for rounding
_MOST_CHECKS = 6
_UNCHANGED = 1e-5  # in any channel: a frame whose values have changed by less is not played again
_TIGHTENING = 0.8  # of that limit, so that one more check is nearly always enough
_LEAST_AIM = 0.05  # of a tolerance


@dataclass(frozen=True)
class Converted:
    parts: list[Part]
    tracks: list[Track]
    gaps: Array  # (F, P) metres between each joint and its place in the take
    allowed: Array  # (F, P) metres
    bones: list[str]  # (P,) that carry those joints


class UnmatchedLimbsError(Exception):
    """The controls that were found cannot be made to play these limbs."""

    def __init__(self, names: set[str]) -> None:
        super().__init__(names)
        self.names = names


def convert(
    layout: ControlRig, timing: Timing, seams: Seams, tolerance: float, fps: float, progress: Progress
) -> Converted:
    """Nothing of the rig is changed. `tolerance` is in metres."""
    take = layout.take
    points = Points(layout)
    allowed = _allowed(layout, points, timing, tolerance)
    tolerances = tolerance, min(tolerance, PLANTED_TOLERANCE)
    switches = {(path, 0): np.full(len(seams.frames), value) for path, value in layout.switches.items()}
    with staged(take.rig, seams.frames, _needed_bones(layout, points)) as stage:
        reference, transforms = stage.play_take()
        progress("Matching the controls", 0.2)
        matcher = Matcher(layout, reference, tolerance)
        tracks = matcher.first_tracks(transforms, timing.stances, fps)
        parts = []
        if take.root:
            root = tracks[take.root] = seams.joined(tracks[take.root])
            parts = parts_of(layout, [root], _as_played(root, reference), points, _without_impacts(timing), tolerances)
            thinned = Thinner(parts, tolerance).thin(_AIM * allowed)
            tracks[take.root] = root.with_values(np.column_stack([thinned[each] for each in root.channels]))
            switches |= thinned
        matched = matcher.matched(stage, tracks, switches)
        _check_limbs(layout, matched, reference, tolerance)
        progress("Choosing keys", 0.5)
        others = [seams.joined(track) for bone, track in matched.tracks.items() if bone != take.root]
        thinner = Thinner(parts_of(layout, others, matched, points, timing, tolerances), tolerance)
        gaps = _thin_and_check(thinner, stage, switches, points, reference, allowed, seams, take.metres)
    every_track = [*others, *([tracks[take.root]] if take.root else [])]
    return Converted([*parts, *thinner.parts], every_track, gaps, allowed, [point.bone for point in points.listed])


def _thin_and_check(
    thinner: Thinner,
    stage: Stage,
    fixed: Mapping[Channel, Array],
    points: Points,
    reference: Played,
    allowed: Array,
    seams: Seams,
    metres: float,
) -> Array:
    """Play the thinned keys, and add more wherever a joint strays. Return the joints' last gaps (F, P) in metres."""
    wanted = points.on(reference)
    aimed = _AIM * allowed
    gaps = np.zeros(allowed.shape)
    checked: Array | float = np.inf  # the values (F, C) that the gaps are of
    has_strayed = np.zeros(len(allowed), bool)
    for _ in range(_MOST_CHECKS):
        thinned = thinner.thin(aimed)
        values = np.column_stack(list(thinned.values()))
        rows = np.abs(values - checked).max(1) > _UNCHANGED
        if rows.any():
            checked = np.where(rows[:, None], values, checked)
            places = points.on(stage.play({**fixed, **thinned}, rows))
            gaps[rows] = metres * length(places - wanted[rows])[..., 0] * points.is_joint
        strays = (gaps > _PASSES * allowed) & ~seams.is_eased[:, None]
        if not strays.any():
            break
        # An estimate that was too low by some factor is held to a limit that is lower by that factor.
        limits = _TIGHTENING * thinner.estimates * allowed / np.maximum(gaps, allowed)
        aimed = np.where(strays, np.clip(limits, _LEAST_AIM * allowed, aimed), aimed)
        # Where that has not helped, the estimates are of no use, and the whole pose is keyed almost exactly.
        is_stubborn = has_strayed & strays.any(1)
        aimed[is_stubborn] = _LEAST_AIM * allowed[is_stubborn]
        has_strayed |= strays.any(1)
    return gaps


def _allowed(layout: ControlRig, points: Points, timing: Timing, tolerance: float) -> Array:
    """Return the metres (F, P) that each point may be from its place in the take."""
    allowed = np.tile(tolerance * points.slack, (len(timing.impacts), 1))
    for limb in (limb for limb in layout.limbs if limb.chain.is_leg):
        is_down = timing.stances[limb.chain.name].is_down
        allowed[np.ix_(is_down, points.of_foot(limb))] = min(tolerance, PLANTED_TOLERANCE)
    return allowed


def _needed_bones(layout: ControlRig, points: Points) -> set[str]:
    named = {name for control in layout.controls for name in (control.bone, control.watched, control.source)}
    in_limbs = {name for limb in layout.limbs for name in (*limb.joints, *limb.pivots)}
    return named | in_limbs | points.bones


def _without_impacts(timing: Timing) -> Timing:
    return replace(timing, impacts=np.zeros_like(timing.impacts))


def _as_played(root: Track, reference: Played) -> Matched:
    """Return the root's space as the take has it."""
    pose = reference[root.control.bone]
    axes = without_scale(pose) @ root.turns.swapaxes(1, 2)
    return Matched({}, {root.control.bone: Space(pose[:, :3, 3], axes, axes)}, reference)


def _check_limbs(layout: ControlRig, matched: Matched, reference: Played, tolerance: float) -> None:
    """A limb that is out of place on most frames has a mechanism that is not understood."""
    unmatched = set()
    for limb in layout.limbs:
        gaps = length(np.array(joints_of(limb, matched.played)) - np.array(joints_of(limb, reference)))
        if layout.take.metres * np.median(gaps.max(0)) > max(tolerance, PLANTED_TOLERANCE):
            unmatched.add(limb.chain.name)
    if unmatched:
        raise UnmatchedLimbsError(unmatched)
