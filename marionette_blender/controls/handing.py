"""Hands frames of a take over to a rig's controls: finds those, converts the motion, and writes the Blender action."""

import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...backend.errors import warn
from ...backend.progress import Progress
from ...backend.world.geometry.arrays import Array
from ..data.curves import curves_of, new_curve
from . import added_bones, key_writing, layers
from .conversion import Converted, UnmatchedLimbsError, convert
from .discovery import find_controls
from .layout import ControlRig, TakeRig
from .seams import Seams
from .stage import Channel
from .thinning import Timing

_SWITCH_GROUP = "Switches"


@dataclass(frozen=True)
class Request:
    take: TakeRig
    rigify_switches: Mapping[str, float]  # by data path; empty for any other rig
    seams: Seams
    timing: Timing
    tolerance: float  # metres
    fps: float
    name: str  # for a new Blender action


def span_of(rig: Any) -> tuple[int, int] | None:
    """Return the first and the last frame that the rig's hand-over has keys on, or None if it has none."""
    player = layers.player_of(rig)
    if player is None or not curves_of(player):
        return None
    first, last = player.action.curve_frame_range
    return round(first), round(last)


def fit_to_take(rig: Any, frames: Array) -> None:
    """Let a take with these frames play wherever the rig's hand-over, if it has one, does not reach."""
    if span := span_of(rig):
        layers.show_take_outside(rig, span[0] > frames[0] or span[1] < frames[-1])


def seams_for(rig: Any, first: int, last: int, bounds: tuple[int, int], blend: int) -> Seams:
    """Return the frames to work on, within the take's `bounds`.

    A hand-over is one stretch, so they reach as far as the frames that it has already.
    """
    span = span_of(rig)
    if span is None:
        return Seams(np.arange(first, last + 1), {}, False, False, blend)
    first = max(min(first, span[1] + 1), bounds[0])
    last = min(max(last, span[0] - 1), bounds[1])
    curves = {
        (each.data_path, each.array_index): each for each in curves_of(layers.player_of(rig)) if each.keyframe_points
    }
    keeps_before = span[0] < first
    keeps_after = span[1] > last
    frames = np.arange(first - keeps_before, last + keeps_after + 1)
    return Seams(frames, curves, keeps_before, keeps_after, blend)


def hand_over(request: Request, progress: Progress) -> Any:
    """Return the Blender action that has the keys. If that cannot be made, the rig is left as it was."""
    rig = request.take.rig
    is_first = layers.player_of(rig) is None
    if is_first:
        layers.switch_to_take(rig)
    try:
        layout, converted = _converted(request, progress)
    except BaseException:
        if is_first:
            added_bones.remove_all(rig)
        raise
    first = int(request.seams.frames[0])
    if is_first:
        layers.begin(rig, request.name, layout.switches, first)
    player = layers.player_of(rig)
    _keep_copy_if_polished(player)
    layers.set_playing(rig, True)
    _write(player, layout, converted, request.seams)
    player.action[layers.HANDED_OVER]["keys"] = keys_digest(player)
    player.action.update_tag()
    rig.update_tag(refresh={"TIME"})
    _warn_of_gaps(converted, request)
    return player.action


def keys_digest(player: Any) -> str:
    """Return a text that changes whenever the keys that are played do."""
    digest = 0
    for curve in curves_of(player):
        digest = zlib.crc32(key_writing.read_keys(curve).tobytes(), digest)
    return f"{digest:08x}"


def _converted(request: Request, progress: Progress) -> tuple[ControlRig, Converted]:
    failures: Counter[str] = Counter()
    take = request.take
    while True:
        layout = find_controls(take, request.rigify_switches, failures)
        if layers.player_of(take.rig):
            layers.keep_switches(take.rig, layout.switches, int(request.seams.frames[0]))
        try:
            converted = convert(layout, request.timing, request.seams, request.tolerance, request.fps, progress)
        except UnmatchedLimbsError as error:
            failures.update(error.names)
        else:
            _warn_of_limbs(layout, set(failures))
            return layout, converted


def _warn_of_limbs(layout: ControlRig, failed: set[str]) -> None:
    rig = layout.take.rig
    with_ik = {limb.chain.name for limb in layout.limbs}
    if in_fk := ", ".join(chain.name for chain in layout.take.chains if chain.name not in with_ik):
        cause = "no IK was found that plays them" if added_bones.can_add_to(rig) else "a linked armature gets no bones"
        warn(f"these limbs of {rig.name} are keyed in FK, since {cause}: {in_fk}")
    if replaced := ", ".join(sorted(failed & with_ik)):
        warn(f"these limbs of {rig.name} got new controls, since its own IK cannot play the take: {replaced}")


def _keep_copy_if_polished(player: Any) -> None:
    action = player.action
    if action[layers.HANDED_OVER].get("keys") not in (None, keys_digest(player)):
        copy = action.copy()
        copy.name = f"{action.name} Before"
        copy.use_fake_user = True
        warn(f"the keys as you had polished them are kept in the Blender action {copy.name!r}")


def _write(player: Any, layout: ControlRig, converted: Converted, seams: Seams) -> None:
    first, last = int(seams.frames[0]), int(seams.frames[-1])
    new: dict[Channel, tuple[str, Array]] = {}
    for part in converted.parts:
        for column, channel in enumerate(part.channels):
            new[channel] = layers.bone_in(channel[0]), key_writing.keys_of(part, column, first)
    for path, value in layout.switches.items():
        new[path, 0] = _SWITCH_GROUP, key_writing.stepped_keys((first, last), value)
    rewritings = {
        channel: each for track in converted.tracks for channel, each in seams.later_rewritings(track).items()
    }
    existing = {(curve.data_path, curve.array_index): curve for curve in curves_of(player)}
    for channel, (group, keys) in new.items():
        if not seams.is_kept.any():
            key_writing.write_keys(existing.get(channel) or new_curve(player, *channel, group), keys)
        elif curve := seams.curves.get(channel):  # one that the animator has deleted would change the kept frames
            keys = key_writing.spliced(curve, keys, seams.keeps_before, seams.keeps_after, rewritings.get(channel))
            key_writing.write_keys(curve, keys)


def _warn_of_gaps(converted: Converted, request: Request) -> None:
    seams, name = request.seams, request.take.rig.name
    for row in np.flatnonzero(seams.is_kept).tolist():
        jump = converted.gaps[row].max()
        if jump > 2 * request.tolerance and not seams.blend:
            frame = seams.frames[row]
            warn(f"{name} jumps by {100 * jump:.0f} cm beside frame {frame}; widen the range, or set Blend")
    excess = converted.gaps / converted.allowed * ~seams.is_eased[:, None]
    if excess.max() > 1:
        row, point = np.unravel_index(excess.argmax(), excess.shape)
        gap = f"{1000 * converted.gaps[row, point]:.0f} mm from the take on frame {seams.frames[row]}"
        warn(f"the controls of {name} leave {converted.bones[point]} {gap}; look for a limit or a constraint on it")
