"""Where an edit ends, and so from which frame the old take can be kept."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...backend.world.body.bodies import Bodies, bodies_digest
from ...backend.world.choreography.choreography import NOTES, Choreography
from ...backend.world.choreography.fighters import winners_of
from ...backend.world.planner.changes import last_edited_step
from ...backend.world.state import STEP_RATE
from ...backend.world.take.take import Take

REJOIN_SECONDS = 2.5  # after a change, for the bodies to find their way back into the rest of the take


def rejoining(timing: Choreography, frame: int) -> int:
    """The frame by which the fighters are back in the old take, after a change that ends on `frame`."""
    return round(float(timing.frame_at(timing.step_at(frame) + REJOIN_SECONDS * STEP_RATE)))


def last_edited_frame(base: Take, now: Choreography, cast: Bodies) -> int | None:
    """Of keys, notes, locks and slow motion. None if nothing was edited, or something that bears on every frame."""
    old = base.choreography
    if _for_every_frame(old) != _for_every_frame(now) or bodies_digest(base.cast) != bodies_digest(cast):
        return None
    if set(_deaths(old, cast)) != set(_deaths(now, cast)):
        return None
    ends = [frames[1] for frames, *_ in set(_ranges(old)) ^ set(_ranges(now))]
    ends += _last_carries(old, now)
    if set(_clock_ranges(old)) != set(_clock_ranges(now)):  # every later key is then on another step, but not edited
        base, now = replace(base, choreography=_at_full_speed(old)), _at_full_speed(now)
    step = last_edited_step(base, now, cast)
    return max(ends if step is None else [*ends, now.key_frame(step)], default=None)


def loses_a_death(base: Take, stale_frame: int | None, rejoins: int) -> bool:
    """Whether someone dies on the frames that are simulated again. The body could not get to where `base` has it."""
    if stale_frame is None:
        return False
    before, after = (math.floor(base.choreography.step_at(frame)) for frame in (stale_frame, rejoins))
    for body, played in zip(base.cast, base.actions.T, strict=True):
        is_dead = np.isin(played, [action.id for action in body.actions.with_role("death")])
        was_alive = before < 1 or not is_dead[min(before - 1, len(is_dead) - 1)]
        if was_alive and after < len(is_dead) and is_dead[after]:
            return True
    return False


def _for_every_frame(timing: Choreography) -> tuple[object, ...]:
    fighters = timing.teams, [(each.id, each.body, each.scale) for each in timing.roster]
    settings = timing.fps, timing.seed, timing.temperature, timing.rules, timing.separation_cap, timing.loop
    return timing.frames[0], fighters, settings, timing.props


def _deaths(timing: Choreography, cast: Bodies) -> Iterator[object]:
    """The keys that kill, raise or disarm a fighter. Each bears on every later frame."""
    for place, (track, body) in enumerate(zip(timing.tracks, cast, strict=True)):
        yield place, track.disarmed
        for key in track.actions:
            action = body.actions.keyed(key.action)
            if action and action.role in ("death", "rise"):
                yield place, key
    yield from (hit.frame for hit in timing.hits if hit.reaction == "death")
    if timing.outcome:
        yield timing.outcome.frame, tuple(winners_of(timing))


def _last_carries(old: Choreography, now: Choreography) -> list[int]:
    """The ends of the carries of each prop that is used otherwise. It then lies elsewhere for whoever takes it next."""
    changed = {name for name, _ in set(_uses_of_props(old)) ^ set(_uses_of_props(now))}
    carries = (carry for timing in (old, now) for track in timing.tracks for carry in track.carries)
    return [carry.frames[1] for carry in carries if carry.prop in changed]


def _uses_of_props(timing: Choreography) -> Iterator[tuple[str, object]]:
    for place, track in enumerate(timing.tracks):
        yield from ((carry.prop, (place, carry)) for carry in track.carries)
    yield from ((hit.prop, replace(hit, by="", on=None)) for hit in timing.hits if hit.prop)


def _ranges(timing: Choreography) -> Iterator[tuple[tuple[int, int], object]]:
    """Each with what tells it from another."""
    for place, track in enumerate(timing.tracks):
        yield from ((note.frames, (place, note)) for name in NOTES for note in getattr(track, name))
    for grab in timing.grabs:
        places = timing.names.index(grab.by), timing.names.index(grab.on)
        yield grab.frames, (places, replace(grab, by="", on=""))
    yield from ((lock.frames, lock) for lock in timing.locks)
    yield from _clock_ranges(timing)


def _clock_ranges(timing: Choreography) -> Iterator[tuple[tuple[int, int], object]]:
    yield from ((each.frames, each) for each in timing.slow)
    yield from (((hit.frame, hit.frame + hit.stop), None) for hit in timing.hits if hit.stop)


def _at_full_speed(timing: Choreography) -> Choreography:
    return replace(timing, slow=(), hits=tuple(replace(hit, stop=None) for hit in timing.hits))
