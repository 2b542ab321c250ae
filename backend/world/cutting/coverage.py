"""How well each camera shows the fight: its subjects in frame and unhidden, every blow in view, and a safe place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import length, unit
from ..geometry.rows import chunks
from ..terrain.sight import Sight
from .candidates import Candidates
from .figures import Figure
from .moments import Moment, Moments
from .onlookers import Onlookers
from .setups import SETUP_OF, SETUPS, Framing
from .sightlines import Bulk, bulks_on, off_centre, picture_axes, touches_bodies, touches_terrain

UNSAFE = 3e4  # the cost of a slot in which a camera is inside something, or is shut off from its subjects
_UNSEEN = 300.0  # of a keyed blow that is out of frame or hidden
_WORST = 3.0  # how badly a blow is missed if nothing at all is seen of it
_UNSEEN_FREE = 4.0  # of a blow that the model chose
_MASKED_AT_BLOW = 4.0  # of each fighter of a blow that another hides just then

# Costs a second.
_WALLED = 12.0  # of subjects that the terrain hides
_MASKED = 8.0  # of subjects that other fighters hide
_ECLIPSED = 40.0  # more, if they hide the head and the hips of everyone whom the shot is meant to show
_CROPPED = 8.0  # of subjects whose heads leave the frame
_CLUTTERED = 2.0  # of terrain that fills the foreground
_UPSTAGED = 2.0  # of each fighter who stands there, and whom the shot is not of
_HURRIED = 0.6  # of a camera that travels twice as fast as _CALM

_CALM = 1.2  # heights of the tallest fighter a second
_BYSTANDER = 0.3  # what another fighter in a wide shot counts for, against one of the exchange
_HEAD_INSIDE, _BLOW_INSIDE = 0.92, 0.85  # shares of the way to the picture's edge
_AT_THE_BLOW = 0.08  # metres, for fighters of size 1: a surface that is this near a blow's point is part of the blow
_OVER_THE_BLOW = 0.2  # the same, from which it wholly hides the blow
_BESIDE = 0.1  # metres over and under a blow, that the terrain must leave open too
_FOREGROUND = np.array([-0.6, 0.6])  # places across the picture at which the foreground is looked at
_FOREGROUND_DEPTH = 0.6  # of the way to the aim
_UPSTAGE_DEPTH = 0.8  # the same, for a fighter
_IS_CLOSE = np.array([setup.framing is Framing.IMPACT for setup in SETUPS])[SETUP_OF]
_IS_SHOULDER = np.array([setup.framing is Framing.SHOULDER for setup in SETUPS])[SETUP_OF]
_FEATURED = np.array([setup.featured for setup in SETUPS])[SETUP_OF]


@dataclass(frozen=True)
class Stage:
    """All that can be in a picture, or in its way."""

    figures: Sequence[Figure]
    moments: Moments
    sight: Sight
    fps: float
    onlookers: Onlookers | None = None

    def bulks_on(self, rows: Array) -> list[Bulk]:
        return bulks_on(self.figures, rows, self.onlookers)


def coverage_costs(stage: Stage, candidates: Candidates, is_tried: Array, reached: Callable[[int], None]) -> Array:
    """Return the cost (slots, C) of each camera for the whole of each slot. Only those that are tried have one.

    `reached` is told the row that the work has got to.
    """
    edges, middles = candidates.exchange.edges, candidates.exchange.middles
    costs = np.zeros(is_tried.shape)
    for chunk in chunks(len(middles)):
        for slot, bulk in enumerate(stage.bulks_on(middles[chunk]), chunk.start):
            reached(int(edges[slot]))
            cameras = np.flatnonzero(is_tried[slot])
            costs[slot, cameras] = _slot_costs(stage, candidates, slot, cameras, bulk)
    for blow in stage.moments.blows_on(edges[0], edges[-1] - 1):
        slot = int(np.searchsorted(edges, blow.first, side="right")) - 1
        cameras = np.flatnonzero(is_tried[slot])
        # The cube lets a slightly covered blow be weighed against the picture, and a hidden one against nothing.
        missed = unseen(stage, candidates, blow, cameras) ** 3
        is_needed = blow.is_keyed or blow is stage.moments.decisive
        costs[slot, cameras] += _UNSEEN * missed if is_needed else _UNSEEN_FREE * np.minimum(missed, 1.0)
        costs[slot, cameras] += _MASKED_AT_BLOW * _masked_at(stage, candidates, blow, cameras)
    return costs


def unseen(stage: Stage, candidates: Candidates, blow: Moment, cameras: Array) -> Array:
    """Return how badly (C,) some cameras miss a blow: 0 for a clear view, and 1 or more for none."""
    rows = np.array([blow.first])
    (eyes,), (aims,) = candidates.at(rows, cameras)
    size = min(stage.figures[each].size for each in blow.pair)
    (bulk,) = stage.bulks_on(rows)
    point = _seen_at(blow, bulk, stage.figures[blow.by].hips[blow.first], size)
    # A contact's point lies a little under the surface. No camera is to blame for that much.
    sunk = np.clip(-bulk.metres_from(point[None]) / size, 0.0, _AT_THE_BLOW)
    covered = bulk.in_front_of(point, eyes) / size - sunk
    by_bodies = np.clip((covered - _AT_THE_BLOW) / (_OVER_THE_BLOW - _AT_THE_BLOW), 0.0, _WORST)
    beside = eyes[:, None] + np.outer([-_BESIDE, 0.0, _BESIDE], [0.0, 1.0, 0.0])
    by_terrain = stage.sight.blocked(point, beside).any(1)
    is_outside = off_centre(point, eyes, aims, candidates.half_frames[cameras]) > _BLOW_INSIDE
    return np.where(by_terrain | is_outside, _WORST, by_bodies)


def unsafe_rows(stage: Stage, candidates: Candidates, camera: int, rows: Array) -> Array:
    """Return the rows on which one camera is in the terrain or a body, or can see none of its subjects.

    A lens with a clear line to a fighter is in the open as that fighter is, whatever solids the terrain is made of.
    """
    eyes = candidates.at(rows, np.array([camera]))[0]
    subjects = np.flatnonzero(candidates.subjects[camera])
    trunks = np.concatenate([stage.figures[each].trunk(rows) for each in subjects], axis=1)
    is_unsafe = stage.sight.blocked(trunks, eyes).all(1) | touches_terrain(stage.sight, eyes[:, 0])
    is_unsafe |= [touches_bodies(bulk, eye)[0] for bulk, eye in zip(stage.bulks_on(rows), eyes, strict=True)]
    return rows[is_unsafe]


def _seen_at(blow: Moment, bulk: Bulk, attacker: Array, size: float) -> Array:
    """Return a blow's point or, if that is deep in its target, the place where the way to the attacker comes out."""
    assert blow.point is not None
    if bulk.metres_from(blow.point[None]).item() > -_OVER_THE_BLOW * size:
        return blow.point
    metres = bulk.in_front_of(blow.point, attacker[None], bulk.owners == blow.on).item()
    return blow.point + metres * unit(attacker - blow.point)


def _masked_at(stage: Stage, candidates: Candidates, blow: Moment, cameras: Array) -> Array:
    """Return how many (C,) of a blow's two fighters are hidden by another as it lands. A half is a head or hips."""
    rows = np.array([blow.first])
    (eyes,), _ = candidates.at(rows, cameras)
    (bulk,) = stage.bulks_on(rows)
    return np.sum([_masked(bulk, each, stage.figures[each].trunk(rows)[0], eyes) for each in blow.pair], axis=0)


def _masked(bulk: Bulk, fighter: int, trunk: Array, eyes: Array) -> Array:
    return np.mean([bulk.hides(fighter, point, eyes) for point in trunk], axis=0)


def _slot_costs(stage: Stage, candidates: Candidates, slot: int, cameras: Array, bulk: Bulk) -> Array:
    exchange = candidates.exchange
    rows = exchange.middles[slot : slot + 1]
    (eyes,), (aims,) = candidates.at(rows, cameras)
    half_frames = candidates.half_frames[cameras]
    faults, weights, upstaging = np.zeros((3, len(cameras)))
    is_shut_off = np.ones(len(cameras), bool)
    is_eclipsed = np.ones(len(cameras), bool)
    for place, figure in enumerate(stage.figures):
        own = candidates.subjects[cameras, place]
        (trunk,) = figure.trunk(rows)
        upstaging += ~own & _is_in_foreground(trunk, eyes, aims, half_frames)
        if not own.any():
            continue
        walled = stage.sight.blocked(trunk, eyes[own, None])
        masked = _masked(bulk, place, trunk, eyes[own])
        cropped = off_centre(trunk[-1], eyes[own], aims[own], half_frames[own]) > _HEAD_INSIDE
        cropped &= ~_IS_CLOSE[cameras[own]]
        weight = 1.0 if place in exchange.subjects else _BYSTANDER
        faults[own] += weight * (_WALLED * walled.mean(1) + _MASKED * masked + _CROPPED * cropped)
        weights[own] += weight
        is_shut_off[own] &= walled.all(1)
        is_looked_past = _IS_SHOULDER[cameras[own]] & (np.take(exchange.pair, _FEATURED[cameras[own]]) != place)
        is_eclipsed[own] &= (masked == 1) | is_looked_past

    seconds = (exchange.edges[slot + 1] - exchange.edges[slot]) / stage.fps
    travel = length(candidates.eyes[slot + 1, cameras] - candidates.eyes[slot, cameras])[:, 0]
    calm = _CALM * max(stage.figures[each].skeleton.height for each in exchange.subjects)
    hurry = np.maximum(travel / seconds / calm - 1, 0.0)
    per_second = faults / weights + _HURRIED * hurry**2 + _UPSTAGED * upstaging + _ECLIPSED * is_eclipsed
    per_second += _CLUTTERED * _clutter(stage.sight, eyes, aims, half_frames)
    is_unsafe = is_shut_off | touches_terrain(stage.sight, eyes) | touches_bodies(bulk, eyes)
    return seconds * per_second + UNSAFE * is_unsafe


def _is_in_foreground(trunk: Array, eyes: Array, aims: Array, half_frames: Array) -> Array:
    """Return whether (C,) a fighter is in each picture, well in front of what that is aimed at."""
    is_near = length(trunk.mean(0) - eyes) < _UPSTAGE_DEPTH * length(aims - eyes)
    return is_near[:, 0] & np.any([off_centre(point, eyes, aims, half_frames) < 1 for point in trunk], axis=0)


def _clutter(sight: Sight, eyes: Array, aims: Array, half_frames: Array) -> Array:
    """Return the share (C,) of each picture's two sides that is filled by terrain well in front of its subjects."""
    right = picture_axes(eyes, aims)[0] * half_frames[:, :1] * length(aims - eyes)
    sides = (aims - eyes)[:, None] + _FOREGROUND[:, None] * right[:, None]
    return sight.blocked(eyes[:, None], eyes[:, None] + _FOREGROUND_DEPTH * sides).mean(1)
