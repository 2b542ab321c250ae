"""The brief: everything that the plan and the loop ask of the scene frames, gathered before any of them is solved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..choreography.choreography import Choreography, Rules
from ..geometry.arrays import Array
from ..grabs.burdens import Burden, burdens_of, is_carried
from ..grabs.ties import Link, links_of
from ..planner.commands import Plan
from ..planner.loops import travels
from ..solver.constraints import free_feet
from ..take.grabs import PlayedGrab
from ..take.take import Contact
from ..terrain.terrain import Terrain
from .blows import Touching, striking_joints, touches_of
from .drafts import Draft, draft_of
from .holds import SEAM_ROWS, hold_locks, hold_pose_keys, hold_seam, hold_still
from .moments import Moments
from .momentum import Encounters, Momentum, momentum_of, near_impacts
from .obstacles import firmness_of
from .performers import close_grip
from .pins_and_looks import Aimed, looks_of, pins_of
from .root_keys import keys_in_force, through_keys
from .steps import Steps

_KICK_SECONDS = 0.4  # either side of a keyed kick, for which that foot leaves its track


@dataclass(frozen=True)
class Brief:
    """Its lists are by fighter, except for the touches, the links and the burdens."""

    rules: Rules
    moments: Moments
    drafts: list[Draft]
    momenta: list[Momentum | None]
    pins: list[list[Aimed]]
    looks: list[list[Aimed]]
    grips: list[Array]  # (M,) whether a second hand holds the weapon
    firmness: list[Array]  # (M, S) of its cones
    touches: dict[int, list[Touching]]  # by row
    links: list[Link]  # between the two of each grab
    burdens: list[Burden]


def brief_of(
    choreography: Choreography,
    terrain: Terrain,
    plan: Plan,
    steps: Sequence[Steps],
    contacts: Sequence[Contact],
    grabs: Sequence[PlayedGrab],
    moments: Moments,
) -> Brief:
    """The brief for these moments, which run to the last of the `steps`."""
    cast = tuple(own.body for own in steps)
    every_step = np.arange(len(steps[0].actions))
    burdens = burdens_of(grabs, cast)
    are_posed = [_posing_steps(plan, steps, each) | is_carried(burdens, each, every_step) for each in range(len(cast))]
    drafts, grips = [], []
    for index, (own, track) in enumerate(zip(steps, choreography.tracks, strict=True)):
        locks = [span for span in plan.locked if span.body == index]
        draft = draft_of(choreography, terrain, moments, own, index, contacts, are_posed[index])
        carried_rows = is_carried(burdens, index, moments.steps)
        draft.feet[carried_rows] = free_feet()
        draft.flights.heights[carried_rows] = np.nan
        through_keys(draft.reference, moments, keys_in_force(choreography, track, own, locks), draft.solver)
        grips.append(close_grip(draft, moments, own))
        draft.poses.put(slice(None), draft.reference)
        hold_still(draft, moments, own)
        hold_pose_keys(draft, moments, track.poses)
        hold_locks(draft, moments, locks)
        if plan.opening:
            has_start = moments.frames[0] == choreography.frames[0]
            hold_seam(draft, moments, plan.opening.bodies[index].scene_pose, has_start, travels(choreography, index))
        drafts.append(draft)

    striking = [striking_joints(own, moments) for own in steps]
    touches: dict[int, list[Touching]] = {}
    for touch in touches_of(cast, moments, striking, contacts, plan.strikes, only_keyed=not choreography.rules.bodies):
        touches.setdefault(touch.row, []).append(touch)
        drafts[touch.by].free_leg(_rows_round(moments, touch), touch.joint)
    pins = [pins_of(drafts, moments, index, track) for index, track in enumerate(choreography.tracks)]
    step_frames = choreography.frame_at(every_step)
    momenta: list[Momentum | None] = [None] * len(drafts)
    for index, weight in enumerate(choreography.weights):
        if weight:
            own_contacts = [each for each in contacts if index in (each.by, each.on)]
            pinned = [pin.rows for pin in pins[index]]
            own_hits = [each for each in plan.strikes if index in (each.attacker, each.target)]
            misses = [each.at for each in own_hits if each.hit.reaction == "miss"]
            carried = [(each, steps[each.carried]) for each in burdens if each.carrier == index]
            met = Encounters(own_contacts, near_impacts(steps, index), misses, pinned, are_posed[index], carried)
            momenta[index] = momentum_of(drafts[index], moments, steps[index], step_frames, weight, met)
    references = [draft.reference for draft in drafts]
    return Brief(
        rules=choreography.rules,
        moments=moments,
        drafts=drafts,
        momenta=momenta,
        pins=pins,
        looks=[looks_of(draft, moments, track) for draft, track in zip(drafts, choreography.tracks, strict=True)],
        grips=grips,
        firmness=[firmness_of(draft, index, striking[index]) for index, draft in enumerate(drafts)],
        touches=touches,
        burdens=burdens,
        links=list(links_of(grabs, cast, moments.steps, references, [own.actions for own in steps])),
    )


def _posing_steps(plan: Plan, steps: Sequence[Steps], index: int) -> Array:
    """(T,) whether a fighter is on its wings, or in a pose key that has a leg, or on its way into or out of that."""
    played = plan.commands[: len(steps[index].actions)]
    is_in_key = [bool(row[index].notes.poses) and row[index].notes.calm > 0 for row in played]
    return steps[index].is_on_wings | is_in_key


def _rows_round(moments: Moments, touch: Touching) -> Array:
    """The rows on which a leg that deals this blow is free of its track."""
    if not touch.is_keyed:
        return np.array([touch.row])
    before, _ = moments.fade(touch.row, -1, _KICK_SECONDS)
    after, _ = moments.fade(touch.row, 1, _KICK_SECONDS)
    return np.r_[before, touch.row, after]


def exact_rows(choreography: Choreography, plan: Plan, contacts: Sequence[Contact], moments: Moments) -> Iterator[int]:
    """The rows on which something exact begins or ends. The solve must have a knot on each."""
    ranges = [span.frames for span in plan.locked]
    for track in choreography.tracks:
        ranges += [key.frames for key in track.poses]
        ranges += [key.frames for key in (*track.pins, *track.looks)]
    for frames in ranges:
        if rows := moments.rows_of(frames):
            yield from (rows[0], rows[-1])
    for contact in contacts:
        if (row := moments.row_at(contact.step)) is not None:
            yield row
    if plan.opening:
        every = range(len(moments))
        yield from (*every[:SEAM_ROWS], *every[-SEAM_ROWS:])
