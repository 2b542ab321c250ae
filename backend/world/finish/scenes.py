"""All fighters on some moments while those are solved, and each one's constraints as the others then stand."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ..body.bridge import Pose
from ..body.grips.anchors import Bones
from ..geometry.arrays import Array
from ..grabs.ties import free_limbs
from ..solver.cones import CONE_SIZE, FIRMNESS, MARKED, Gap, least_gap
from ..solver.constraints import (
    INTANGIBLE,
    LOOK,
    NO_LOOKS,
    NO_PAIRS,
    NO_PINS,
    NO_WALLS,
    PIN,
    STRIKING,
    UNYIELDING,
    Constraints,
    Pin,
)
from ..solver.parts import cones_at, own_pairs, parts_of, striking_cones
from ..solver.solver import bones_of
from .blows import Touching
from .brief import Brief
from .obstacles import as_obstacles
from .performers import grip_pins, pairs_outside_grip
from .pins_and_looks import look_constraints, pin_constraints

_LANDED = 0.01  # metres of gap


class Scene:
    """Its frames are numbered from 0, in the order of its `rows`. Call `moved` after changing a fighter's poses."""

    def __init__(
        self, brief: Brief, rows: Array, poses: Sequence[Pose], freedoms: Sequence[Array], last_step: int
    ) -> None:
        self.brief = brief
        self.rows = rows
        self.frames = brief.moments.frames[rows]  # in the scene
        self.poses = poses
        self.freedoms = freedoms
        self._last_step = last_step  # that may have a say in these frames
        # Where the mesh has the last word on a touch: the pins that stand in for it.
        self.refined: dict[Touching, list[Pin]] = {}
        # Where an attacker cannot reach: the pin that brings the struck part to it.
        self.leaning: dict[Touching, Pin] = {}
        indices = range(len(poses))
        self.may_move = [bool(freedom.any()) for freedom in freedoms]
        self.has_loose_weapon = [any(draft.is_empty_handed[rows].tolist()) for draft in brief.drafts]
        self.neighbours: list[list[int]] = [[] for _ in indices]
        for one, other in combinations(indices, 2):
            if self._are_near(one, other):
                self.neighbours[one].append(other)
                self.neighbours[other].append(one)
        self._firmness = [firmness[rows] for firmness in brief.firmness]
        self._alone = [self._constraints_alone(index) for index in indices]
        self._links = [link for link in brief.links if link.is_on(rows).any()]
        for index in {link.fighter for link in self._links}:
            self._firm_up_in_grab(index)
        self._obstacles: dict[int, Array] = {}
        self._bones: dict[int, Bones] = {}
        listed = (touch for row in rows.tolist() for touch in brief.touches.get(row, ()))
        self.touches = [touch for touch in listed if self._is_in_reach(touch)]

    def _firm_up_in_grab(self, index: int) -> None:
        """A grip gives way to nothing. Two bodies are so close that other limbs must stop at a surface, as blows do."""
        skeleton, firmness = self.brief.drafts[index].skeleton, self._firmness[index]
        links = [link for link in self._links if link.fighter == index]
        firmness[free_limbs(skeleton, links, self.rows) & (firmness < UNYIELDING)] = STRIKING
        for link in links:
            firmness[link.pressing(skeleton, self.rows)] = UNYIELDING

    def moved(self, index: int) -> None:
        self._obstacles.pop(index, None)
        self._bones.pop(index, None)

    def frame_of(self, row: int) -> int:
        return int(np.searchsorted(self.rows, row))

    def follows_others(self, index: int) -> bool:
        """Whether something exact is asked of a fighter that depends on where the others are."""
        aims = (*self.brief.pins[index], *self.brief.looks[index])
        aims_at_fighter = any(isinstance(aim.key.at, str) and np.isin(self.rows, aim.rows).any() for aim in aims)
        is_linked = any(link.fighter == index and link.is_firm for link in self._links)
        return aims_at_fighter or is_linked or any(touch.by == index for touch in self.touches)

    def constraints(self, index: int) -> Constraints:
        brief, pins = self.brief, self._pins(index)
        looks = look_constraints(brief.drafts, brief.moments, index, brief.looks[index], self.rows, self.poses)
        firmness, obstacles = self._among_others(index)
        return self._alone[index]._replace(
            pins=np.array(pins, PIN) if pins else NO_PINS,
            looks=np.array(looks, LOOK) if looks else NO_LOOKS,
            firmness=firmness,
            obstacles=obstacles,
        )

    def _constraints_alone(self, index: int) -> Constraints:
        """Those that no fighter's poses change."""
        rules, draft = self.brief.rules, self.brief.drafts[index]
        is_gripping = any(self.brief.grips[index][self.rows].tolist())
        pairs = pairs_outside_grip(draft.skeleton) if is_gripping else own_pairs(draft.skeleton)
        if self.has_loose_weapon[index]:
            pairs = pairs[~np.isin(pairs, parts_of(draft.skeleton).weapon).any(1)]
        return Constraints(
            freedom=self.freedoms[index],
            feet=draft.feet.take(self.rows, 0),
            pins=NO_PINS,
            looks=NO_LOOKS,
            centre_heights=draft.flights.known_by(self._last_step, self.rows),
            ground=rules.ground,
            walls=self._walls(index) if rules.walls and draft.solver.has_walls else NO_WALLS[None],
            firmness=self._firmness[index],
            obstacles=np.zeros((len(self.rows), 0, CONE_SIZE)),
            own_pairs=pairs if rules.bodies else NO_PAIRS,
        )

    def _pins(self, index: int) -> list[Pin]:
        brief = self.brief
        pins = pin_constraints(brief.drafts, brief.moments, brief.pins[index], self.rows, self.poses)
        for link in (each for each in self._links if each.fighter == index):
            pins += link.pins(self.rows, self._bones_of(index), self._bones_of(link.other))
        (gripping,) = brief.grips[index][self.rows].nonzero()
        if len(gripping):
            pins += grip_pins(brief.drafts[index], self.rows, gripping)
        for touch, refined in self.refined.items():
            if touch.by == index:
                pins += [pin._replace(frame=self.frame_of(touch.row)) for pin in refined]
        for touch, pin in self.leaning.items():
            if touch.on == index:
                pins.append(pin._replace(frame=self.frame_of(touch.row)))
        return pins

    def _bones_of(self, index: int) -> Bones:
        if index not in self._bones:
            self._bones[index] = bones_of(self.brief.drafts[index].skeleton, self.poses[index])
        return self._bones[index]

    def _among_others(self, index: int) -> tuple[Array, Array]:
        """A fighter's firmness (F, S), and its neighbours' cones (F, C) with those marked that it must touch."""
        drafts, neighbours = self.brief.drafts, self.neighbours[index]
        blocks = [self._cones(other) for other in neighbours] or [self._alone[index].obstacles]
        touches = [touch for touch in self.touches if touch.by == index]
        if len(blocks) == 1 and self.brief.rules.bodies and not touches:  # so nothing need be copied
            return self._firmness[index], blocks[0]
        firmness, obstacles = self._firmness[index].copy(), np.concatenate(blocks, axis=1)
        firsts = np.cumsum([0, *(block.shape[1] for block in blocks)])
        if not self.brief.rules.bodies:
            obstacles[..., FIRMNESS] = INTANGIBLE
        for touch in touches:
            frame = self.frame_of(touch.row)
            obstacles[frame, :, MARKED] = 0.0  # of two touches on one frame, only the later is made
            firmness[frame, firmness[frame] == STRIKING] = UNYIELDING
            striking = striking_cones(drafts[index].skeleton, touch.joint)
            firmness[frame, striking] = UNYIELDING if touch in self.refined else STRIKING
            marks = firsts[neighbours.index(touch.on)] + cones_at(drafts[touch.on].skeleton, touch.parts)
            obstacles[frame, marks, MARKED] = 1.0
        return firmness, obstacles

    def _cones(self, index: int) -> Array:
        if index not in self._obstacles:
            skeleton = self.brief.drafts[index].skeleton
            self._obstacles[index] = as_obstacles(skeleton, self.poses[index], self._firmness[index])
            for link in (each for each in self._links if each.fighter == index):
                self._obstacles[index][..., FIRMNESS][link.pressing(skeleton, self.rows)] = INTANGIBLE
        return self._obstacles[index]

    def _are_near(self, one: int, other: int) -> bool:
        """Whether two fighters could touch on any frame."""
        reach = sum(parts_of(self.brief.drafts[each].skeleton).extent for each in (one, other))
        return min(map(math.dist, self.poses[one].root.tolist(), self.poses[other].root.tolist())) < reach

    def missed_hits(self, index: int) -> dict[Touching, Gap]:
        """A fighter's keyed hits that do not touch their marks, each with its gap, but for those a mesh decides."""
        keyed = (touch for touch in self.touches if touch.by == index and touch.is_keyed and touch not in self.refined)
        gaps = {touch: self._gap_of(touch) for touch in keyed}
        return {touch: gap for touch, gap in gaps.items() if gap.metres > _LANDED}

    def _gap_of(self, touch: Touching) -> Gap:
        """From a touch's striking part to its mark. It is no wider than the touch's reach."""
        drafts, frame = self.brief.drafts, self.frame_of(touch.row)
        ours = self._cones(touch.by)[frame, striking_cones(drafts[touch.by].skeleton, touch.joint)]
        theirs = self._cones(touch.on)[frame, cones_at(drafts[touch.on].skeleton, touch.parts)]
        return least_gap(ours, theirs, touch.reach)

    def _is_in_reach(self, touch: Touching) -> bool:
        may_move = self.freedoms[touch.by][self.frame_of(touch.row)].any()
        return may_move and touch.on in self.neighbours[touch.by] and self._gap_of(touch).metres < touch.reach

    def _walls(self, index: int) -> Array:
        roots = self.poses[index].root
        low, high = roots.min(0), roots.max(0)
        solver = self.brief.drafts[index].solver.on(self.frames)
        return solver.walls_on_frames((low + high) / 2, further=float((high - low).max()) / 2)
