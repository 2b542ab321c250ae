"""What ActionGPT and PoseGPT are told about every extra at once. The numbers mean what they do for a named fighter."""

from typing import NamedTuple

import numpy as np

from ..body.actions.playing import BLEND_STEPS
from ..fighters.awareness import BIN_WIDTH, FRESH_STEPS, GAP_BINS, WARNING_SECONDS
from ..geometry.arrays import Array
from ..geometry.neighbours import level_distance
from ..geometry.rotations import bearing, clamp, dot, smoothstep, wrap, yaw_matrix
from ..state import STEP_RATE
from ..terrain.patch import patch_points
from .muster import Muster
from .state import NOBODY, Host

_ALONE_GAP = 10.0
_SHARED_ARC = 0.8 * np.pi  # radians by which two allies on one target want to stand apart
_PATCH = patch_points(np.zeros(3), np.zeros(()))
_SWAY_STEPS = 3.5  # after which a body with a leg of a metre has swayed furthest
_FLINCH_SET_ASIDE = 0.4  # at least
_HIGHEST_AIM = 2.5  # metres
_GAZE_SETTLING = 0.72  # the double pole with which the gaze follows


class Sight(NamedTuple):
    """Each extra's view of its target. Without one, it sees what a named fighter does that is alone."""

    gap: Array  # metres from its root to the target's girth
    bearing: Array  # radians to turn to face it
    exposure: Array  # radians that the target would have to turn to face back
    threat: Array  # seconds to the soonest impact that is aimed at it; 0 for none


def sight_of(muster: Muster, host: Host) -> Sight:
    roots, targets = host.roots, host.target
    has_target = targets != NOBODY
    line = bearing(roots.place[targets] - roots.place)
    exposure = wrap(line + np.pi - roots.yaw[targets])
    gap = level_distance(roots.place, roots.place[targets]) - muster.standoff_from(targets, exposure)
    seconds = host.clocks.steps_to_impact / STEP_RATE
    is_coming = has_target & (seconds > 0) & (seconds < WARNING_SECONDS)
    soonest = np.full(len(muster), np.inf)
    np.minimum.at(soonest, targets[is_coming], seconds[is_coming])
    return Sight(
        gap=np.where(has_target, gap, _ALONE_GAP * muster.scale),
        bearing=has_target * wrap(line - roots.yaw),
        exposure=has_target * exposure,
        threat=np.where(np.isfinite(soonest), soonest, 0.0),
    )


def awareness_rows(muster: Muster, host: Host, sight: Sight) -> Array:
    """(N, AWARENESS_SIZE) for ActionGPT. Routes are the march's business, so it never sees a detour."""
    targets, clocks = host.target, host.clocks
    has_target = targets != NOBODY
    gap = sight.gap / muster.scale
    sideways, _, forwards, _ = host.roots.motion[targets].T
    closing = (forwards * np.cos(sight.exposure) + sideways * np.sin(sight.exposure)) * STEP_RATE
    spread, is_waiting = _among_allies(host, sight)
    x, _, z, turn = at_learned_size(muster, host.roots.motion).T
    no_detour = np.zeros((3, len(muster)))
    columns = [
        *np.exp(-(((gap - np.array(GAP_BINS)[:, None]) / BIN_WIDTH) ** 2)),
        gap / 5,
        np.sin(sight.bearing),
        np.cos(sight.bearing),
        np.tanh(3 * sight.bearing),
        sight.bearing / 2,
        np.sin(sight.exposure),
        np.cos(sight.exposure),
        has_target * np.tanh(closing / np.sqrt(muster.scale) / 4),
        has_target * np.tanh(np.log(muster.girth[targets] / muster.girth)),
        has_target & clocks.plays("attack")[targets],
        has_target & clocks.plays("reaction")[targets],
        ~has_target | host.is_dead[targets],
        sight.threat > 0,
        sight.threat,
        2 * spread,
        is_waiting,
        *no_detour,
        host.effort / 2,
        np.exp(-clocks.ages[:, 0] / FRESH_STEPS),
        clocks.ages[:, 0] < FRESH_STEPS,
        *clamp(8 * np.array([x, z, turn]), -5.0, 5.0),
    ]
    return np.array(columns, np.float32).T


def timings(host: Host, speeds: Array) -> Array:
    """(N, TIMING_SIZE), given the `speeds` (N,) that show."""
    ages = host.clocks.ages[:, 0]
    strides = np.where((ages > 0) | (host.clocks.progress[:, 0] > 0), speeds, 0.0)
    return np.array([strides, 1 - smoothstep((ages + 1) / BLEND_STEPS), np.log(speeds), ages == 0], np.float32).T


def posing_rows(muster: Muster, host: Host) -> Array:
    """PoseGPT's inputs, in the order of `pose_inputs`. The ground that it is shown is the slope under the root."""
    roots, clocks, shares = host.roots, host.clocks, host.clocks.shares
    own_slopes = dot(yaw_matrix(roots.yaw).swapaxes(1, 2), roots.slope[:, None])[..., 0]
    patches = own_slopes[:, :1] * _PATCH[:, 0] + own_slopes[:, 2:] * _PATCH[:, 2]
    motion, last_motion = at_learned_size(muster, roots.motion), at_learned_size(muster, roots.last_motion)
    styles = (shares[..., None] * clocks.styles).sum(1)
    styles[:, -1] *= 2
    gazes = np.stack([3 * host.gaze[0], np.zeros(len(muster))], axis=1)
    blows = 2 * _sways(muster, host, shares), _aims(muster, host, shares), gazes
    parts = patches, 8 * motion, 25 * (motion - last_motion), timings(host, clocks.speeds[:, 0]), *blows, styles
    return clamp(np.concatenate(parts, axis=1, dtype=np.float32), -5, 5)


def turn_gazes(host: Host, sight: Sight) -> None:
    """Each turns its head towards its target, in the actions that leave the head free."""
    is_free = host.clocks.plays("idle", "travel", "guard", "turn")
    wanted = is_free * np.tanh(sight.bearing) * smoothstep(2.5 - np.abs(sight.bearing))
    last, before = host.gaze
    now = (1 - _GAZE_SETTLING) ** 2 * wanted + 2 * _GAZE_SETTLING * last - _GAZE_SETTLING**2 * before
    host.gaze = np.array([now, last])


def at_learned_size(muster: Muster, motion: Array) -> Array:
    """Root motions (N, 4) as they would be for a body of the size that the networks know."""
    slower = np.sqrt(muster.scale)[:, None]
    return np.concatenate([motion[:, :3] / slower, motion[:, 3:] * slower], axis=1)


def _among_allies(host: Host, sight: Sight) -> tuple[Array, Array]:
    """How much each should move left to leave room for others on its target, and whether one of those is attacking."""
    targets, count = host.target, len(host.target)
    has_target = targets != NOBODY

    def of_the_others(values: Array) -> Array:
        return has_target * (np.bincount(targets[has_target], values[has_target], count)[targets] - values)

    lines = sight.bearing + host.roots.yaw
    has_allies = of_the_others(np.ones(count)) > 0
    apart = wrap(lines - np.arctan2(of_the_others(np.sin(lines)), of_the_others(np.cos(lines))))
    spread = -np.copysign(np.maximum(1 - np.abs(apart) / _SHARED_ARC, 0.0), apart) * has_allies
    return spread, of_the_others(1.0 * host.clocks.plays("attack")) > 0


def _sways(muster: Muster, host: Host, shares: Array) -> Array:
    """(N, SWAY_SIZE), as in `Recoil.sway`."""
    recoils = host.recoils
    time = recoils.age / (_SWAY_STEPS * np.sqrt(muster.leg_length))
    push = recoils.strength * time**1.5 * np.exp(1.5 * (1 - time))
    angle = recoils.bearing - host.roots.yaw
    x, z = push * np.sin(angle), push * np.cos(angle)
    high = 2 * recoils.height - 1
    reacting = (shares * muster.repertoire.has_role(host.clocks.actions, "reaction")).sum(1)
    set_aside = clamp(1.2 * (1 + np.cos(angle)), _FLINCH_SET_ASIDE, 1.0)
    return np.stack([x, z, x * high, z * high, reacting * set_aside], axis=1)


def _aims(muster: Muster, host: Host, shares: Array) -> Array:
    """(N, 2), as in `blow_inputs`: a blow should land between the target's hips and its shoulders."""
    attacking = (shares * (muster.repertoire.impacts[host.clocks.actions] > 0)).sum(1)
    targets = np.where(host.target == NOBODY, np.arange(len(muster)), host.target)
    rise = host.roots.place[targets, 1] - host.roots.place[:, 1]
    high = (rise + 0.85 * muster.height[targets]) / muster.scale
    low = np.minimum(np.minimum(rise + muster.leg_length[targets], 0.7 * muster.height) / muster.scale, high)
    low, high = clamp(np.array([low, high]), 0.0, _HIGHEST_AIM)
    return np.stack([attacking * low, attacking * (_HIGHEST_AIM - high)], axis=1)
