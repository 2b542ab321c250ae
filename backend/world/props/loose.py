"""A prop or an arrow that nobody holds. It lies still until something touches it, and then tumbles as a weapon does."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import numpy as np

from ..body.skeleton import HIPS, ROOT, Shape
from ..falls.dropping import Aftermath, flesh_of, riding
from ..falls.loose_objects import LooseObject, Solid, solid_of
from ..falls.surroundings import Surroundings
from ..geometry.arrays import Array
from ..geometry.boxes import CORNERS, Box
from ..geometry.rotations import LEVEL, dot, rotate, transposed, unit
from ..solver.cones import NO_CONES
from ..solver.constraints import NO_WALLS
from ..solver.ground import floor_of
from ..take.loose import PLACE
from .flesh import balls_of, fighters_near, gaps_between

_BALL_RADIUS = 0.018  # metres, at most, of the balls that make up a box's surface
_BALL_SPACING = 0.12  # metres
_MOST_BALLS = 5  # along a side, or twice as many along a slender one
_FRICTION = 1.0  # so that a stool tips over sooner than it skids
_LIMB_MASS = 12.0  # kilograms that a limb puts behind a push, for a leg of a metre
_FASTEST_PUSH = 5.0  # metres a second
_SLOWEST_PUSH = 0.05
_STIR = 1e-4  # metres in a frame, or the same share of a quaternion, from which a prop has moved
_SWEPT = (0.25, 0.5, 0.75, 1.0)  # of a frame, at which a limb is looked at on its way
_TOUCHING = 0.004  # metres
_GIVE = 0.02  # metres inside a fighter, beyond which it is pushed out
_EXPELLING = 20.0  # metres a second, for each metre of that
_TOP = 0.7  # the rise of a face's normal, from which nothing pushes it along that
_DRAGGED = 0.8  # how much a push goes the way of the limb, against 1 for the way into the box
_BOUNCE = 1.2  # times the speed of the limb
_KICKING = 0.25  # seconds after a push, for which that fighter is no wall to it. It would be wedged between the legs
_LEANING = 0.02  # metres from another prop, within which it stirs when that does


@lru_cache(maxsize=64)
def solid_box(size: tuple[float, ...]) -> Solid:
    """Balls all over a box's faces, with one in each corner."""
    radius = min(_BALL_RADIUS, min(size) / 2)
    spans = np.array(size) - 2 * radius
    most = _MOST_BALLS * (2 if sorted(size)[1] < _BALL_SPACING else 1)
    counts = np.minimum(np.ceil(spans / _BALL_SPACING - 1e-9).astype(int) + 1, most)
    sides = [np.linspace(-span / 2, span / 2, count) for span, count in zip(spans, counts, strict=True)]
    on_faces = (place for place in product(*sides) if (np.abs(place) >= spans / 2).any())
    return solid_of([Shape(0, place, place, (radius, radius), (0, 0, 0)) for place in on_faces], _FRICTION)


class Loose:
    """It writes one row after another of a `track`."""

    def __init__(self, fight: Aftermath, size: tuple[float, ...], mass: float, track: Array) -> None:
        self.size, self.mass, self.track = size, mass, track
        self._fight = fight
        self._reach = math.hypot(*size) / 2
        self._object: LooseObject | None = None  # until it is first stirred
        self._kicked: dict[int, float] = {}  # by fighter, the seconds at which that last pushed it

    @property
    def is_resting(self) -> bool:
        return self._object is None or self._object.is_resting

    def box_on(self, row: int) -> Box:
        return Box.at(self.track[row], self.size)

    def let_go(self, row: int, velocity: Array | None = None, spin: Array | None = None) -> None:
        """It goes on from that row with the speeds that have brought it there, or with those that are given."""
        seconds, frame = self._fight.seconds, self._fight.choreography.frames[0] + row
        before = max(int(np.searchsorted(seconds, seconds[row])) - 1, 0)  # the last row that has an earlier time
        earlier = riding(self._fight.terrain, self.track[before], frame - (row - before), frame)
        self._object = LooseObject(
            solid_box(self.size), earlier, self.track[row], seconds[row] - seconds[before] or 1.0
        )
        self._object.set_speeds(velocity, spin)

    def advance(self, row: int, fighters: Sequence[int], others: Sequence["Loose"] = ()) -> None:
        """Write a row. Of the fighters, only these are in its way. The `others` have their rows before it written."""
        fight, frame = self._fight, self._fight.choreography.frames[0] + row
        self.track[row] = riding(fight.terrain, self.track[row - 1], frame - 1, frame)
        interval = float(fight.seconds[row] - fight.seconds[row - 1])
        if self._object and fight.terrain.movers:
            self._object.put(self.track[row])
        if not interval:
            return
        reach = self._object.travel_in(interval) if self._object else self._reach
        near = [each for each in fighters_near(fight, row, self.track[row, PLACE], reach) if each in fighters]
        for index in near:
            self._meet_fighter(index, row, interval)
        neighbours = [each for each in others if each is not self and self._is_near(each, row - 1, reach)]
        for other in neighbours:
            self._meet_prop(other, row)
        if self._object and self._object.may_move:
            boxes = [each.box_on(row - 1) for each in neighbours]
            solid = [each for each in near if fight.seconds[row] > self._kicked.get(each, -math.inf) + _KICKING]
            self._object.advance(interval, self._surroundings(row, solid), boxes=boxes)
            self.track[row] = self._object.place

    def _is_near(self, other: "Loose", row: int, reach: float) -> bool:
        """Whether another prop is within so many metres of its centre."""
        centre = self.track[row, PLACE]
        if math.dist(centre, other.track[row, PLACE]) > reach + other._reach + _LEANING:
            return False
        return bool(other.box_on(row).gaps(centre[None])[0] < reach + _LEANING)

    def _stirred(self, row: int) -> LooseObject:
        if self._object is None:
            self._object = LooseObject(solid_box(self.size), self.track[row], self.track[row], 1.0)
        return self._object

    def _meet_fighter(self, index: int, row: int, interval: float) -> None:
        """Take a push from the highest and the fastest parts of a fighter that run into it on the way to this row."""
        fight, box = self._fight, self.box_on(row)
        was, now = (balls_of(fight, index, each) for each in (row - 1, row))
        moves = now.centres - was.centres - (self.track[row, PLACE] - self.track[row - 1, PLACE])
        for share in _SWEPT:
            gaps = gaps_between(box, now._replace(centres=now.centres - (1 - share) * moves))
            ways = _ways_pushed(gaps.normals, box.centre - now.centres, moves)
            sunk = np.maximum(-gaps.metres - _GIVE, 0.0) * _EXPELLING
            closing = np.maximum(dot(moves, ways)[:, 0] / interval, sunk) * (gaps.metres < _TOUCHING)
            if closing.max() > _SLOWEST_PUSH:
                limb = _LIMB_MASS * fight.cast[index].skeleton.leg_length ** 3
                highest = np.where(closing > _SLOWEST_PUSH, gaps.points[:, 1], -np.inf).argmax()
                self._kicked[index] = float(fight.seconds[row])
                for ball in (highest, closing.argmax()):
                    speed = min(_BOUNCE * float(closing[ball]), _FASTEST_PUSH)
                    self._stirred(row).push(gaps.points[ball], ways[ball], speed, limb / (limb + self.mass))
                return

    def _meet_prop(self, other: "Loose", row: int) -> None:
        """Stir with another prop that has just moved against it, and take a push from that."""
        seconds, frame = self._fight.seconds, self._fight.choreography.frames[0] + row
        interval = seconds[row - 1] - seconds[row - 2] if row > 1 else 0.0
        if not interval:
            return
        before = riding(self._fight.terrain, other.track[row - 2], frame - 2, frame - 1)
        if np.abs(before - other.track[row - 1]).max() < _STIR:
            return
        own, solid = self.box_on(row - 1), solid_box(self.size)
        was, now = Box.at(before, other.size), other.box_on(row - 1)
        points = np.vstack([own.placed(solid.ball_centres), _nearest_on(own, now.placed(CORNERS * now.half))])
        gaps, normals = now.distances(points)
        margin = _LEANING + _BALL_RADIUS
        if min(gaps.min(), was.gaps(points).min()) > margin:
            return
        nearest = gaps.argmin()
        earlier = was.placed(rotate(transposed(now.turn), points[nearest] - now.centre)[None])[0]
        speed = float(dot(points[nearest] - earlier, normals[nearest])[0] / interval)
        share = other.mass / (other.mass + self.mass)
        self._stirred(row).push(points[nearest], normals[nearest], min(speed, _FASTEST_PUSH), share)

    def _surroundings(self, row: int, fighters: Sequence[int]) -> Surroundings:
        assert self._object is not None
        fight, place = self._fight, self.track[row, PLACE]
        terrain, rules = fight.terrain_on(row), fight.choreography.rules
        reach = self._object.travel_in(float(fight.seconds[row] - fight.seconds[row - 1]))
        walls = terrain.walls.near(place, reach) if rules.walls and terrain.walls else NO_WALLS
        flesh = np.concatenate([NO_CONES, *(flesh_of(fight, each, row) for each in fighters)])
        footing = min(float(motion.scene_points[row, ROOT, 1]) for motion in fight.motions)
        return Surroundings(floor_of(terrain), min(footing, self.track[0, 1]), walls, flesh, last_flesh=HIPS)


def _ways_pushed(normals: Array, to_centre: Array, moves: Array) -> Array:
    """The directions (B, 3) in which a fighter's balls push a box. One that comes down on it kicks it on and aside."""
    aside = unit(unit(to_centre * LEVEL) + unit(moves * LEVEL))
    return np.where(normals[:, 1:2] > _TOP, aside, unit(_DRAGGED * unit(moves) - normals))


def _nearest_on(box: Box, points: Array) -> Array:
    """The points (K, 3) of a box's surface that are nearest to these."""
    distances, normals = box.distances(points)
    return points - distances[:, None] * normals
