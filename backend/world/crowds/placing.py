"""Lays out the battlefield of each crowd, and stands its extras in its area."""

import math

import numpy as np

from ...errors import ChoreographyError
from ..body.bodies import Body
from ..choreography.crowds import Crowd
from ..geometry import axes
from ..geometry.arrays import Array
from ..geometry.neighbours import near_pairs
from ..routes.walker import walker_of
from ..terrain.terrain import Terrain
from .battlefield import Battlefield
from .muster import SIZES, Muster

WIDEST_BATTLE = 2000  # cells of a crowd's map each way, which is 250 m for a human
_MARGIN = 120  # cells round the areas, on which a way may lead round
_TIGHTENING = 0.97  # of the space between extras, each time that they do not all fit
_MOST_ISLANDS = 12  # in an area, among which the largest is looked for
_STREAM = 1  # keeps these draws apart from those of the extras' traits


def battlefields_of(muster: Muster, terrain: Terrain) -> list[Battlefield]:
    """One for each crowd. Each covers all the areas. Raises ChoreographyError."""
    corners = np.concatenate([_plan_of(crowd) for crowd in muster.crowds])
    low, high = corners.min(0), corners.max(0)
    fields = []
    for place, crowd in enumerate(muster.crowds):
        walker = walker_of(muster.troops[muster.troop[muster.members_of(place)[0]]].body)
        widest = WIDEST_BATTLE * walker.cell
        if (high - low).max() > widest:
            problem = f"the crowds' areas spread over {(high - low).max():.0f} m, and {widest:.0f} m is its limit"
            raise ChoreographyError(f"{crowd.name}: {problem}; move them nearer together")
        widest_avoided = max((each.radius for each in crowd.avoid), default=0.0)
        margin = _MARGIN * walker.cell + min(widest_avoided, widest / 8)
        fields.append(Battlefield(terrain, walker, np.array([low - margin, high + margin]), crowd.avoid))
    return fields


def starting_places(muster: Muster, fields: list[Battlefield], seed: int) -> Array:
    """(N, 3) spread evenly over the open ground of each area. Raises ChoreographyError if a crowd does not fit."""
    places = np.zeros((0, 3))
    for place, (crowd, field) in enumerate(zip(muster.crowds, fields, strict=True)):
        bodies = [muster.troops[troop].body for troop in np.unique(muster.troop[muster.members_of(place)])]
        closest = SIZES[1] * max(_room_for(body) for body in bodies)
        random = np.random.default_rng([seed, crowd.id, _STREAM])
        places = np.concatenate([places, _spread(crowd, field, closest, places, random)])
    return places


def _room_for(body: Body) -> float:
    """Metres between two roots at which their bodies are clear of each other, whichever way they face."""
    skeleton = body.skeleton
    return max(1.7 * skeleton.girth, float(np.ptp(skeleton.rest[skeleton.torso, 2])))


def _plan_of(crowd: Crowd) -> Array:
    """The lowest and the highest (x, z) of its area."""
    return np.sort(axes.to_state([(*corner[:2], 0.0) for corner in crowd.area])[:, ::2], axis=0)


def _spread(crowd: Crowd, field: Battlefield, closest: float, taken: Array, random: np.random.Generator) -> Array:
    low, high = _plan_of(crowd)
    floor = _floor_of(crowd, field, low, high)
    spacing = max(math.sqrt(len(floor) / crowd.count) * field.spacing, closest)
    while len(ranks := _ranks(field, floor, low, high, spacing, taken, closest)) < crowd.count:
        if spacing == closest:
            problem = f"{crowd.count} extras do not fit its area, which has open ground for {len(ranks)}"
            remedy = "enlarge it, move it off walls, other crowds and what it avoids, or lower the `count`"
            raise ChoreographyError(f"{crowd.name}: {problem}; {remedy}")
        spacing = max(spacing * _TIGHTENING, closest)
    places = ranks[np.sort(random.permutation(len(ranks))[: crowd.count])]
    strayed = places.copy()
    strayed[:, ::2] += random.uniform(-0.5, 0.5, (crowd.count, 2)) * (spacing - closest)
    strayed[:, ::2] = np.clip(strayed[:, ::2], low, high)
    is_kept = field.is_open(strayed) & field.is_open((places + strayed) / 2)
    is_kept[near_pairs(strayed, taken, closest)[0]] = False
    return np.where(is_kept[:, None], strayed, places)


def _floor_of(crowd: Crowd, field: Battlefield, low: Array, high: Array) -> Array:
    """The places (K, 3) of the nodes on which a crowd starts.

    They are those of the largest island in its area, so nobody starts on a wall or in a closed room. Where floors lie
    over each other, they are on the one that its corners' height picks, or else on the lowest.
    """
    plan = field.places[:, ::2]
    left = np.flatnonzero(((plan >= low - field.spacing) & (plan <= high + field.spacing)).all(1))
    heights = [corner[2] for corner in crowd.area if len(corner) > 2]
    misfits = np.abs(field.places[left, 1] - np.mean(heights)) if heights else field.places[left, 1]
    left = left[np.argsort(misfits, kind="stable")]
    left = np.sort(left[np.unique(plan[left], axis=0, return_index=True)[1]])
    largest = left[:0]
    for _ in range(_MOST_ISLANDS):
        if len(left) <= len(largest):
            break
        is_reached = np.isfinite(field.distances_from(left[[len(left) // 2]], np.zeros(1), field.costs)[left])
        largest = max(largest, left[is_reached], key=len)
        left = left[~is_reached]
    return field.places[largest]


def _ranks(
    field: Battlefield, floor: Array, low: Array, high: Array, spacing: float, taken: Array, closest: float
) -> Array:
    """The open places (K, 3) of a square lattice over the area, on the `floor` and clear of those that are `taken`."""
    counts = np.floor((high - low) / spacing).astype(int) + (spacing == closest)
    counts = np.maximum(counts, 1)
    steps = np.indices(counts).reshape(2, -1).T - (counts - 1) / 2
    lattice = np.insert((low + high) / 2 + spacing * steps, 1, 0.0, axis=1)
    rows, nodes = near_pairs(lattice, floor, field.spacing)
    lattice[rows, 1] = floor[nodes, 1]
    lattice = lattice[np.unique(rows)]
    is_free = field.is_open(lattice)
    is_free[near_pairs(lattice, taken, closest)[0]] = False
    return lattice[is_free]
