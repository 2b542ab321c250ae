"""Notes that a take does not meet, and the other key that stands in a key's way."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..body.neck import neck_of
from ..body.skeleton import ROOT
from ..choreography.paths import pinned_spans
from ..geometry.arrays import Array
from ..measures.notes import jump_arc, jump_miss, look_misses, pin_misses, pose_misses, rows_of
from ..measures.surface import runs_of
from ..take.take import Take
from .problem import Problem, problem_on

POSE_DEGREES, LOOK_DEGREES, PIN_METRES, JUMP_METRES = 1.0, 3.0, 0.005, 0.01
_THROWN_DOWN = -1.0  # metres a second
_THROUGH = 0.1  # metres of a jumping root under the ground
# Which kinds of key can cause which problem, the likeliest first.
_CAUSES = {
    "missed_pose": ("lock", "pose"),
    "missed_pin": ("lock", "pose", "pin", "jump", "path", "hit", "action"),
    "missed_look": ("lock", "pose", "look", "pin", "path", "heading", "hit", "action"),
    "missed_jump": ("lock", "death", "jump"),
    "missed_hit": ("pose", "pin", "jump", "path"),
    "lost_key": ("death", "jump", "hit", "pose", "action"),
    "locked_key": ("lock",),
}


def note_problems(take: Take, body: int) -> Iterator[Problem]:
    track = take.choreography.tracks[body]
    skeleton = take.cast[body].skeleton

    def missed(frames: tuple[int, int], joint: str, kind: str, sizes: Array, limit: float) -> Iterator[Problem]:
        if (sizes > limit).any():
            yield problem_on(take, rows_of(take, frames), body, joint, kind, sizes)

    for key in track.poses:
        degrees, hips = pose_misses(take, body, key)
        joint = key.rotations[degrees.max(0).argmax()][0] if degrees.size else "hips"
        # The hips' miss counts by the same share of its limit.
        sizes = np.maximum(degrees.max(1, initial=0.0), hips * POSE_DEGREES / PIN_METRES)
        yield from missed(key.frames, joint, "missed_pose", sizes, POSE_DEGREES)
    for pin in track.pins:
        yield from missed(pin.frames, pin.joint, "missed_pin", pin_misses(take, body, pin), PIN_METRES)
    for look in track.looks:
        head = skeleton.names[neck_of(skeleton).head]
        yield from missed(look.frames, head, "missed_look", look_misses(take, body, look), LOOK_DEGREES)
    for jump in (jump for jump in track.jumps if take.frames[0] <= jump.frames[1] <= take.frames[-1]):
        name = take.names[body]
        roots = take.bodies[body].scene_points[rows_of(take, jump.frames), ROOT]
        if (miss := jump_miss(take, body, jump)) > JUMP_METRES:
            yield Problem(jump.frames, name, "root", "missed_jump", miss, jump.frames[1])
        if (arc := jump_arc(take, body, jump)) and arc[1] < _THROWN_DOWN:
            yield Problem(jump.frames, name, "root", "short_jump", -arc[1])
        terrain = take.terrain.on(take.frames[rows_of(take, jump.frames)])
        under = np.nan_to_num(terrain.ground(roots, roots[:, 1]).height - roots[:, 1])
        yield from missed(jump.frames, "root", "blocked_jump", under, _THROUGH)


def with_cause(take: Take, problem: Problem) -> Problem:
    if problem.kind not in _CAUSES:
        return problem
    (first, last), kinds = problem.frames, _CAUSES[problem.kind]
    worst, own = first if problem.worst is None else problem.worst, problem.kind.removeprefix("missed_")
    keys = [key for key in _keys(take, take.names.index(problem.body)) if key[0] in kinds and key[1] <= worst <= key[2]]
    itself = next((key for key in keys if key[0] == own and key[1] <= first and last <= key[2]), None)
    itself = itself or next((key for key in keys if own == "lost_key" and key[1] == first), None)
    others = sorted((key for key in keys if key is not itself), key=lambda key: kinds.index(key[0]))
    return replace(problem, against=others[0][3]) if others else problem


def _keys(take: Take, body: int) -> Iterator[tuple[str, int, int, str]]:
    """Each with its kind, the frames on which it is in force, and its words."""
    timing, name, actions = take.choreography, take.names[body], take.cast[body].actions
    track, second = timing.tracks[body], round(timing.fps)
    ranges = {
        "pose": [key.frames for key in track.poses],
        "pin": [pin.frames for pin in track.pins],
        "look": [look.frames for look in track.looks],
        "jump": [jump.frames for jump in track.jumps],
        "lock": [lock.frames for lock in timing.locks if lock.holds(name)],
        "path": [(span[0].frame, span[-1].frame) for span in pinned_spans(track.path)],
        "heading": [(span[0].frame, span[-1].frame) for span in pinned_spans(track.headings)],
    }
    for kind, own in ranges.items():
        for first, last in own:
            frames = f"frame {first}" if first == last else f"frames {first} to {last}"
            yield kind, first - {"lock": 3 * second, "look": second // 2}.get(kind, 0), last, f"the {kind} on {frames}"
    for steps in runs_of(np.isin(take.actions[:, body], [action.id for action in actions.with_role("death")])):
        first, last = timing.key_frame(steps.start), timing.key_frame(steps.stop)
        yield "death", first, last, f"its death on frame {first}"
    for hit in (hit for hit in timing.hits if hit.by == name):
        yield "hit", hit.frame - second, hit.frame + second // 2, f"the hit on frame {hit.frame}"
    for key in track.actions:
        if (action := actions.keyed(key.action)) and not action.loops:
            last = key.frame + round(action.seconds * timing.fps / key.speed)
            yield "action", key.frame, last, f"the {action.name} on frame {key.frame}"
