"""The candidate cameras of an exchange: where each one stands and what it aims at, as the fighters move."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import UP, cross, dot, yaw_matrix
from ..terrain.terrain import Terrain
from .exchanges import SLOT_SECONDS, Exchange
from .figures import Figure
from .moments import Moments
from .setups import BEARINGS, SETUP_OF, SETUPS, Framing, Kind, Setup

_EYE_SECONDS, _AIM_SECONDS = 0.7, 0.3  # of smoothing. A camera pans sooner than it travels
_HOLD_SECONDS = 0.4  # either way, for which the frame keeps room for a movement
_BLOW_SECONDS = 0.5  # either side of a blow, for which its point is framed
_OVER_GROUND = 0.45  # metres that a lens is lifted to
_MOST_LIFT = 2.5  # metres. Higher ground is a wall or a roof, and no camera climbs on it
_CLOSE_RADIUS = 0.27  # of the height of the smaller fighter: what a close shot shows round the impact
_CLOSE_REACH = 1.0  # of that height, within which a head is framed with the impact
_SHOULDER_ROOM = 0.75  # of a fighter's height, that a camera keeps behind its head
_BIG = 1.3  # times its opponent's height, from which a beast is big
_GIANT = 2.3  # metres, from which any fighter is


@dataclass(frozen=True, eq=False)
class Candidates:
    """C cameras, with a key on each of the exchange's K edges. They are upright, and keep their lenses."""

    exchange: Exchange
    eyes: Array  # (K, C, 3) metres
    aims: Array  # (K, C, 3)
    half_frames: Array  # (C, 2) half the picture's width and height, at a distance of 1
    subjects: Array  # (C, N) whether each camera is of each fighter. One that is of nobody cannot be used

    def at(self, rows: Array, cameras: Array | slice = slice(None)) -> tuple[Array, Array]:
        """Return some cameras' eyes and aims (R, C, 3), on a quadratic B-spline of their keys."""
        edges, last = self.exchange.edges, len(self.eyes) - 1
        slots = np.searchsorted(edges, rows, side="right") - 1
        along = slots + (rows - edges[slots]) / (edges[slots + 1] - edges[slots])
        nearest = np.rint(along).astype(int)
        beyond = (along - nearest)[:, None]
        weights = np.c_[(0.5 - beyond) ** 2 / 2, 0.75 - beyond**2, (0.5 + beyond) ** 2 / 2]
        keys = np.clip(nearest[:, None] + [-1, 0, 1], 0, last)
        chosen = np.arange(len(SETUP_OF))[cameras]
        eyes, aims = (
            np.einsum("rk,rkcx->rcx", weights, each[keys[..., None], chosen]) for each in (self.eyes, self.aims)
        )
        return eyes, aims


@dataclass(frozen=True)
class _Framed:
    """Balls that a setup holds in its frame."""

    centres: Array  # (K, M, 3)
    radii: Array  # (M,)


def candidates_for(
    exchange: Exchange, figures: Sequence[Figure], moments: Moments, terrain: Terrain, fps: float, aspect: float
) -> Candidates:
    rows = np.minimum(exchange.edges, len(figures[0].points) - 1)
    eyes = np.zeros((len(rows), len(SETUP_OF), 3))
    aims = eyes + np.array([0.0, 0.0, 1.0])
    half_frames = np.zeros((len(SETUP_OF), 2))
    subjects = np.zeros((len(SETUP_OF), len(figures)), bool)
    for number, setup in enumerate(SETUPS):
        own = np.equal(SETUP_OF, number)
        half_frame = np.tan(np.radians(setup.degrees) / 2) * np.array([aspect, 1.0]) / min(aspect, 1.0)
        half_frames[own] = half_frame
        fighters = _subjects(setup, exchange, figures, moments)
        if not fighters:
            continue
        subjects[np.ix_(own, np.array(fighters))] = True
        framed = _framed(setup, exchange, fighters, figures, moments, rows, fps)
        places, aims[:, own] = _fitted(setup, framed, setup.fill * half_frame, _room_behind(setup, exchange, figures))
        floors = np.mean([figures[each].roots[rows, 1] for each in fighters], axis=0)
        eyes[:, own] = _over_the_ground(places, floors, terrain)
    return Candidates(exchange, eyes, aims, half_frames, subjects)


def is_big(figure: Figure, opponent: Figure) -> bool:
    height = figure.skeleton.height
    return height > _GIANT or (figure.skeleton.is_long and height > _BIG * opponent.skeleton.height)


def _subjects(setup: Setup, exchange: Exchange, figures: Sequence[Figure], moments: Moments) -> list[int]:
    """Return the fighters that a setup is of, or none if this exchange has no use for it."""
    featured, other = exchange.pair[setup.featured], exchange.pair[1 - setup.featured]
    if setup.framing is Framing.EVERYONE:
        return list(range(len(figures)))
    if setup.framing is Framing.IMPACT:
        blow = moments.decisive
        return sorted(blow.pair) if blow and exchange.edges[0] <= blow.first < exchange.edges[-1] else []
    if setup.framing is Framing.SHOULDER:
        return [] if featured == other else [featured, other]
    if setup.framing is Framing.SINGLE:
        return [featured] if setup.kind is not Kind.LOW or is_big(figures[featured], figures[other]) else []
    has_big = is_big(figures[featured], figures[other]) or is_big(figures[other], figures[featured])
    return list(exchange.subjects) if setup.kind is not Kind.LOW or has_big else []


def _framed(
    setup: Setup,
    exchange: Exchange,
    fighters: list[int],
    figures: Sequence[Figure],
    moments: Moments,
    rows: Array,
    fps: float,
) -> _Framed:
    if setup.framing is Framing.IMPACT:
        return _round_the_impact(figures, moments, len(rows))
    # People are cut off at the thighs. A beast has no such place, and beside one a person would be a head alone.
    has_beast = any(figures[each].skeleton.is_long for each in fighters)
    parts = []
    for place in fighters:
        figure = figures[place]
        joints = figure.whole if setup.framing is Framing.EVERYONE or has_beast else figure.upper
        if setup.framing is Framing.SHOULDER and place != exchange.pair[setup.featured]:
            joints = figure.bust
        parts.append(_Framed(figure.points[rows][:, joints], figure.skeleton.thickness[joints]))
    if setup.framing is not Framing.SINGLE:
        points = parts[0].centres[:, :1].copy()
        for blow in moments.blows_on(rows[0], rows[-1]):
            if blow.pair <= set(fighters):
                begin, end = np.searchsorted(rows, [blow.first - _BLOW_SECONDS * fps, blow.first + _BLOW_SECONDS * fps])
                points[begin:end, 0] = blow.point
        parts.append(_Framed(points, parts[0].radii[:1]))
    return _Framed(np.concatenate([each.centres for each in parts], 1), np.concatenate([each.radii for each in parts]))


def _round_the_impact(figures: Sequence[Figure], moments: Moments, keys: int) -> _Framed:
    """Return the decisive blow's point with any head that is near it. They stand still, and so does the camera."""
    blow = moments.decisive
    assert blow is not None and blow.point is not None
    both = [figures[each] for each in sorted(blow.pair)]
    height = min(figure.skeleton.height for figure in both)
    centres, radii = [blow.point], [_CLOSE_RADIUS * height]
    for figure in both:
        head = figure.points[blow.first, figure.head]
        if np.linalg.norm(head - blow.point) < _CLOSE_REACH * height:
            centres.append(head)
            radii.append(2 * figure.skeleton.thickness[figure.head])
    return _Framed(np.broadcast_to(centres, (keys, len(centres), 3)), np.array(radii))


def _room_behind(setup: Setup, exchange: Exchange, figures: Sequence[Figure]) -> float:
    """Return the metres that a camera keeps from the nearest thing that it frames."""
    return _SHOULDER_ROOM * figures[exchange.pair[1 - setup.featured]].skeleton.height


def _fitted(setup: Setup, framed: _Framed, half_frame: Array, room: float) -> tuple[Array, Array]:
    """Return the eyes and aims (K, bearings, 3) from which the balls just fit into `half_frame`.

    Each edge of the picture is a plane. It is pushed out until every ball is inside, and the eye is where they meet.
    """
    pitch = np.radians(setup.pitch)
    turned = yaw_matrix(BEARINGS)
    right = turned[..., 0]
    back = turned[..., 2] * np.cos(pitch) + np.sin(pitch) * UP
    depths = framed.centres @ back.T  # (K, M, bearings), towards the camera
    backs = [_held((depths + framed.radii[:, None]).max(1)) + room]
    middle = np.zeros((len(depths), len(BEARINGS), 3))
    for axis, slope in zip((right, cross(back, right)), half_frame, strict=True):
        across = framed.centres @ axis.T
        padded = slope * depths + framed.radii[:, None] * np.hypot(1, slope)
        one_edge = _held((padded + across).max(1))
        other_edge = _held((padded - across).max(1))
        backs.append((one_edge + other_edge) / (2 * slope))
        middle += axis * ((one_edge - other_edge) / 2)[..., None]
    eyes = middle + back * np.max(backs, axis=0)[..., None]
    aims = middle + back * dot(framed.centres.mean(1)[:, None], back)
    return _smoothed(eyes, _EYE_SECONDS), _smoothed(aims, _AIM_SECONDS)


def _over_the_ground(eyes: Array, floors: Array, terrain: Terrain) -> Array:
    """Lift the eyes (K, C, 3) over slopes. `floors` (K,) are the heights that the fighters stand at."""
    lifts = terrain.ground(eyes, np.maximum(floors[:, None], eyes[..., 1])).height + _OVER_GROUND - eyes[..., 1]
    lifts = np.where((lifts > 0) & (lifts < _MOST_LIFT), lifts, 0.0)
    return eyes + _smoothed(_held(lifts), _AIM_SECONDS)[..., None] * UP


def _held(keys: Array) -> Array:
    """Return the largest of each key and its neighbours, so that smoothing takes little off a peak."""
    return _windows(keys, round(_HOLD_SECONDS / SLOT_SECONDS)).max(-1)


def _smoothed(keys: Array, seconds: float) -> Array:
    sigma = seconds / SLOT_SECONDS
    reach = int(3 * sigma)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return _windows(keys, reach) @ (kernel / kernel.sum())


def _windows(keys: Array, reach: int) -> Array:
    padded = np.pad(keys, [(reach, reach)] + [(0, 0)] * (keys.ndim - 1), mode="edge")
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0)
