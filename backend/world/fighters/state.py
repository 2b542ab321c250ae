"""The state of a running fight. Each record has one array, or one list, over all N fighters for each of its fields.

The functions of a step change these in place. What a list holds is replaced and never written to, so that a copy of
the fight need not copy it.
"""

import copy
import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..body.actions.action import Action
from ..body.actions.playing import Playing, foot_pace
from ..body.bridge import Pose
from ..body.skeleton import HIPS, ROOT
from ..geometry.arrays import Array
from ..geometry.rotations import yaw_matrix, yaw_quaternion
from ..planner.step_notes import Leap
from ..routes.finding import Route
from ..routes.searches import SEARCH_SIZE
from ..take.aloft import Aloft
from ..terrain.movers import STILL
from .gaze import Gaze
from .recoil import Recoil
from .setting import Setting

NOBODY = -1  # in place of a fighter's index
TURN = 3  # the column of a root's motion that follows its step (x, y, z)
TIRED, WOUNDED, PROUD = range(3)  # the columns of what a condition shows


class RawPose(NamedTuple):
    """A pose before the solver, in the root's frame."""

    hips: Array
    rotations: Array  # (P, 4); the root's is filled in by the loop
    contacts: Array  # (legs,) from 0 to 1
    points: Array | None = None  # from networks that place points, which need not be rigid


class Flight(NamedTuple):
    """Of a body that has jumped, has gone over an edge, or flies."""

    age: int  # steps
    rise: float  # metres, on this step
    tuck: float  # from 0 to 1
    centre: float = math.nan  # the centre of mass's height over the root, which is kept from the first step on
    is_on_wings: bool = False  # so it is on no arc


class Fall(NamedTuple):
    """Of a body that a rag doll plays, or that is on its way back from one."""

    positions: Array  # the rag doll's
    speeds: Array
    first_rotations: Array  # (P, 4) of the pose from which it fell
    frailty: Array  # (P,) how fast each joint weakens, against 1 on average
    way: Array  # the level unit vector along which it falls
    landing: Array | None  # where a key wants its hips to come down
    flight_seconds: float  # for which it was thrown
    awaits_lock: bool  # it stays down, because a lock begins with it lying at that landing
    root: Array  # where the fall last put that
    age: int = 0  # steps that it has moved for
    grounded_steps: int = 0  # of those, on which it touched anything
    is_grounded: bool = False
    is_resting: bool = False
    is_empty_handed: bool = False  # it has let go of its weapon
    touches: tuple[int, ...] = ()  # the fighters that it lies against
    recovered: float = 0.0  # the share of the way back to PoseGPT's pose
    recovery_steps: int = 0  # for all of that way
    rolling: float = 0.0  # half turns that its hips make on it


class Wound(NamedTuple):
    """The last blow that a fighter took."""

    age: int  # steps
    joint: int
    push: Array  # metres that the struck part gives way
    reaction: Action | None  # that it is still to answer with
    start: Array | None = None  # where the part was, if it is to go the way of the blow alone


class _Record:
    def copy(self) -> Self:
        """A twin whose arrays and lists are its own."""
        twin = copy.copy(self)
        vars(twin).update({name: value.copy() for name, value in vars(self).items()})
        return twin


@dataclass
class Roots(_Record):
    """Each fighter's root: the point on the ground, or in a flight under the body, that carries the pose."""

    place: Array  # (N, 3)
    yaw: Array
    facing: Array  # (N, 3, 3) the same as a matrix
    motion: Array  # (N, 4) the last step (x, y, z) in its own frame, and its turn
    last_place: Array
    last_yaw: Array
    last_motion: Array
    stored_step: Array  # (N, 3) and
    stored_rotation: Array  # (N, 6): the single-precision numbers that the take gets
    pinned: Array  # a key has put it there, so no rule may move it
    reeling: Array  # it goes with a blow, and nowhere of its own
    under_way: Array  # it has set off for its goal
    shove: Array  # (N, 3) by the other bodies, on the last step
    lock_lift: Array  # metres by which the nearest lock has it over the ground, which has been edited since
    steps_from_lock: Array
    is_routed: Array  # a route leads it, so it may pass nearer to walls
    seen_speed: Array  # the share of its speed that PoseGPT is told. Its steps are shorter and quicker for less
    mover: Array  # the number of the part of the set that it stands on, or STILL
    carry: Array  # (N, 3) by which that has moved it on this step
    barged: Array  # (N, 3) by which it must get out of the way of the other movers
    is_paired: Array  # (N, N) two are in one grab, so no rule keeps them apart

    @classmethod
    def at(cls, places: Array, yaws: Array) -> "Roots":
        count = len(places)
        return cls(
            place=places.astype(float),
            yaw=yaws.astype(float),
            facing=yaw_matrix(yaws),
            motion=np.zeros((count, 4)),
            last_place=places.astype(float),
            last_yaw=yaws.astype(float),
            last_motion=np.zeros((count, 4)),
            stored_step=np.zeros((count, 3), np.float32),
            stored_rotation=np.zeros((count, 6), np.float32),
            pinned=np.zeros(count, bool),
            reeling=np.zeros(count, bool),
            under_way=np.zeros(count, bool),
            shove=np.zeros((count, 3)),
            lock_lift=np.zeros(count),
            steps_from_lock=np.full(count, math.inf),
            is_routed=np.zeros(count, bool),
            seen_speed=np.ones(count),
            mover=np.full(count, STILL),
            carry=np.zeros((count, 3)),
            barged=np.zeros((count, 3)),
            is_paired=np.zeros((count, count), bool),
        )

    def distance(self, one: int, other: int) -> float:
        """Metres between two roots, seen from above."""
        return math.hypot(*self._way(one, other))

    def bearing(self, one: int, other: int) -> float:
        """The yaw in which one root would face the other."""
        return math.atan2(*self._way(one, other))

    def in_frame(self, index: int, points: Array) -> Array:
        """Points (..., 3) of the world, in a root's frame."""
        return (points - self.place[index]).dot(self.facing[index])

    def _way(self, one: int, other: int) -> tuple[float, float]:
        coordinate = self.place.item
        return coordinate(other, 0) - coordinate(one, 0), coordinate(other, 2) - coordinate(one, 2)


@dataclass
class Air(_Record):
    """Who is off their feet.

    A flight takes the root along its arc. A fall is a rag doll's. Where there is none, a throw lifts PoseGPT's pose.
    """

    flight: list[Flight | None]
    last_flight: list[Flight | None]
    take_off_height: Array
    steps_since_landing: Array
    landing_speed: Array  # metres a step
    thrown_lift: Array  # metres
    last_thrown_lift: Array
    thrown_height: Array  # of the centre of mass, on its arc
    thrown_speed: Array  # metres a step, upwards
    aloft: list[Aloft | None]
    fall: list[Fall | None]
    has_begun_recovery: Array  # from the knock-down that it is still playing
    is_carried: Array  # it hangs in another's grip, or rides

    @classmethod
    def grounded(cls, places: Array) -> "Air":
        count = len(places)
        return cls(
            flight=[None] * count,
            last_flight=[None] * count,
            take_off_height=places[:, 1].astype(float),
            steps_since_landing=np.full(count, math.inf),
            landing_speed=np.zeros(count),
            thrown_lift=np.zeros(count),
            last_thrown_lift=np.zeros(count),
            thrown_height=np.zeros(count),
            thrown_speed=np.zeros(count),
            aloft=[None] * count,
            fall=[None] * count,
            has_begun_recovery=np.zeros(count, bool),
            is_carried=np.zeros(count, bool),
        )


@dataclass
class Actions(_Record):
    """What each fighter is doing."""

    playing: list[Playing]
    last_progress: Array  # through it, on the last step
    stalled: Array  # its swing has met a body, and rests there for a step
    striking: list[Array]  # its cones that stop at other bodies: those of its last attack, or else its weapon
    touched: list[frozenset[tuple[int, bool]]]  # in this attack: whom, and whether that was the swing itself

    @classmethod
    def idle(cls, setting: Setting) -> "Actions":
        count = len(setting.bodies)
        return cls(
            playing=[Playing(body.actions.idle) for body in setting.bodies],
            last_progress=np.zeros(count),
            stalled=np.zeros(count, bool),
            striking=[parts.weapon for parts in setting.parts],
            touched=[frozenset()] * count,
        )


@dataclass
class Attention(_Record):
    """Whom each fighter minds, and how keen it is."""

    target: Array  # a fighter, or NOBODY
    gaze: list[Gaze]
    aim: Array  # (N, 2) the lowest and the highest that its blow should land, in metres at its own size
    effort: Array  # seconds of recent attacking
    struck_by: Array  # a fighter, or NOBODY
    grudge: Array  # metres nearer that this fighter seems
    is_wary: Array  # an enemy is near, so it is not at ease
    is_late: Array  # its guard is on its way up against a keyed blow, which is to land all the same

    @classmethod
    def fresh(cls, count: int) -> "Attention":
        return cls(
            target=np.full(count, NOBODY),
            gaze=[Gaze()] * count,
            aim=np.zeros((count, 2)),
            effort=np.zeros(count),
            struck_by=np.full(count, NOBODY),
            grudge=np.zeros(count),
            is_wary=np.zeros(count, bool),
            is_late=np.zeros(count, bool),
        )


@dataclass
class Impacts(_Record):
    """What blows have done to each fighter."""

    recoil: list[Recoil | None]
    wound: list[Wound | None]
    guarded: list[Array | None]  # the cones of a blow that its guard takes on this step

    @classmethod
    def none(cls, count: int) -> "Impacts":
        return cls([None] * count, [None] * count, [None] * count)


@dataclass
class Conditions(_Record):
    """What the fight has done to each fighter, or what its manners say in place of that. Amounts are from 0 to 1."""

    hurt: Array  # blows add up in this, and at 1 it goes down
    tired: Array
    wounded: Array
    part: Array  # the joint that is wounded
    proud: Array
    shown: Array  # (N, 3) how tired, wounded and proud it looks, which follows those softly

    @classmethod
    def fresh(cls, count: int) -> "Conditions":
        hurt, tired, wounded, proud = np.zeros((4, count))
        return cls(hurt, tired, wounded, np.full(count, HIPS), proud, np.zeros((count, 3)))

    def weariness(self, index: int) -> float:
        """The worse of how tired and how hurt a fighter is."""
        return float(max(self.tired[index], self.hurt[index]))


@dataclass
class Postures(_Record):
    """Each fighter's pose on its way through a step."""

    proposed: list[RawPose]  # by the networks
    shaped: list[RawPose]  # then by crouches, flights and pose keys
    last_shaped: list[RawPose]
    keyed: list[Array | None]  # each joint's share (P,) that a pose key has
    shaped_points: list[Array]  # (P, 3) in the world
    cones: list[Array]  # of the shaped pose, in the world
    last_cones: list[Array]
    points: list[Array]  # (P, 3) as the solver last left them
    shown: list[Pose]  # the poses of those points
    last_shown: list[Pose]

    @classmethod
    def at_rest(cls, setting: Setting, roots: Roots) -> "Postures":
        poses, shown, all_points, all_cones = [], [], [], []
        for index, skeleton in enumerate(setting.skeletons):
            hips = skeleton.rest[HIPS].copy()
            rotations = skeleton.rest_rotations()
            rotations[ROOT] = yaw_quaternion(roots.yaw[index])
            shown.append(Pose(roots.place[index].copy(), hips, rotations))
            points, cones = setting.solvers[index].points_and_cones(shown[-1])
            poses.append(RawPose(hips, rotations, np.zeros(len(skeleton.legs))))
            all_points.append(points)
            all_cones.append(cones)
        return cls(
            proposed=poses,
            shaped=poses.copy(),
            last_shaped=poses.copy(),
            keyed=[None] * len(poses),
            shaped_points=all_points,
            cones=all_cones,
            last_cones=all_cones.copy(),
            points=all_points.copy(),
            shown=shown,
            last_shown=shown.copy(),
        )


class Journey(NamedTuple):
    """A route that a fighter follows. On a mover, its places are in that one's own coordinates."""

    route: Route
    goal: Array
    mover: int
    speeds: Array  # metres a step, at most, at each of the route's points
    metres: float = 0.0  # that it has come along it
    leap: Leap | None = None  # that it is in


@dataclass
class Ways(_Record):
    """How each fighter gets about in a set."""

    journey: list[Journey | None]
    has_open_way: Array  # to its goal, when it last looked
    sidestep: Array  # (N, 3) the level direction out of the path of a mover that bears down on it, or 0
    searches: Array  # (N, SEARCH_SIZE) of this step
    ducked: Array  # (N, 2) metres by which its head was down under a roof, on the last two steps
    hips_height: Array  # over its root, on the last step
    climbing: Array  # from 0 to 1, how far it walks as on stairs

    @classmethod
    def none(cls, count: int) -> "Ways":
        return cls(
            journey=[None] * count,
            has_open_way=np.zeros(count, bool),
            sidestep=np.zeros((count, 3)),
            searches=np.zeros((count, SEARCH_SIZE)),
            ducked=np.zeros((count, 2)),
            hips_height=np.zeros(count),
            climbing=np.zeros(count),
        )


@dataclass
class Fighters(_Record):
    """All of those records."""

    roots: Roots
    air: Air
    actions: Actions
    attention: Attention
    impacts: Impacts
    conditions: Conditions
    postures: Postures
    ways: Ways

    @classmethod
    def standing(cls, setting: Setting, places: Array, yaws: Array) -> "Fighters":
        roots = Roots.at(places, yaws)
        return cls(
            roots=roots,
            air=Air.grounded(places),
            actions=Actions.idle(setting),
            attention=Attention.fresh(len(places)),
            impacts=Impacts.none(len(places)),
            conditions=Conditions.fresh(len(places)),
            postures=Postures.at_rest(setting, roots),
            ways=Ways.none(len(places)),
        )


def shaped_pose(roots: Roots, postures: Postures, index: int) -> Pose:
    """A fighter's pose before the solver, in the world."""
    shaped = postures.shaped[index]
    return Pose(roots.place[index].copy(), shaped.hips, shaped.rotations)


def place_shaped_pose(setting: Setting, roots: Roots, postures: Postures, index: int) -> None:
    """Work out the shaped pose's points and cones again, after it or its root has changed."""
    points, cones = setting.solvers[index].points_and_cones(shaped_pose(roots, postures, index))
    postures.shaped_points[index] = points
    postures.cones[index] = cones


def are_near(setting: Setting, roots: Roots, one: int, other: int) -> bool:
    """Whether two fighters could touch."""
    return roots.distance(one, other) < setting.parts[one].extent + setting.parts[other].extent


def pace_of(setting: Setting, roots: Roots, index: int) -> float:
    """Metres a second that a fighter's feet covered on the last step, as far as its cadence goes by that."""
    return foot_pace(roots.motion[index], setting.skeletons[index].leg_length) / roots.seen_speed.item(index)


def at_own_size(motion: Array, scale: float) -> Array:
    """A root's motion (4,), as the body would have made it at its own size and speed."""
    if scale == 1:
        return motion
    slower = math.sqrt(scale)
    return motion * (1 / slower, 1 / slower, 1 / slower, slower)
