"""A body's joints, the capsules around them and the shapes that make it visible."""

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..geometry.arrays import Array
from ..geometry.rotations import length

ROOT, HIPS = 0, 1
STRAIGHT = 0.2  # the sine of a bend that is too slight to show a limb's hinge
Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Limb:
    """Two bones with a hinge between them. `upper` and `middle` have one child each."""

    upper: int
    middle: int
    end: int
    pole: Vector  # where the hinge points in the rest pose


@dataclass(frozen=True)
class Leg(Limb):
    foot: int  # the joint that carries the sole
    toe: int


@dataclass(frozen=True)
class Wing:
    """All that hangs from a shoulder, with a web of skin between its ribs. The web is seen, and nothing strikes it."""

    ribs: tuple[tuple[int, int], ...]  # from the body outwards: a joint on the leading edge, and one on the trailing
    colour: Vector  # linear RGB

    @property
    def shoulder(self) -> int:
        return self.ribs[0][0]


@dataclass(frozen=True)
class Shape:
    """A cone with round ends that moves with one joint. Positions are in the rest pose."""

    joint: int
    start: Vector
    end: Vector
    radii: tuple[float, float]
    colour: Vector  # linear RGB
    squash: Vector = (1.0, 1.0, 1.0)  # scales the thickness along x, y and z
    density: float = 1.0  # against that of flesh
    is_shield: bool = False  # it is part of a shield that its joint carries

    @property
    def mass(self) -> float:
        """Cubic metres of flesh that weigh as much."""
        near, far = self.radii
        trunk = math.dist(self.start, self.end) * (near**2 + near * far + far**2) / 3
        ends = 2 * (near**3 + far**3) / 3
        return self.density * math.pi * (trunk + ends) * math.prod(self.squash)

    def to_json(self) -> dict[str, Any]:
        data = asdict(self)
        if self.density == 1:
            del data["density"]
        if not self.is_shield:
            del data["is_shield"]
        return data


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Parents come before children; point 0 is the root and point 1 the hips. A weapon is the last two points."""

    names: tuple[str, ...]
    parents: tuple[int, ...]
    rest: Array  # (P, 3) metres
    radii: Array  # (P,) metres, of the capsule that ends at each point
    legs: tuple[Leg, ...]
    arms: tuple[Limb, ...]
    swings: tuple[int, ...]  # joints that the ground may turn: tail, neck, arms, blade
    key_joints: tuple[int, ...]  # the 11 whose clearance the networks read
    shapes: tuple[Shape, ...] = ()
    weapon_points: int = 0
    shield_joint: int | None = None  # the forearm whose shapes include a shield's
    wings: tuple[Wing, ...] = ()  # the left one first

    def __post_init__(self) -> None:
        count = len(self.names)
        if self.rest.shape != (count, 3) or self.radii.shape != (count,) or len(self.parents) != count:
            raise ValueError("the skeleton's names, parents, rest positions and radii differ in length")
        if self.parents[:2] != (-1, ROOT) or any(not HIPS <= p < j for j, p in enumerate(self.parents[2:], 2)):
            raise ValueError("the skeleton's parents are out of order")
        used = [*self.swings, *self.key_joints, *(shape.joint for shape in self.shapes)]
        used += [joint for limb in self.limbs for joint in (limb.upper, limb.middle, limb.end)]
        used += [joint for leg in self.legs for joint in (leg.foot, leg.toe)]
        used += [joint for wing in self.wings for rib in wing.ribs for joint in rib]
        if any(not 0 <= joint < count for joint in used):
            raise ValueError("the skeleton refers to a joint that it does not have")

    @property
    def limbs(self) -> tuple[Limb, ...]:
        return (*self.legs, *self.arms)

    @cached_property
    def parent_index(self) -> Array:
        """Parents as an index array, in which the root is its own parent."""
        return np.maximum(np.array(self.parents), 0)

    @cached_property
    def offsets(self) -> Array:
        """(P, 3) rest vectors from each point's parent."""
        return self.rest - self.rest[self.parent_index]

    @cached_property
    def lengths(self) -> Array:
        return length(self.offsets)[:, 0]

    @cached_property
    def children(self) -> tuple[Array, ...]:
        return tuple(np.flatnonzero(np.array(self.parents) == joint) for joint in range(len(self.names)))

    @cached_property
    def ancestry(self) -> Array:
        """(P, P): row j is 1 at j and at each of its ancestors."""
        table = np.eye(len(self.names))
        for joint, parent in enumerate(self.parents[1:], 1):
            table[joint] += table[parent]
        return table

    @cached_property
    def reach(self) -> Array:
        """(P,) metres along the bones from the hips to each point."""
        return self.ancestry[:, HIPS + 1 :] @ self.lengths[HIPS + 1 :]

    @cached_property
    def subtrees(self) -> tuple[Array, ...]:
        """Each point with all its descendants."""
        return tuple(np.flatnonzero(column) for column in self.ancestry.T)

    @cached_property
    def forks(self) -> Array:
        """Joints with several children. Those children form a rigid group that fixes the joint's whole rotation."""
        return np.array([joint for joint, below in enumerate(self.children) if len(below) > 1], int)

    @cached_property
    def leaves(self) -> Array:
        return np.array([joint for joint, below in enumerate(self.children) if not len(below)], int)

    @cached_property
    def chain_levels(self) -> tuple[tuple[Array, Array], ...]:
        """Joints with one child, and those children, grouped by how far below a fork they are."""
        depths: dict[int, int] = {}
        for joint in range(HIPS, len(self.names)):
            if len(self.children[joint]) == 1:
                depths[joint] = depths.get(self.parents[joint], -1) + 1
        levels = ([joint for joint in depths if depths[joint] == depth] for depth in sorted(set(depths.values())))
        return tuple((np.array(joints), np.array([self.children[joint][0] for joint in joints])) for joints in levels)

    @cached_property
    def thickness(self) -> Array:
        """(P,) radius of the thickest capsule that touches each point; 0 at the root, which has no surface."""
        radii = np.array([self.radii[[joint, *below]].max() for joint, below in enumerate(self.children)])
        radii[ROOT] = 0.0
        return radii

    @cached_property
    def capsule_starts(self) -> Array:
        """The point at which each capsule begins. The root's link is no bone, so the hips are a sphere."""
        starts = self.parent_index.copy()
        starts[HIPS] = HIPS
        return starts

    @cached_property
    def flesh(self) -> Array:
        """The points whose capsules are the body itself: all but the root and the weapon."""
        return np.arange(HIPS, len(self.names) - self.weapon_points)

    @cached_property
    def torso(self) -> Array:
        """The flesh without the limbs and the wings."""
        limbs = [self.subtrees[limb.upper] for limb in self.limbs]
        return np.setdiff1d(self.flesh, np.concatenate([*limbs, self.wing_joints]))

    @cached_property
    def wing_joints(self) -> Array:
        return np.concatenate([np.zeros(0, int), *(self.subtrees[wing.shoulder] for wing in self.wings)])

    @cached_property
    def toes(self) -> Array:
        return np.array([leg.toe for leg in self.legs], int)

    @cached_property
    def leg_joints(self) -> Array:
        """(4, legs): hips, knees, ankles and toes."""
        return np.array([(leg.upper, leg.middle, leg.end, leg.toe) for leg in self.legs], int).T

    @cached_property
    def arm_joints(self) -> Array:
        """(3, arms): shoulders, elbows and wrists."""
        return np.array([(arm.upper, arm.middle, arm.end) for arm in self.arms], int).reshape(-1, 3).T

    @cached_property
    def feet(self) -> Array:
        """(legs, K) the points from each ankle down. A foot with fewer repeats its own."""
        feet = [self.subtrees[leg.end] for leg in self.legs]
        return np.array([np.resize(foot, max(map(len, feet))) for foot in feet])

    @cached_property
    def swung(self) -> Array:
        """The points at the ends of the bones that the ground may turn."""
        return np.concatenate([np.zeros(0, int), *(self.children[joint] for joint in self.swings)])

    @cached_property
    def height(self) -> float:
        return float(self.rest[self.flesh, 1].max())

    @cached_property
    def leg_length(self) -> float:
        """Metres from a hip joint to the ground at rest. Distances that depend on the body's size scale with it."""
        return float(self.rest[self.legs[0].upper, 1])

    @cached_property
    def is_long(self) -> bool:
        """Whether its spine is level, and not upright. A cartoon's head can be deeper than its legs are long."""
        depth = float(np.ptp(self.rest[self.flesh, 2]))
        return depth > 2 * self.leg_length and (depth > self.height or len(self.legs) > 2)

    @cached_property
    def girth(self) -> float:
        """Metres from the root to about where an opponent meets it."""
        return max(0.56 * self.leg_length, 0.55 * float(self.rest[self.torso, 2].max()))

    @cached_property
    def volume(self) -> float:
        """Cubic metres of its capsules, which stand for its mass."""
        radii = self.radii[self.flesh]
        lengths = length(self.rest - self.rest[self.capsule_starts])[self.flesh, 0]
        return float(np.pi * (radii**2 * (lengths + radii / 3)).sum())

    def rest_rotations(self) -> Array:
        """A new array of the quaternions (P, 4) of the rest pose."""
        return np.tile((1.0, 0.0, 0.0, 0.0), (len(self.names), 1))

    def sized(self, scale: float) -> "Skeleton":
        if scale == 1:
            return self

        def times(values: Any) -> Any:
            return tuple(scale * each for each in values)

        shapes = (replace(s, start=times(s.start), end=times(s.end), radii=times(s.radii)) for s in self.shapes)
        return replace(self, rest=self.rest * scale, radii=self.radii * scale, shapes=tuple(shapes))

    def to_json(self) -> dict[str, Any]:
        joints = len(self.names) - self.weapon_points
        return {
            "joints": list(self.names[:joints]),
            "parents": list(self.parents[:joints]),
            "radii": self.radii[:joints].tolist(),
            "rest": self.rest[:joints].tolist(),
            "feet": self.toes.tolist(),
            "foot_heights": self.radii[self.toes].tolist(),
            "weapon": {
                "joints": list(self.names[joints:]),
                "parents": list(self.parents[joints:]),
                "radii": self.radii[joints:].tolist(),
                "rest": self.rest[joints:].tolist(),
            },
            "legs": [asdict(leg) for leg in self.legs],
            "arms": [asdict(arm) for arm in self.arms],
            "swings": list(self.swings),
            "key_joints": list(self.key_joints),
            "shapes": [shape.to_json() for shape in self.shapes],
            **({} if self.shield_joint is None else {"shield_joint": self.shield_joint}),
            **({"wings": [asdict(wing) for wing in self.wings]} if self.wings else {}),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Skeleton":
        weapon = data["weapon"]
        return cls(
            names=tuple(data["joints"] + weapon["joints"]),
            parents=tuple(data["parents"] + weapon["parents"]),
            rest=np.array(data["rest"] + weapon["rest"], float),
            radii=np.array(data["radii"] + weapon["radii"], float),
            legs=tuple(Leg(**leg | {"pole": tuple(leg["pole"])}) for leg in data["legs"]),
            arms=tuple(Limb(**arm | {"pole": tuple(arm["pole"])}) for arm in data["arms"]),
            swings=tuple(data["swings"]),
            key_joints=tuple(data["key_joints"]),
            shapes=tuple(Shape(**shape) for shape in data["shapes"]),
            weapon_points=len(weapon["joints"]),
            shield_joint=data.get("shield_joint"),
            wings=tuple(Wing(**wing) for wing in data.get("wings", ())),
        )
