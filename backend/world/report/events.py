"""What happens in a take and when, for a game's sounds, effects and hit boxes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..body.ranged.names import ARROW, is_ranged
from ..geometry import axes
from ..measures.wings import flying_steps
from ..planner.grabs.planning import frames_of
from ..planner.hits import sides_of
from ..take.aloft import aloft_column
from ..take.loose import PLACE, Grip
from ..take.props import NO_HOLDER, PropKind, PropMotion
from ..take.take import FighterMotion, Take
from .contacts import contacts_of
from .crowds.events import extra_events
from .problems import HitResult
from .spans import action_spans

EVENTS_VERSION = 1
_RELEASE_FRAMES = 1.5  # between a launch and the last frame on which its prop is held, at most


def events_of(
    take: Take,
    hits: Sequence[HitResult],
    frames: tuple[int, int],
    cuts: Mapping[int, str] | None = None,
    z_up: bool = False,
) -> list[dict[str, Any]]:
    """Those on `frames`, in order, with seconds from the first of them. An action that is under way starts at 0.

    `cuts` names the camera that takes over on a frame. Points and normals are Y up, as most formats are, unless `z_up`.
    """
    (first, last), timing, events = frames, take.choreography, []

    def add(kind: str, frame: float, body: str, **details: Any) -> None:
        if first <= round(frame, 6) <= last:
            moment = {"time": round((frame - first) / timing.fps, 6), "frame": round(frame, 3)}
            events.append({"type": kind, **moment, "body": body, **details})

    for index, (body, played) in enumerate(zip(take.cast, take.bodies, strict=True)):
        for span in (span for span in action_spans(take, index) if span.end > first):
            start = max(span.first, first)
            seconds = round((min(span.end, last) - start) / timing.fps, 6)
            add("action", start, body.name, action=span.action.name, seconds=seconds, keyed=span.keyed)
            if span.impact is not None and span.action.impact and not is_ranged(span.action):
                add("impact", span.impact, body.name, action=span.action.name, part=span.action.impact.part)
        for step, leg in np.argwhere(played.planted[1:] & ~played.planted[:-1]).tolist():
            add("footstep", timing.frame_at(step + 1), body.name, foot=body.skeleton.names[body.skeleton.toes[leg]])
        for kind, row in _weapon_changes(played):
            add(kind, int(take.frames[row]), body.name, item="weapon")
        track = timing.tracks[index]
        for jump in track.jumps:
            add("take_off", jump.frames[0], body.name)
            add("landing", jump.frames[1], body.name)
        for kind, step in _flight_changes(take, index):
            add(kind, timing.frame_at(step), body.name)
        for kind, notes in (("pose", track.poses), ("pin", track.pins), ("look", track.looks)):
            for begins, ends in (note.frames for note in notes):
                add(kind, begins, body.name, seconds=round((min(ends, last) - begins) / timing.fps, 6))
    for kind, frame, fighter, prop in _prop_events(take):
        point = prop.track[take.row_of(frame), PLACE]
        item = prop.name if prop.kind is PropKind.BOX else ARROW
        add(
            kind,
            frame,
            take.names[fighter],
            item=item,
            point=(axes.to_blender(point) if z_up else point).round(4).tolist(),
        )
    for grab in (each for each in take.grabs if each.has_held):
        about = {"on": take.names[grab.on], "grip": grab.grip}
        seizes, releases = frames_of(timing, grab)
        add("seize", seizes, take.names[grab.by], **about)
        add("release", releases, take.names[grab.by], **about, throw=grab.throw)
    for slow in timing.slow:
        seconds = round((min(slow.frames[1], last) - slow.frames[0]) / timing.fps, 6)
        add("slow", slow.frames[0], "", seconds=seconds, rate=slow.rate)
    keyed = (hit for hit in timing.hits if take.frames[0] <= hit.frame <= take.frames[-1])
    for hit, result in zip(keyed, hits, strict=False):
        on = take.names[sides_of(hit, take.cast)[1]]
        add("hit", hit.frame, hit.by, on=on, part=hit.part, landed=result.landed, gap=round(result.gap, 4))
    for contact in contacts_of(take):
        point, normal = (np.array if z_up else axes.to_state)([contact.point, contact.normal]).tolist()
        struck = {"on": contact.on, "part": contact.part, "outcome": contact.outcome}
        add("contact", contact.frame, contact.by, **struck, point=point, normal=normal, speed=contact.speed)
    for event in extra_events(take, frames, z_up):
        add(event.kind, event.frame, event.body, **event.details)
    for frame, camera in (cuts or {}).items():
        add("cut", frame, "", camera=camera)
    return sorted(events, key=lambda event: event["time"])


def _flight_changes(take: Take, body: int) -> Iterator[tuple[str, float]]:
    """Each "take_off" and "landing" on wings, with its fractional step. One that is brought down does not land."""
    if take.aloft is None:
        return
    is_flying, rows = flying_steps(take, body), take.aloft[:, body]
    for step in (np.flatnonzero(np.diff(is_flying)) + 1).tolist():
        if is_flying[step]:
            yield "take_off", step - min(float(aloft_column(rows[step], "since_take_off")), 1.0)
        elif (steps := float(aloft_column(rows[step], "to_landing"))) <= 0:
            yield "landing", step + steps


def _prop_events(take: Take) -> Iterator[tuple[str, int, int, PropMotion]]:
    """Each "pick_up", "drop", "release" and "impact" of a prop or an arrow, with its frame and its fighter."""
    frames = take.frames.tolist()
    for place, prop in enumerate(take.props):
        launches = [each for each in take.launches if each.track == place]
        launched = [take.choreography.frame_at(each.step) for each in launches]
        for row in np.flatnonzero(np.diff(prop.holders)).tolist():
            before, after = prop.holders[row : row + 2].tolist()
            if before != NO_HOLDER and any(abs(frame - frames[row]) <= _RELEASE_FRAMES for frame in launched):
                yield "release", frames[row], before, prop
            elif before != NO_HOLDER and prop.kind is PropKind.BOX:
                yield "drop", frames[row], before, prop
            if after != NO_HOLDER and prop.kind is PropKind.BOX:
                yield "pick_up", frames[row + 1], after, prop
        yield from (("impact", each.arrives, each.by, prop) for each in launches if each.arrives is not None)


def _weapon_changes(played: FighterMotion) -> list[tuple[str, int]]:
    """Each "drop" and "pick_up" of a fighter's weapon, with the first row that shows it."""
    if played.weapon is None:
        return []
    is_dropped = played.weapon.grips == Grip.DROPPED
    rows = np.flatnonzero(is_dropped[1:] != is_dropped[:-1]) + 1
    return [("drop" if is_dropped[row] else "pick_up", row) for row in rows.tolist()]
