"""Plans pose keys: when each begins to tell, and how long the feet get to step into it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...errors import ChoreographyError, suggest
from ..body.bodies import Body
from ..body.bridge import Pose, pose_points
from ..body.skeleton import HIPS, ROOT
from ..body.turning import turning_size, turning_steps
from ..choreography.choreography import Choreography
from ..choreography.notes import PoseKey
from ..geometry.arrays import Array
from ..geometry.rotations import length, matrix_from, turn_share, unit, yaw_of
from .commands import Command, Heading
from .editing import READY_STEPS, change_notes, get_ready, share_on, steps_for, steps_of, steps_within
from .step_notes import Posing

# Steps, for a leg of a metre:
_POSE_STEPS = 18  # into a pose and out of it, at least
_CALMING_STEPS = 8  # in which the root comes to rest before that
_EASY_STRIDE = 0.3  # leg lengths that a foot can go in that time. The time grows with the root of a longer way
_LONGEST_WAY_IN = 36  # steps, to which a long stride may stretch that time


class KeyedPose(NamedTuple):
    """A pose key, for one body."""

    joints: Array  # without the root
    rotations: Array
    hips: Array | None
    yaw: float | None  # of the root, if the key has it


def joint_of(body: Body, name: str, where: str) -> int:
    """The joint of that name, in any letter case. `where` begins the error for one that the body lacks."""
    names = body.skeleton.names
    found = [name] if name in names else [each for each in names if each.casefold() == name.strip().casefold()]
    if not found:
        raise ChoreographyError(f"{where}: {body.name} has no joint {name!r}; {suggest(name, names)}")
    return names.index(found[0])


@lru_cache(maxsize=256)
def keyed_pose(body: Body, key: PoseKey) -> KeyedPose:
    turns = {joint_of(body, name, f"pose on frame {key.frame}"): turn for name, turn in key.rotations}
    root_turn = turns.pop(ROOT, None)
    return KeyedPose(
        joints=np.array(list(turns), int),
        rotations=unit(np.array(list(turns.values()), float).reshape(-1, 4)),
        hips=None if key.hips is None else np.array(key.hips, float),
        yaw=None if root_turn is None else float(yaw_of(matrix_from(np.array(root_turn, float)))),
    )


def plan_poses(
    commands: list[Command],
    choreography: Choreography,
    body: Body,
    keys: Sequence[PoseKey],
    earliest: int = -READY_STEPS,
) -> None:
    """Write a fighter's pose keys into its commands, from the step `earliest` on.

    Between keys that are close, the joints that both have go straight from one to the other.
    """
    spans = [steps_of(choreography, key.frames) for key in keys]
    easings = [_easing_steps(body, key) for key in keys]
    longest = max(easings, default=0)
    begins = [max(span.start - easing, min(earliest, span.start)) for span, easing in zip(spans, easings, strict=True)]
    for index, (key, span, easing) in enumerate(zip(keys, spans, easings, strict=True)):
        first = min(begins[index] + 1, span.start)
        way_in = span.start - begins[index]
        left = key
        for later in range(index + 1, len(keys)):
            if spans[later].start > span.stop + easing + longest:
                break
            if spans[later].start > span.stop + easing + easings[later]:
                continue
            shared, left = _parted(body, left, keys[later])
            if shared.rotations or shared.hips:  # it holds until the later key has taken over
                _lay_over(commands, shared, range(first, spans[later].start), span, way_in, math.inf)
                begins[later] = min(max(begins[later], span.stop - 1), spans[later].start - 1)
        if left.rotations or left.hips:
            _lay_over(commands, left, range(first, span.stop + easing), span, way_in, easing)
        steps = range(begins[index], span.stop)
        _turn_for(commands, body, key, steps, way_in, earliest)
        _stand_for(commands, body, key, steps, way_in, earliest)


def _easing_steps(body: Body, key: PoseKey) -> int:
    """Steps into a pose, and out of it: as long as its furthest foot needs, to get there from a stance at rest."""
    skeleton, keyed = body.skeleton, keyed_pose(body, key)
    rotations = skeleton.rest_rotations()
    rotations[keyed.joints] = keyed.rotations
    hips = skeleton.rest[HIPS] if keyed.hips is None else keyed.hips
    toes = pose_points(skeleton, Pose(np.zeros(3), hips, rotations))[skeleton.toes]
    is_keyed = np.isin(skeleton.leg_joints[0], keyed.joints)
    furthest = length(toes - skeleton.rest[skeleton.toes])[is_keyed].max(initial=0.0) / skeleton.leg_length
    needed = steps_for(body, _POSE_STEPS * math.sqrt(furthest / _EASY_STRIDE))
    return max(steps_for(body, _POSE_STEPS), min(needed, _LONGEST_WAY_IN))


def _lay_over(commands: list[Command], key: PoseKey, steps: range, span: range, way_in: int, way_out: float) -> None:
    """On these steps, add a key as the top layer of the pose, with a share that is 1 on its `span`."""
    for step in steps_within(commands, steps.start, steps.stop):
        layer = Posing(key, share_on(step, span, way_in, way_out))
        change_notes(commands, step, poses=(*commands[step].notes.poses, layer))


def _parted(body: Body, key: PoseKey, other: PoseKey) -> tuple[PoseKey, PoseKey]:
    """A key in two parts: what the other key has too, and the rest."""
    theirs = {joint_of(body, name, f"pose on frame {other.frame}") for name, _ in other.rotations}
    where = f"pose on frame {key.frame}"
    shared = tuple((name, turn) for name, turn in key.rotations if joint_of(body, name, where) in theirs)
    rest = tuple(each for each in key.rotations if each not in shared)
    if other.hips:
        return replace(key, rotations=shared), replace(key, rotations=rest, hips=None)
    return replace(key, rotations=shared, hips=None), replace(key, rotations=rest)


def _turn_for(commands: list[Command], body: Body, key: PoseKey, steps: range, way_in: int, earliest: int) -> None:
    """If a key has the root, turn the fighter that way early on its `steps`, before the feet are placed."""
    yaw = keyed_pose(body, key).yaw
    if yaw is None:
        return
    ends = steps.start + max(way_in // 4, 1)
    begins = max(ends - 2 * turning_steps(turning_size(body)), earliest - 1)
    for step in steps_within(commands, begins + 1, steps.stop):
        stands_for_another = any(each.stepped for each in commands[step].notes.poses)
        if step > steps.start or not stands_for_another:
            commands[step] = replace(commands[step], heading=Heading(yaw, turn_share(step, begins, ends)))


def _stand_for(commands: list[Command], body: Body, key: PoseKey, steps: range, way_in: int, earliest: int) -> None:
    """If a key has a leg, bring the root to rest for its `steps`, and let the feet step into it on the `way_in`."""
    if not np.isin(body.skeleton.leg_joints[0], keyed_pose(body, key).joints).any():
        return
    calming = steps_for(body, _CALMING_STEPS)
    first = max(steps.start + way_in - READY_STEPS, earliest)
    for step in steps_within(commands, first, steps.stop + 2 * calming):
        notes = commands[step].notes
        change_notes(commands, step, calm=max(share_on(step, steps, calming, 2 * calming), notes.calm))
        if step < steps.stop:
            get_ready(commands, step, max(steps.start - step, 0))
        if steps.start < step < steps.stop:
            stepped = min((step - steps.start) / max(way_in, 1), 1.0)
            change_notes(commands, step, poses=(*notes.poses, Posing(key, 0.0, stepped)))
