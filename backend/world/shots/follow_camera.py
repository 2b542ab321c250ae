"""The camera that follows a fight: on one side of the fighters, with those who matter in the frame and none hidden."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..body.skeleton import HIPS, ROOT
from ..geometry.arrays import Array
from ..geometry.rotations import UP, bearing, length, yaw_matrix
from ..terrain.sight import Sight
from ..terrain.terrain import Terrain
from .camera import FIELD_OF_VIEW, Camera

_SIDE = np.radians(70)  # from the line between the fighters
_LOOKS_A_SECOND = 4
_WIDEST = np.tan(np.radians(100) / 2)
_MARGIN = 1.15  # of the frame, round the fighters' trunks
_MOST_LIFT = 0.5  # of the level distance. Higher ground is a wall, or a roof over a hole: the detours deal with it
_AROUND_EXCHANGE = 1.5  # seconds
_BESIDE_HEADS = 1.5  # metres either side of the line of sight, within which an extra is in the way
_CLEAR = 0.3  # metres kept between the terrain and the lens
# Each way to leave the usual place: radians round and up, and the share of the distance. None crosses the line.
_DETOURS = np.array(
    list(
        itertools.product(
            np.radians([0, -25, -50, 25, 50, 75, 95]), np.radians([0, -12, 16, 32, 48, 62]), (1.0, 0.65, 0.4)
        )
    )
)
_NEARER = np.array([1.0, 0.85, 0.7, 0.55, 0.4, 0.3])  # shares of a detour's distance
_UNITS = np.array([np.radians(25), np.radians(16), 0.3])  # of each, that cost the same
_STAY_COST, _MOVE_COST, _HIDDEN_COST = 0.04, 0.6, 12.0


@dataclass(frozen=True)
class _Boom:
    """The usual place of the camera on each frame."""

    middle: Array  # (F, 3)
    yaw: Array
    pitch: Array
    distance: Array

    def eyes(self, rows: Array, detours: Array) -> Array:
        """`rows` and `detours` (..., 3) broadcast."""
        pitch = np.minimum(self.pitch[rows] + detours[..., 1], np.radians(82))[..., None]
        away = yaw_matrix(self.yaw[rows] + detours[..., 0])[..., 2] * np.cos(pitch) + np.sin(pitch) * UP
        return self.middle[rows] + away * (self.distance[rows] * detours[..., 2])[..., None]


def follow_cameras(
    points: tuple[Array, ...],
    terrain: Terrain,
    fps: float,
    aspect: float,
    teams: Sequence[int] = (),
    size: float = 1.0,
    engaged: Array | None = None,
    heads: Array | None = None,
) -> list[Camera]:
    """One camera per frame of the fighters' points (F, P, 3).

    It keeps to one side of the line from the first fighter's team to the rest. `size` is 1 for a monster's fight.
    It favours those who are `engaged` (F, N), from shortly before until shortly after, and otherwise shows everyone.
    It keeps above the parts of the `terrain` that move, but does not look for a way past them.
    It also keeps above the `heads` (F, K, 3) of extras.
    """
    wanted = np.ones((len(points[0]), len(points)), bool)
    if engaged is not None:
        wanted = np.stack([_held(each, _AROUND_EXCHANGE * fps) for each in engaged.T], axis=1)
        wanted[~wanted.any(1)] = True
    boom = _usual_boom(points, wanted, terrain, fps, aspect, np.array(teams or range(len(points))), size)
    boom = boom if heads is None else _over_heads(boom, heads, fps)
    trunks = np.stack([_trunk(each) for each in points], axis=1)
    near = terrain.cropped(boom.middle, float(boom.distance.max()))
    sight = Sight(near.vertices.astype(float)[near.triangles])
    detours = _moved_in(boom, _detours(boom, trunks, wanted, sight, fps), trunks, wanted, sight, fps)
    eyes = boom.eyes(np.arange(len(trunks)), detours)
    axes = Camera.looking(eyes, boom.middle, aspect).axes
    framed = np.where(wanted[..., None, None], trunks, boom.middle[:, None, None])
    seen = (framed.reshape(len(eyes), -1, 3) - eyes[:, None]) @ axes
    needed = _MARGIN * (np.abs(seen[..., :2]) / [aspect, 1] / np.maximum(-seen[..., 2:], 1e-3)).max((1, 2))
    usual = np.tan(np.radians(FIELD_OF_VIEW) / 2) / np.sqrt(detours[:, 2])
    wider = _smooth(_held(np.maximum(needed - usual, 0), 0.6 * fps)[:, None], 0.2 * fps)[:, 0]
    degrees = np.degrees(2 * np.arctan(np.minimum(usual + wider, _WIDEST))).round(6).tolist()
    lenses = {each: Camera.looking(eyes[0], boom.middle[0], aspect, each).projection for each in set(degrees)}
    return [Camera(*each) for each in zip(eyes, axes, map(lenses.__getitem__, degrees), strict=True)]


def _trunk(points: Array) -> Array:
    """(F, 2, 3) a fighter's hips, and the middle of its upper half."""
    upper = points[..., 1] >= np.median(points[..., 1], axis=1, keepdims=True)
    return np.stack([points[:, HIPS], (points * upper[..., None]).sum(1) / upper.sum(1)[:, None]], axis=1)


def _usual_boom(
    points: tuple[Array, ...], wanted: Array, terrain: Terrain, fps: float, aspect: float, teams: Array, size: float
) -> _Boom:
    roots = np.stack([each[:, ROOT] for each in points], axis=1)
    centre = (roots * wanted[..., None]).sum(1) / wanted.sum(1, keepdims=True)
    middle = _smooth(centre, 0.5 * fps) + 1.45 * size * UP
    first = np.arange(len(teams)) == 0 if (teams == teams[0]).all() else teams == teams[0]
    line = roots[:, ~first if len(teams) > 1 else first].mean(1) - roots[:, first].mean(1)
    yaw = _smooth(np.unwrap(bearing(line))[:, None], 1.5 * fps)[:, 0] + _SIDE
    # A tail's tip may leave the frame; holding all of it in view would make a smaller fighter tiny.
    reach = 0.62 * np.stack([length(each - middle[:, None]).max(1) for each in points], axis=1)
    apart = np.maximum(length(roots - centre[:, None]) + 2.5 * size, reach)
    spread = _smooth((apart * wanted[..., None]).max(1), 0.7 * fps)
    level = spread / (np.tan(np.radians(FIELD_OF_VIEW) / 2) * min(aspect, 1.45) * np.hypot(1, 0.25))
    away = (yaw_matrix(yaw)[..., 2] + 0.25 * UP) * level
    lift = np.zeros(len(middle))
    for share in (0.4, 0.6, 0.8, 1.0):
        along = middle + share * away
        needed = (terrain.ground(along, middle[:, 1]).height + 1.0 - along[:, 1]) / share
        lift = np.fmax(lift, np.where(needed < _MOST_LIFT * level[:, 0], needed, 0.0))
    height = (away[:, 1:2] + _smooth(_held(lift, 0.6 * fps)[:, None], 0.3 * fps))[:, 0]
    return _Boom(middle, yaw, np.arctan2(height, level[:, 0]), np.hypot(height, level[:, 0]))


def _over_heads(boom: _Boom, heads: Array, fps: float) -> _Boom:
    """The boom, made steeper until it passes over every head that is near its line."""
    offsets = (heads - boom.middle[:, None]) @ yaw_matrix(boom.yaw)
    aside, rises, along = np.moveaxis(offsets, -1, 0)
    is_in_way = (np.abs(aside) < _BESIDE_HEADS) & (along > _BESIDE_HEADS) & (along < boom.distance[:, None] + _CLEAR)
    needed = np.where(is_in_way, np.arctan2(rises + 2 * _CLEAR, along) - boom.pitch[:, None], 0.0).max(1, initial=0.0)
    return replace(boom, pitch=boom.pitch + _smooth(_held(needed, 0.6 * fps)[:, None], 0.3 * fps)[:, 0])


def _detours(boom: _Boom, trunks: Array, wanted: Array, sight: Sight, fps: float) -> Array:
    """(F, 3) the calmest way round whatever would hide a fighter that is `wanted` (F, N)."""
    frames = np.arange(len(trunks))
    rows = np.unique(np.linspace(0, frames[-1], 2 + int(frames[-1] / fps * _LOOKS_A_SECOND)).round().astype(int))
    hidden = np.zeros((len(rows), len(_DETOURS)))
    hidden[:, :1] = _hidden(sight, boom.eyes(rows[:, None], _DETOURS[:1]), trunks[rows], wanted[rows])
    if not hidden.any():
        return np.tile(_DETOURS[0], (len(frames), 1))
    # Away from the trouble, the camera is in its usual place.
    troubled = _held(hidden[:, 0], 2 * _LOOKS_A_SECOND) > 0
    hidden[~troubled, 1:] = 1e3
    hidden[troubled] = _hidden(
        sight, boom.eyes(rows[troubled, None], _DETOURS), trunks[rows[troubled]], wanted[rows[troubled]]
    )
    early = np.stack([_held(each, 1) for each in (hidden * troubled[:, None]).T], axis=1)  # smoothing cuts corners
    chosen = _DETOURS[_cheapest(_HIDDEN_COST * (hidden + 0.5 * early))]
    return _smooth(np.stack([np.interp(frames, rows, each) for each in chosen.T], axis=1), 0.3 * fps)


def _moved_in(boom: _Boom, detours: Array, trunks: Array, wanted: Array, sight: Sight, fps: float) -> Array:
    """The way from one detour to the next may lead behind a pillar. There the camera passes in front of it."""
    if not detours[:, :2].any():
        return detours
    frames, shares = np.arange(len(trunks)), np.ones(len(trunks))
    rows = frames[_hidden(sight, boom.eyes(frames, detours)[:, None], trunks, wanted)[:, 0] > 0]
    nearer = np.c_[np.ones((len(_NEARER), 2)), _NEARER] * detours[rows, None]
    shares[rows] = _NEARER[_hidden(sight, boom.eyes(rows[:, None], nearer), trunks[rows], wanted[rows]).argmin(1)]
    eased = 1 - _smooth(_held(1 - shares, 0.5 * fps)[:, None], 0.2 * fps)
    return np.c_[detours[:, :2], detours[:, 2:] * eased]


def _hidden(sight: Sight, eyes: Array, trunks: Array, wanted: Array) -> Array:
    """(K, C) how badly the fighters' trunks (K, N, 2, 3) are hidden from the eyes (K, C, 3)."""
    # The two lines pass under and over the lens, so that a near miss counts too.
    ends = eyes[:, :, None, None] + _CLEAR * np.outer([-1, 1], UP)
    return (sight.blocked(trunks[:, None], ends).mean(-1) ** 2 * wanted[:, None]).sum(-1)


def _cheapest(costs: Array) -> list[int]:
    """A detour for each row of `costs` (K, C), by Viterbi's algorithm."""
    places = _DETOURS / _UNITS
    moving = _MOVE_COST * ((places[:, None] - places) ** 2).sum(-1)
    costs = costs + _STAY_COST / _MOVE_COST * moving[0]
    total, before = costs[0], []
    for row in costs[1:]:
        before.append((total[:, None] + moving).argmin(0))
        total = (total[:, None] + moving).min(0) + row
    way = [int(total.argmin())]
    for best in reversed(before):
        way.append(int(best[way[-1]]))
    return way[::-1]


def _held(values: Array, rows: float) -> Array:
    """The largest within so many rows. Smoothing that gives a change that comes early, and never jumps."""
    reach = round(rows)
    return np.lib.stride_tricks.sliding_window_view(np.pad(values, reach, mode="edge"), 2 * reach + 1).max(1)


def _smooth(rows: Array, sigma: float) -> Array:
    """Gaussian filter down the first axis of (F, K); `sigma` is in rows."""
    reach = int(3 * sigma) + 1
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    padded = np.pad(rows, ((reach, reach), (0, 0)), mode="edge")
    return np.stack([np.convolve(column, kernel / kernel.sum(), mode="valid") for column in padded.T], axis=1)
