"""Grabs in the finish: on each scene frame the grip is on the real skin, and both bodies give way to that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..body.actions.playing import BLEND_STEPS
from ..body.bodies import Bodies
from ..body.bridge import Pose
from ..body.grips.anchors import Anchor, Bones
from ..body.grips.grasp import Grasp, Tie
from ..body.skeleton import Skeleton
from ..geometry.arrays import Array
from ..geometry.rotations import length
from ..planner.editing import steps_for
from ..planner.grabs.planning import grasp_in
from ..solver.constraints import FIRM, LOOSE, Pin
from ..solver.parts import cones_of_bones, joints_of_cones
from ..solver.solver import bones_of
from ..take.grabs import PlayedGrab
from .pair import STRUGGLE_STEPS

_LAST_REACH = 0.3  # leg lengths. A grip that the loop has left further off is out of reach
_NEAR_STEPS = 4  # a window of the finish knows of a grab so long before it has seized
_FOLLOWING = FIRM / 10  # the softness of a tie for the one that follows: it wins over the feet
_YIELDING = 3 * LOOSE  # and for one that is in the other's grip


@dataclass(frozen=True, eq=False)
class Link:
    """On some rows, one fighter brings a point of its own to a point of another's, by moving a joint."""

    fighter: int
    other: int
    joint: int
    own: Anchor
    theirs: Anchor
    rows: Array
    softness: float = _FOLLOWING
    bones: tuple[int, ...] = ()  # its own, that may press into the other
    near_rows: range = range(0)  # on which they may, since they are on their way there or back too
    settled_row: int = 0  # from which both fighters' arms are in place

    @property
    def is_firm(self) -> bool:
        return self.softness <= FIRM

    def is_on(self, rows: Array) -> Array:
        """For each of these rows, whether it is one of its own."""
        return np.searchsorted(self.rows, rows, "right") > np.searchsorted(self.rows, rows)

    def pressing(self, skeleton: Skeleton, rows: Array) -> Array:
        """(F, S) for these rows and the fighter's cones: whether each may press into the other."""
        is_near = (rows >= self.near_rows.start) & (rows < self.near_rows.stop)
        return is_near[:, None] & cones_of_bones(skeleton, self.bones)

    def pins(self, rows: Array, ours: Bones, theirs: Bones) -> list[Pin]:
        """For the frames of these rows, on which the two fighters now have these bones."""
        places = (ours.points[:, self.joint] + self.theirs.on(theirs) - self.own.on(ours)).tolist()
        frames = np.flatnonzero(self.is_on(rows)).tolist()
        return [Pin(frame, self.joint, places[frame], self.softness) for frame in frames]


def free_limbs(skeleton: Skeleton, links: Sequence[Link], rows: Array) -> Array:
    """(F, S) the cones of a fighter's limbs that none of its own `links` needs, on those of the rows that are held.

    Arms count only once they have settled. Before that they would catch on the other's, and then jump past.
    """
    joints = joints_of_cones(skeleton)
    is_needed = skeleton.ancestry[[link.own.bone for link in links]].any(0)[joints]
    in_legs = skeleton.ancestry[joints][:, [leg.upper for leg in skeleton.legs]].any(1)
    in_arms = skeleton.ancestry[joints][:, [arm.upper for arm in skeleton.arms]].any(1)
    is_held = np.any([link.is_on(rows) for link in links], axis=0)
    has_settled = np.any([link.is_on(rows) & (rows >= link.settled_row) for link in links], axis=0)
    return (np.outer(is_held, in_legs) | np.outer(has_settled, in_arms)) & ~is_needed


def links_of(
    grabs: Sequence[PlayedGrab], cast: Bodies, steps: Array, references: Sequence[Pose], actions: Sequence[Array]
) -> Iterator[Link]:
    """For rows at these fractional `steps`. `actions` are the ids that each fighter plays on every whole step."""
    for grab in (each for each in grabs if each.has_held):
        grasp = grasp_in(grab, cast)
        held_rows = np.flatnonzero((steps >= grab.seizes) & (steps <= grab.last))
        near_rows = range(*np.searchsorted(steps, [grab.seizes - _NEAR_STEPS, grab.last + _NEAR_STEPS]))
        settled_row = int(np.searchsorted(steps, grab.seizes + steps_for(cast[grab.by], STRUGGLE_STEPS)))
        ours, theirs = (bones_of(cast[each].skeleton, references[each][held_rows]) for each in (grab.by, grab.on))
        for tie in grasp.ties:
            misses = length(tie.own.on(ours) - tie.theirs.on(theirs))[:, 0]
            is_tied = misses < _LAST_REACH * cast[grab.by].skeleton.leg_length
            if len(grasp.ties) > 1:
                is_tied &= ~_is_striking(cast, grab.by, tie, actions[grab.by])[np.ceil(steps[held_rows]).astype(int)]
            for link in _both_ways(grab, grasp, tie, held_rows[is_tied], cast[grab.on].skeleton):
                yield replace(link, near_rows=near_rows, settled_row=settled_row)


def _is_striking(cast: Bodies, index: int, tie: Tie, actions: Array) -> Array:
    """(T,) whether a tie's arm is in an attack, or on its way back from one."""
    assert tie.arm is not None
    skeleton = cast[index].skeleton
    attacks = [
        action.id
        for action in cast[index].actions
        if action.impact and skeleton.ancestry[skeleton.names.index(action.impact.part), tie.arm.upper]
    ]
    return np.convolve(np.isin(actions, attacks), np.ones(BLEND_STEPS + 1))[: len(actions)] > 0


def _both_ways(grab: PlayedGrab, grasp: Grasp, tie: Tie, rows: Array, held: Skeleton) -> Iterator[Link]:
    """Hands, jaws and a rider follow the other body. One that is held yields a little too."""
    yield Link(grab.by, grab.on, tie.joint, tie.own, tie.theirs, rows, bones=tuple(grasp.bones.tolist()))
    if not grab.is_ride:
        end = int(min(held.children[tie.theirs.bone], default=tie.theirs.bone))
        yield Link(grab.on, grab.by, end, tie.theirs, tie.own, rows, _YIELDING)
