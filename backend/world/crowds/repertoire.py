"""The actions of all the bodies in a battle as one table, so that every extra's can be looked up at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..body.actions.action import ROLES, Action
from ..body.bodies import Body
from ..body.heft import heft_of
from ..body.performers.outfit import is_clip
from ..body.ways import AT_EASE, USUAL
from ..geometry.arrays import Array

NO_ACTION = -1
_CHOSEN_ROLES = ("idle", "travel", "turn", "attack", "display")  # a dodge would end in a neighbour
_RUNNING = 3.5  # metres a second, at size 1. Nobody keeps a guard up at that speed
_MOST_PERFORMANCES = 8  # of one action with one mark
_AHEAD = 0.9  # the share of a gait's speed that is forwards, for one that can be marched in


@dataclass(frozen=True)
class Repertoire:
    """One row for each action of each troop. A troop's rows follow each other, in the order of its body's actions."""

    firsts: Array  # (troops,) each one's first row
    ids: Array
    roles: Array  # places in ROLES
    loops: Array
    seconds: Array
    speeds: Array  # metres a second
    forwards: Array  # the sign of its travel
    impacts: Array  # the progress at which an attack strikes, and 0 for any other action
    ranges: Array  # metres from its root, at its start, to the girth of a target that it strikes
    lunges: Array
    hefts: Array
    parts: Array  # the joint that strikes
    is_chosen: Array  # whether ActionGPT may choose it
    performances: Array  # (rows, 2, _MOST_PERFORMANCES) to draw from: first if wary, and then if at ease
    # The rows of each troop's own, or NO_ACTION:
    idle: Array
    guard: Array
    flinch: Array
    stagger: Array
    deaths: Array  # (troops, 2) its death, and its knock-down, from which an extra does not get up
    marches: Array  # (troops, K) its idle and its forward gaits. The last is repeated to fill the row

    @classmethod
    def of(cls, bodies: Sequence[Body]) -> "Repertoire":
        firsts = np.cumsum([0, *(len(body.actions) for body in bodies[:-1])])
        every = [(body, action) for body in bodies for action in body.actions]
        actions = [action for _, action in every]

        def rows_of(found: Sequence[Action | None]) -> Array:
            places = [each and _learned_place(body, each) for body, each in zip(bodies, found, strict=True)]
            return np.array([NO_ACTION if place is None else firsts[n] + place for n, place in enumerate(places)])

        def reactions(kind: str) -> Array:
            return rows_of([body.actions.reaction(kind) for body in bodies])

        gaits = [_marching_gaits(body) for body in bodies]
        ranks = range(max(map(len, gaits)))
        deaths, falls = reactions("death"), reactions("knock_down")
        return cls(
            firsts=firsts,
            ids=np.array([action.id for action in actions]),
            roles=np.array([ROLES.index(action.role) for action in actions]),
            loops=np.array([action.loops for action in actions]),
            seconds=np.array([action.seconds for action in actions]),
            speeds=np.array([action.speed for action in actions]),
            forwards=np.sign([action.velocity[1] for action in actions]),
            impacts=np.array([action.impact.progress if action.impact else 0.0 for action in actions]),
            ranges=np.array([action.range - (body.rival_girth or 0.0) for body, action in every]),
            lunges=np.array([action.impact.lunge if action.impact else 0.0 for action in actions]),
            hefts=np.array([heft_of(body.skeleton, action, 1.0) for body, action in every]),
            parts=np.array([_striking_joint(body, action) for body, action in every]),
            is_chosen=np.array([_is_chosen(body, action) for body, action in every]),
            performances=np.array([_performances(body, action) for body, action in every]),
            idle=rows_of([body.actions.idle for body in bodies]),
            guard=rows_of([next(iter(body.actions.usable("guard")), None) for body in bodies]),
            flinch=reactions("flinch"),
            stagger=reactions("stagger"),
            deaths=np.stack([np.where(deaths < 0, falls, deaths), np.where(falls < 0, deaths, falls)], axis=1),
            marches=np.stack([rows_of([own[min(rank, len(own) - 1)] for own in gaits]) for rank in ranks], axis=1),
        )

    def has_role(self, rows: Array, *roles: str) -> Array:
        return np.array([role in roles for role in ROLES])[self.roles[rows]]


def _learned_place(body: Body, action: Action) -> int | None:
    return None if is_clip(action) else body.actions.index(action)


def _is_chosen(body: Body, action: Action) -> bool:
    is_usable = bool(body.actions.is_usable[body.actions.index(action)])
    return is_usable and action.role in _CHOSEN_ROLES and not is_clip(action)


def _striking_joint(body: Body, action: Action) -> int:
    return body.skeleton.names.index(action.impact.part) if action.impact else 0


def _marching_gaits(body: Body) -> list[Action]:
    ahead = [gait for gait in body.actions.usable("travel") if gait.velocity[1] > _AHEAD * gait.speed]
    return [body.actions.idle, *sorted(ahead, key=lambda gait: gait.speed)]


def _performances(body: Body, action: Action) -> list[Array]:
    is_running = action.loops and action.speed > _RUNNING * body.scale**0.5
    drawn = []
    for is_at_ease in (is_running, True):
        wanted = [*[AT_EASE] * (is_at_ease and not body.two_handed), *reversed(body.actions.ways), USUAL]
        mark = next((mark for mark in wanted if mark in action.marks), action.marks[0])
        drawn.append(np.resize([n for n, own in enumerate(action.marks) if own == mark], _MOST_PERFORMANCES))
    return drawn
