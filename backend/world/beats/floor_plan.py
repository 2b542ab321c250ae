"""A rough plan of where the fighters stand as the beats go by. It needs no simulation, and is good to a few metres."""

from collections.abc import Sequence

import numpy as np

from ..body.actions.action import Action
from ..choreography.choreography import Choreography
from ..choreography.grabs import RIDE
from ..geometry import axes
from ..geometry.arrays import Array
from ..terrain.start_place import team_starts
from .beat import Beat
from .cast import Cast

# How far a reaction drives its fighter back, in the leg lengths of that fighter.
_DRIVEN = {"flinch": 0.5, "stagger": 1.0, "knock_down": 2.5, "death": 0.5, "guard": 0.3}
_OUTWEIGHED = 2.0  # times as far, for a blow from a body of over twice the volume
_THROWN = 2.0  # of the thrower's leg lengths
_ROUND_TO_PART = 2.0  # metres of walking round a target, for each metre that a part lies behind its front


class FloorPlan:
    def __init__(self, cast: Cast) -> None:
        self._cast = cast
        self._teams = Choreography((0, 0), fighters=cast.fighters).teams
        girths = [body.skeleton.girth for body in cast.bodies]
        self._places = axes.to_blender(team_starts(self._teams, girths))[:, :2]
        for place, fighter in zip(self._places, cast.fighters, strict=True):
            if fighter.start.at:
                place[:] = fighter.start.at[:2]

    def nearest_enemy(self, own: int) -> int | None:
        enemies = [other for other, team in enumerate(self._teams) if team != self._teams[own]]
        return min(enemies, key=lambda other: self.apart(own, other), default=None)

    def apart(self, own: int, other: int) -> float:
        return float(np.linalg.norm(self._places[other] - self._places[own]))

    def beyond_range(self, hit: Beat) -> float:
        """Return the metres that an attacker must come nearer to begin its swing. It is negative if too near."""
        if hit.hold:
            return self.room(hit.by, hit.target)
        attacker, target = self._cast.bodies[hit.by], self._cast.bodies[hit.target]
        return self.apart(hit.by, hit.target) - attacker.range_of(hit.action, target)

    def way_to(self, hit: Beat) -> float:
        """Return the metres that an attacker walks before its swing, which may lead round to a part."""
        skeleton = self._cast.bodies[hit.target].skeleton
        ahead = float(skeleton.rest[skeleton.names.index(hit.part), 2]) if hit.part else skeleton.girth
        return abs(self.beyond_range(hit)) + _ROUND_TO_PART * max(skeleton.girth - ahead, 0.0)

    def play(self, own: int, facing: int | None, action: Action, seconds: float) -> None:
        """Move a fighter as an action does while it faces another."""
        if facing is None:
            return
        left, forwards = (seconds * speed for speed in action.velocity)
        ahead = self._towards(own, facing)
        self._places[own] += min(forwards, self.room(own, facing)) * ahead + left * np.array([-ahead[1], ahead[0]])

    def room(self, own: int, other: int) -> float:
        """Return the metres that one can walk towards the other before they touch."""
        girths = sum(self._cast.bodies[each].skeleton.girth for each in (own, other))
        return max(self.apart(own, other) - girths, 0.0)

    def strike(self, hit: Beat) -> None:
        """Move an attacker into range and through its swing, and its target away."""
        ahead = self._towards(hit.by, hit.target)
        self._places[hit.by] += self.beyond_range(hit) * ahead
        self.play(hit.by, hit.target, hit.action, hit.action.seconds)
        if hit.dodge:
            self.play(hit.target, hit.by, hit.dodge, hit.dodge.seconds)
        attacker, target = (self._cast.bodies[each].skeleton for each in (hit.by, hit.target))
        driven = _DRIVEN.get(hit.reaction or "", 0.0) * target.leg_length
        if attacker.volume > _OUTWEIGHED * target.volume:
            driven *= _OUTWEIGHED
        self._places[hit.target] += driven * ahead

    def grab(self, grab: Beat) -> tuple[float, ...] | None:
        """Move a holder up to the other. If it throws that one, move it too, and return where it comes down."""
        ahead = self._towards(grab.by, grab.target)
        self._places[grab.by] += self.beyond_range(grab) * ahead
        if not (grab.hold and grab.hold.throws):
            return None
        self._places[grab.target] += _THROWN * self._cast.bodies[grab.by].skeleton.leg_length * ahead
        return tuple(self._places[grab.target].round(2).tolist())

    def _towards(self, own: int, other: int) -> Array:
        apart = self.apart(own, other)
        return (self._places[other] - self._places[own]) / apart if apart else np.array([0.0, 1.0])


def allies_of(beats: Sequence[Beat], count: int) -> list[int]:
    """Return a team's number for each fighter. Two are allies if they have an opponent in common, and never fight."""
    opponents: list[set[int]] = [set() for _ in range(count)]
    for hit in (beat for beat in beats if beat.is_hit or (beat.hold and beat.hold.grip != RIDE)):
        opponents[hit.by].add(hit.target)
        opponents[hit.target].add(hit.by)
    teams = list(range(count))
    for own in range(count):
        for other in range(own):
            members = {each for each in range(own) if teams[each] == teams[other]}
            if opponents[own] & opponents[other] and not opponents[own] & members:
                teams[own] = teams[other]
                break
    return teams
