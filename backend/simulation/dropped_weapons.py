"""After the finish, the weapons of the dead and the disarmed fall, except on frames that another take decides."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..world.choreography.choreography import LEAST_FALLING_WEIGHT
from ..world.falls.dropping import Aftermath, Given, with_weapon_dropped, with_weapon_held
from ..world.falls.letting_go import open_hand_steps
from ..world.finish.holds import SEAM_ROWS
from ..world.finish.steps import Steps
from ..world.geometry.arrays import Array
from ..world.geometry.rotations import LEVEL, UP, unit
from ..world.state import STEP_RATE
from ..world.take.take import Contact, FighterMotion, Take
from ..world.terrain.terrain import Terrain
from .run import Run

_REGRIPPING_STEPS = 30  # from the start of a get-up, until the hand has closed again
_KNOCKING_STEPS = 2  # between a blow and a disarming, for the blow to knock the weapon away
_KNOCKED_AWAY, _KNOCKED_UP = 3.0, 2.5  # metres a second


def empty_handed_steps(run: Run, index: int, actions: Array, progress: Array) -> Array:
    """(T,) whether a fighter's weapon is loose, given the id of its action and the `progress` of that on each step."""
    is_simulated = run.choreography.weights[index] >= LEAST_FALLING_WEIGHT and run.choreography.rules.ground
    disarmed = run.choreography.tracks[index].disarmed
    is_disarmed = np.arange(len(actions)) > (math.inf if disarmed is None else run.choreography.step_at(disarmed))
    if run.plays_own_falls or not is_simulated:
        return is_disarmed
    is_open = open_hand_steps(run.cast[index], actions, progress)
    return is_disarmed | (np.convolve(is_open, np.ones(_REGRIPPING_STEPS + 1))[: len(is_open)] > 0)


def with_dropped_weapons(
    run: Run,
    terrain: Terrain,
    base: Take | None,
    steps: Sequence[Steps],
    finished: Sequence[FighterMotion],
    contacts: Sequence[Contact],
) -> tuple[FighterMotion, ...]:
    """The `finished` motions, with each weapon where it falls. Their first frames may be those of `base`."""
    given = [_locked(run, index) for index in range(len(steps))]
    motions = [_all_in_hand(run, base, index, motion, given[index]) for index, motion in enumerate(finished)]
    fight = replace(Aftermath.of(run.choreography, terrain, run.cast, motions), knocks=_knocks(run, contacts))
    frame_steps = np.floor(np.round(fight.seconds * STEP_RATE, 6)).astype(int)
    dropped = list(motions)
    for index, own in enumerate(steps):
        is_open = own.is_empty_handed[frame_steps]
        if (disarmed := run.choreography.tracks[index].disarmed) is not None:
            is_open |= run.choreography.scene_frames > disarmed
        if run.plan.opening and not own.is_empty_handed[0]:
            is_open[-SEAM_ROWS:] = False  # a loop ends as it opens
        if base and base.bodies[index].weapon is None:  # a take of an earlier release keeps its frames
            is_open[frame_steps < run.first] &= disarmed is not None
        if is_open.any() or any(each.weapon for each in given[index]):
            dropped[index] = with_weapon_dropped(fight, index, is_open, given[index])
    return tuple(dropped)


def _knocks(run: Run, contacts: Sequence[Contact]) -> dict[int, Array]:
    """By fighter, the velocity that a blow which lands as it is disarmed gives its weapon."""
    knocks = {}
    for contact in contacts:
        disarmed = run.choreography.tracks[contact.on].disarmed
        if disarmed is not None and abs(run.choreography.step_at(disarmed) - contact.step) <= _KNOCKING_STEPS:
            knocks[contact.on] = _KNOCKED_AWAY * unit(np.array(contact.direction) * LEVEL) + _KNOCKED_UP * UP
    return knocks


def _locked(run: Run, index: int) -> list[Given]:
    given, first_frame = [], run.choreography.frames[0]
    for span in (span for span in run.plan.locked if span.body == index):
        first, last = span.frames
        weapon = span.source.bodies[span.theirs].weapon
        theirs = slice(span.source.row_of(first), span.source.row_of(last) + 1)
        given.append(Given(slice(first - first_frame, last - first_frame + 1), weapon and weapon[theirs]))
    return given


def _all_in_hand(
    run: Run, base: Take | None, index: int, motion: FighterMotion, given: Sequence[Given]
) -> FighterMotion:
    """The finish copies frames from `base` and from locks, with the weapon wherever those have it. Undo that."""
    was_loose = np.zeros(len(motion.scene_points), bool)
    if base and (weapon := base.bodies[index].weapon):
        shared = min(len(was_loose), len(base.frames))
        was_loose[:shared] = weapon.is_loose[:shared]
    for each in given:
        was_loose[each.rows] = each.weapon.is_loose if each.weapon else False
    return with_weapon_held(run.cast[index].skeleton, motion, was_loose) if was_loose.any() else motion
