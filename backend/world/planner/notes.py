"""Plans pose keys, pins, looks and jumps: when each begins to tell, and what the fighter may do until then."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import ChoreographyError, TerrainError, suggest
from ..body.bodies import Bodies, Body
from ..body.neck import neck_of
from ..body.skeleton import ROOT
from ..choreography.choreography import Choreography
from ..choreography.notes import Aim, Jump, PoseKey
from ..choreography.paths import place
from ..geometry import axes
from ..geometry.arrays import Array
from ..geometry.rotations import matrix_from, smoothstep, turn_share, yaw_of
from ..rules.bodies import turning_size, turning_steps
from ..terrain.terrain import Terrain
from .commands import Command
from .step_notes import Holding, Leap, Mark, Posing

READY_STEPS = 50  # before a note, from which the fighter begins nothing that would be in its way
_GLANCE_STEPS = 20
_POSE_STEPS, _CALMING_STEPS, _REACH_STEPS, _LANDING_STEPS = 18, 8, 12, 8  # for a leg of a metre


def plan_notes(commands: list[Command], choreography: Choreography, cast: Bodies, own: int, terrain: Terrain) -> None:
    track, body = choreography.tracks[own], cast[own]
    plan_poses(commands, choreography, body, track.poses)
    for pin in track.pins:
        joint, span = joint_of(body, pin.joint, f"pin on frame {pin.frames[0]}"), steps_of(choreography, pin.frames)
        easing = _steps(body, _REACH_STEPS)
        for step in _within(commands, span.start - READY_STEPS, span.stop + easing):
            due = max(span.start - step, 0) if step < span.stop else -1
            mark = mark_of(pin, choreography.frame_at(step), cast)
            holding = Holding(joint, mark, _share(step, span, easing, easing), due)
            _note(commands, step, due if due >= 0 else None, pins=(*commands[step].notes.pins, holding))
    for look in track.looks:
        span = steps_of(choreography, look.frames)
        for step in _within(commands, span.start - _GLANCE_STEPS, span.stop):
            if step >= span.start or commands[step].notes.look is None:
                _note(commands, step, look=mark_of(look, choreography.frame_at(step), cast))
    for jump in track.jumps:
        _plan_jump(commands, choreography, body, jump, terrain)


def plan_poses(
    commands: list[Command],
    choreography: Choreography,
    body: Body,
    keys: Sequence[PoseKey],
    earliest: int = -READY_STEPS,
) -> None:
    """Between keys that are close, the joints that both have go straight from one to the other."""
    easing, spans = _steps(body, _POSE_STEPS), [steps_of(choreography, key.frames) for key in keys]
    begins = [max(span.start - easing, min(earliest, span.start)) for span in spans]
    for index, (key, span) in enumerate(zip(keys, spans, strict=True)):
        parts, left = list[tuple[PoseKey, int | None]](), key
        for later in _following(spans, index, 2 * easing):
            shared, left = _parted(left, keys[later])
            if shared.rotations or shared.hips:
                parts.append((shared, spans[later].start))
                begins[later] = min(max(begins[later], span.stop - 1), spans[later].start - 1)
        way_in = span.start - begins[index]
        for part, until in [*parts, (left, None)] if left.rotations or left.hips else parts:
            for step in _within(
                commands, min(begins[index] + 1, span.start), span.stop + easing if until is None else until
            ):
                share = _share(step, span, way_in, easing if until is None else math.inf)
                _note(commands, step, poses=(*commands[step].notes.poses, Posing(part, share)))
        _stand_for(commands, body, key, range(begins[index], span.stop), way_in, earliest)


def _following(spans: list[range], index: int, within: int) -> Iterator[int]:
    for later in range(index + 1, len(spans)):
        if spans[later].start > spans[index].stop + within:
            break
        yield later


def _parted(key: PoseKey, other: PoseKey) -> tuple[PoseKey, PoseKey]:
    """What the other has too, and the rest."""
    theirs = dict(other.rotations)
    shared, rest = (tuple(each for each in key.rotations if (each[0] in theirs) == kept) for kept in (True, False))
    hips = (key.hips, None) if other.hips else (None, key.hips)
    return replace(key, rotations=shared, hips=hips[0]), replace(key, rotations=rest, hips=hips[1])


def _stand_for(commands: list[Command], body: Body, key: PoseKey, steps: range, way_in: int, earliest: int) -> None:
    """A pose of the legs needs the root at rest. One of the root needs it turned."""
    joints, calming = keyed_joints(body, key), _steps(body, _CALMING_STEPS)
    if ROOT in joints:
        yaw, ends = float(yaw_of(matrix_from(np.array(joints[ROOT])))), steps.start + max(way_in // 4, 1)
        begins = max(ends - 2 * turning_steps(turning_size(body)), earliest - 1)
        for step in _within(commands, begins + 1, steps.stop):
            if step > steps.start or not any(each.stepped for each in commands[step].notes.poses):
                commands[step] = replace(commands[step], heading=yaw, turn_share=turn_share(step, begins, ends))
    if not any(leg.upper in joints for leg in body.skeleton.legs):
        return
    arrival = steps.start + way_in
    for step in _within(commands, max(arrival - READY_STEPS, earliest), steps.stop + 2 * calming):
        notes, calm = commands[step].notes, _share(step, steps, calming, 2 * calming)
        due = max(steps.start - step, 0) if step < steps.stop else None
        _note(commands, step, due, calm=max(calm, notes.calm))
        if steps.start < step < steps.stop:
            stepped = Posing(key, 0.0, min((step - steps.start) / max(way_in, 1), 1.0))
            _note(commands, step, poses=(*notes.poses, stepped))


def _plan_jump(commands: list[Command], choreography: Choreography, body: Body, jump: Jump, terrain: Terrain) -> None:
    to, (leaves, lands) = landing_of(jump, terrain, body), map(choreography.step_at, jump.frames)
    leaves = min(math.ceil(leaves), math.floor(lands) - 1)
    floors = terrain.open_floors(to) if len(jump.to) == 2 else ()
    for step in _within(commands, leaves - READY_STEPS, math.floor(lands) + _steps(body, _LANDING_STEPS)):
        now, leap = commands[step], Leap(tuple(to.tolist()), step - leaves, lands - leaves, floors)
        if leap.age <= 0 and (before := now.notes.leap) and before.age < before.steps + 1:
            continue  # an earlier jump comes first
        _note(commands, step, max(-leap.age, 0), leap=leap)
        if 0 < leap.age < leap.steps + 1:
            loop = now.loop if now.held or now.start else body.actions.idle
            commands[step] = replace(commands[step], goal=to, steps=2, standoff=None, errand=False, loop=loop)


def landing_of(jump: Jump, terrain: Terrain, body: Body) -> Array:
    to = place(jump.to)
    to[1] = terrain.lowest_floor(to) if math.isnan(to[1]) else terrain.ground(to, to[1]).height
    if math.isnan(to[1]):
        where = f"{body.name}, jump on frame {jump.frames[0]}"
        raise TerrainError(f"{where}: there is no ground at ({jump.to[0]:.1f}, {jump.to[1]:.1f}); land on the terrain")
    return to


def steps_of(choreography: Choreography, frames: tuple[int, int]) -> range:
    """All that those frames lie between."""
    return range(math.floor(choreography.step_at(frames[0])), math.ceil(choreography.step_at(frames[1])) + 1)


def joint_of(body: Body, name: str, where: str) -> int:
    names = body.skeleton.names
    found = [name] if name in names else [each for each in names if each.casefold() == name.strip().casefold()]
    if not found:
        raise ChoreographyError(f"{where}: {body.name} has no joint {name!r}; {suggest(name, names)}")
    return names.index(found[0])


def keyed_joints(body: Body, key: PoseKey) -> dict[int, tuple[float, ...]]:
    return {joint_of(body, name, f"pose on frame {key.frame}"): turn for name, turn in key.rotations}


def mark_of(aim: Aim, frame: float, cast: Bodies) -> Mark:
    """Outside its frames, a moving point is where it begins or ends. A fighter's part is by default its head."""
    if isinstance(aim.at, str):
        other = [body.name for body in cast].index(aim.at)
        where = f"{type(aim).__name__.lower()} on frame {aim.frames[0]}"
        return Mark(
            (), other, joint_of(cast[other], aim.part, where) if aim.part else neck_of(cast[other].skeleton).head
        )
    points = aim.along or (aim.at or (),)
    row = min(max(frame - aim.frames[0], 0), len(points) - 1)
    before, after = np.array(points[math.floor(row)]), np.array(points[math.ceil(row)])
    return Mark(tuple(axes.to_state(before + row % 1 * (after - before)).tolist()))


def _note(commands: list[Command], step: int, due: int | None = None, **notes: Any) -> None:
    now = commands[step]
    waiting = (
        {} if due is None else {"due": due if now.due is None else min(due, now.due), "still": due < 16 or now.still}
    )
    commands[step] = replace(now, notes=replace(now.notes, **notes), **waiting)  # type: ignore[arg-type]


def _share(step: int, span: range, way_in: float, way_out: float) -> float:
    early, late = span.start - step, step - span.stop + 1
    return float(smoothstep(1 - (early / max(way_in, 1) if early > 0 else late / way_out)))


def _steps(body: Body, steps: int) -> int:
    return max(round(steps * math.sqrt(body.skeleton.leg_length)), 2)


def _within(commands: list[Command], first: int, stop: int) -> range:
    return range(max(first, 0), min(stop, len(commands)))
