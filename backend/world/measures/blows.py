"""Blow depth and answered blows: what each swing touches, and whether reactions belong to contacts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..body.skeleton import Skeleton
from ..body.striking import striking_bones
from ..geometry.arrays import Array
from ..take.recording import action_starts
from ..take.take import Take
from .correction import gives_way
from .depths import Overlaps, signed_depth
from .grab_frames import held_rows
from .surface import Motion, steps_of

TOUCHING = 0.03  # metres of gap that count as a contact
_ANSWER_SECONDS = 0.5  # after a contact, within which its reaction begins
_REACTING = ("reaction", "fall", "death")
_NOT_OPEN = (*_REACTING, "guard", "dodge", "rise")


@dataclass(frozen=True)
class Swing:
    """An attack, from its first frame to its last."""

    rows: slice
    striking: Array  # the joints that carry its striking part
    depths: Array  # metres on each of its rows, in any part of the target; -inf while it is clear

    @property
    def contacts(self) -> Array:
        """The rows on which it touches."""
        return self.rows.start + np.flatnonzero(self.depths > -TOUCHING)


def find_swings(take: Take, body: int, overlaps: Mapping[int, Overlaps], weapons: bool = False) -> list[Swing]:
    """`overlaps` are by target, and the first of each pair in them is this body's. Flesh counts, or else `weapons`."""
    skeleton = take.cast[body].skeleton
    depths_of: dict[str, Array] = {}
    swings = []
    for rows, action in _spans(take, body):
        if (impact := take.cast[body].actions.find(action).impact) and rows.stop > rows.start:
            striking = striking_joints(skeleton, impact.part)
            if impact.part not in depths_of:
                depths = np.full(len(take.frames), -np.inf)
                for target, pairs in overlaps.items():
                    chosen = np.isin(pairs.joints[0], striking)
                    chosen &= np.isin(pairs.joints[1], take.cast[target].skeleton.flesh) != weapons
                    depths = np.maximum(depths, pairs.deepest(chosen, len(depths))[0])
                depths_of[impact.part] = depths
            swings.append(Swing(rows, striking, depths_of[impact.part][rows]))
    return swings


def blow_depths(swings: list[Swing]) -> Array:
    """Metres, for each swing that enters its target."""
    depths = np.array([swing.depths.max() for swing in swings])
    return depths[depths > 0]


def answers(take: Take, target: int, swings: list[Swing], parried: Sequence[Swing] = ()) -> tuple[Array, Array]:
    """Whether each reaction of the target follows a contact, and each contact while it was open gets a reaction.

    A reaction may also follow a swing of its own that was `parried`, or a grab.
    """
    actions, spans = take.cast[target].actions, _spans(take, target)
    roles = [actions.find(action).role for _, action in spans]
    starts = np.array([rows.start for rows, _ in spans])
    reactions = starts[np.isin(roles, _REACTING) & (starts < len(take.frames))]
    soon = _ANSWER_SECONDS * take.choreography.fps
    caused, answered = np.zeros(len(reactions), bool), []
    for contacts in (swing.contacts for swing in swings if len(swing.contacts)):
        # A reaction that begins between two frames shows on the one on which the contact does.
        answering = slice(*np.searchsorted(reactions, [contacts[0], contacts[-1] + soon + 0.5]))
        caused[answering] = True
        if roles[np.searchsorted(starts, max(contacts[0] - 1, 0), "right") - 1] not in _NOT_OPEN:
            answered.append((reactions[answering] <= contacts[0] + soon).any() or gives_way(take, target, contacts[0]))
    for contacts in (swing.contacts for swing in parried if len(swing.contacts)):
        caused |= (reactions >= contacts[0]) & (reactions <= contacts[-1] + soon + 0.5)
    for grab in (each for each in take.grabs if each.has_held and target in (each.by, each.on)):
        rows = held_rows(take, grab)
        caused |= (reactions >= rows.start) & (reactions <= rows.stop + soon)
    return caused, np.array(answered, bool)


def hit_depth(take: Take, attacker: int, part: str, frame: int, target: int | None = None) -> float:
    """Metres that `part` gets into any of the target in the action that plays on `frame`, or minus its least gap."""
    own, row = Motion.of(take, attacker), take.row_of(frame)
    rows = next(rows for rows, _ in _spans(take, attacker) if rows.start <= row < rows.stop)
    other = Motion.of(take, 1 - attacker if target is None else target)
    return signed_depth(own[rows], striking_joints(own.skeleton, part), other[rows])


def part_gap(take: Take, attacker: int, part: str, frame: int, target: int, struck: str | None) -> float:
    """Metres on one frame from the surface of `part` to that of the `struck` part, or of any flesh; 0 if they touch."""
    row = take.row_of(frame)
    own, other = (Motion.of(take, body)[row : row + 1] for body in (attacker, target))
    end = other.skeleton.names.index(struck) if struck else None
    parts = None if end is None else np.array([other.skeleton.capsule_starts[end], end])
    return max(-signed_depth(own, striking_joints(own.skeleton, part), other, parts), 0.0)


def _spans(take: Take, body: int) -> list[tuple[slice, int]]:
    """The rows of each action that the body plays, and its id."""
    starts = action_starts(take, body)
    rows = [*np.searchsorted(steps_of(take), starts).tolist(), len(take.frames)]
    return [(slice(*rows[index : index + 2]), int(take.actions[step, body])) for index, step in enumerate(starts)]


def striking_joints(skeleton: Skeleton, part: str) -> Array:
    return striking_bones(skeleton, skeleton.names.index(part))
