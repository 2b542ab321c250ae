"""What is wrong with a take, and where."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..body.skeleton import ROOT
from ..choreography.choreography import HeadingKey, PathKey
from ..choreography.paths import place
from ..geometry.arrays import Array
from ..geometry.rotations import length, matrix_from, wrap, yaw_of
from ..measures.blows import hit_depth
from ..measures.notes import rows_of
from ..measures.summary import MeasuredTake
from ..measures.surface import Motion, runs_of, steps_of
from ..measures.wings import flying_frames, flying_steps
from ..planner.commands import LOOK_AHEAD
from ..planner.hits import attack_of, reaction_step, reaction_to, sides_of
from ..planner.locks import EASE_STEPS
from ..state import STEP_RATE
from ..take.take import Take
from ..terrain.clearance import sole_clearance
from ..terrain.drift import moves_over_ground
from .contact_problems import intended_contacts, larger_and_smaller
from .grab_problems import grab_problems, without_what_grabs_explain
from .key_problems import key_problems
from .measures import INSIDE, SHALLOW, hit_gap, scene_overlap, surface_clearance
from .motion_problems import in_simulated_fall, meant_abruptly, motion_problems
from .note_problems import note_problems, with_cause
from .outcome_problems import outcome_problems
from .problem import HitResult, Problem, describe, problem_on
from .prop_problems import pick_up_problems, prop_hit
from .set_problems import set_problems

__all__ = ["LANDED", "HitResult", "Problem", "describe", "find_problems"]

LANDED, SUNK_IN = 0.03, 0.05  # metres of gap, and of depth
TOO_FAST = 1.1  # of the fastest gait
_SLIDE, _STANCE_SECONDS = 0.03, 0.1  # a foot slides if it moves this many metres while on the ground for this long
_RESTING = 0.68  # the weight of a sole that is 1 cm over the ground
_CREEP = 0.01  # metres a second, below which a foot is still
_SEEN_STEPS = 3
_LYING, _DRAGGED = 0.6, 0.6  # the progress of a fall or a get-up, and leg lengths a second
_PER_BODY_WEIGHT = 0.1  # metres of any other problem, that rank as high as this much unsupported motion
_ON_KEY = 0.01  # metres, and radians
_WALL_RISE, _WALL_SLOPE = 0.3, 1.5  # a root that rises more than this in a frame, in metres and per metre, met a wall


def find_problems(measured: MeasuredTake) -> tuple[list[Problem], list[HitResult]]:
    """List a take's problems, worst first, and how each keyed hit turned out."""
    take = measured.take
    problems: list[Problem] = []
    results = []
    for pair in larger_and_smaller(take):
        problems += _overlaps(measured, *pair, scene_overlap(take, *pair))
    problems += motion_problems(measured)
    problems += outcome_problems(take)
    for index in range(len(take.cast)):
        problems += _penetrations(take, index, measured.frames.of(index, surface_clearance))
        problems += _slides(measured, index)
        finders = (_in_walls, _path_problems, _lost_keys, _lost_reactions, _locked_off_ground)
        for find in (*finders, set_problems, key_problems, note_problems, pick_up_problems):
            problems += find(take, index)
    for hit in (hit for hit in take.choreography.hits if take.frames[0] <= hit.frame <= take.frames[-1]):
        if hit.prop or hit.is_ranged:
            result, own = prop_hit(take, hit)
            results.append(result)
            problems += own
            continue
        gap = hit_gap(take, hit)
        attack = attack_of(hit, take.cast)
        body, target = sides_of(hit, take.cast)
        swinging = take.action_names(hit.frame)[body] == attack.name
        assert attack.impact is not None
        depth = hit_depth(take, body, attack.impact.part, hit.frame, target)
        swings_clear = gap > LANDED and depth < 0
        as_keyed = swinging and (swings_clear if hit.reaction == "miss" else gap <= LANDED)
        results.append(HitResult(hit.frame, swinging and gap <= LANDED, gap, depth, as_keyed))
        if not as_keyed:
            if not swinging:
                kind = "lost_key"
            elif hit.reaction == "miss":
                kind = "unwanted_hit"
            else:
                kind = "missed_hit"
            problems.append(_lost(take, body, hit.frame, kind, gap, attack.impact.part))
        elif depth > SUNK_IN:
            problems.append(Problem((hit.frame, hit.frame), take.names[body], attack.impact.part, "deep_hit", depth))
    problems = [*without_what_grabs_explain(take, problems), *grab_problems(measured)]
    return sorted((with_cause(take, each) for each in problems), key=lambda each: -_weight(each)), results


def _weight(problem: Problem) -> float:
    if problem.kind == "unsupported":
        return _PER_BODY_WEIGHT * problem.size
    return math.radians(problem.size) if problem.kind in ("missed_pose", "missed_look") else problem.size


def _penetrations(take: Take, body: int, clearance: Array) -> Iterator[Problem]:
    for rows in runs_of(clearance.min(1) < -SHALLOW):
        joint = take.cast[body].skeleton.names[int(clearance[rows].min(0).argmin())]
        yield problem_on(take, rows, body, joint, "penetration", -clearance[rows].min(1))


def _slides(measured: MeasuredTake, body: int) -> Iterator[Problem]:
    """A foot that rolls does not slide, and one that skids in a fall is meant to."""
    take = measured.take
    skeleton, fps = take.cast[body].skeleton, take.choreography.fps
    speeds, weights = measured.soles(body)
    resting = (weights > _RESTING) & ~in_simulated_fall(take, body)[:, None]
    drags = speeds / fps
    for leg, toe in enumerate(skeleton.toes):
        standing = np.zeros(len(resting), bool)
        for rows in runs_of(resting[:, leg]):
            standing[rows] = rows.stop - rows.start > _STANCE_SECONDS * fps
        for rows in runs_of(standing & (drags[:, leg] * fps > _CREEP)):
            if (size := float(drags[rows, leg].sum())) > _SLIDE:
                yield replace(problem_on(take, rows, body, skeleton.names[toe], "slide", drags[rows, leg]), size=size)


def _in_walls(take: Take, body: int) -> Iterator[Problem]:
    skeleton, points = take.cast[body].skeleton, take.bodies[body].scene_points
    through = take.scene_terrain.walls.crossed(points[:, skeleton.capsule_starts], points) * skeleton.lengths
    through *= Motion.of(take, body).has_joints
    for rows in runs_of(through.any(1)):
        joint = skeleton.names[int(through[rows].sum(0).argmax())]
        yield problem_on(take, rows, body, joint, "wall", through[rows].max(1))


def _overlaps(measured: MeasuredTake, larger: int, smaller: int, overlap: Array) -> Iterator[Problem]:
    """Find where the smaller fighter's torso is in the larger fighter.

    Capsules stand out of the surface here and there, so the surfaces must overlap too.
    """
    if overlap.max() <= INSIDE:
        return
    take = measured.take
    pairs = measured.overlaps_of(smaller, larger)
    inside = pairs.deepest(np.isin(pairs.joints[0], take.cast[smaller].skeleton.torso), len(overlap))[0]
    overlap = overlap * (inside > INSIDE)[:, None]
    overlap = np.where(intended_contacts(take, larger), 0.0, overlap)
    skeleton = take.cast[larger].skeleton
    for rows in runs_of(overlap.max(1) > INSIDE):
        joint = skeleton.names[skeleton.flesh[overlap[rows].max(0).argmax()]]
        yield problem_on(take, rows, larger, joint, "overlap", overlap[rows].max(1), smaller)


def _path_problems(take: Take, body: int) -> Iterator[Problem]:
    """Where a path key won over what the body can do."""
    roots, fps = take.bodies[body].scene_points[:, ROOT], take.choreography.fps
    speed = np.r_[0.0, length(moves_over_ground(take.scene_terrain, roots, roots[:, 1])[:, ::2])[:, 0] * fps]
    is_flying = flying_frames(take, body)
    actions, thrown = take.cast[body].actions, meant_abruptly(take, body) | is_flying
    speed *= ~thrown / np.maximum(np.diff(steps_of(take), prepend=0.0) * fps / STEP_RATE, 1.0)
    steps = take.scene_steps.astype(int).tolist()
    looping = np.isin(take.actions[steps, body], [action.id for action in actions if action.loops])
    for rows in runs_of(speed > actions.top_speed * np.where(looping, TOO_FAST, 2.0)):
        yield problem_on(take, rows, body, "root", "too_fast", speed[rows])
    rise = np.diff(roots[:, 1], prepend=roots[0, 1]) * ~is_flying
    for jump in take.choreography.tracks[body].jumps:
        rise[rows_of(take, jump.frames)] = 0.0
    rise[in_simulated_fall(take, body)] = 0.0  # the root follows a body that is thrown over a table
    for rows in runs_of(rise > _WALL_RISE + _WALL_SLOPE * speed / fps):
        yield _summed(take, rows, body, "wall", rise)
    down = [action.id for action in actions.with_role("fall", "death")], [each.id for each in actions.with_role("rise")]
    ids, progress = take.actions[steps, body], take.progress[steps, body]
    lying = (np.isin(ids, down[0]) & (progress > _LYING)) | (np.isin(ids, down[1]) & (progress < _LYING))
    lying &= ~in_simulated_fall(take, body)
    for rows in runs_of(lying & (speed > _DRAGGED * take.cast[body].skeleton.leg_length)):
        if speed[rows].sum() / fps > 0.75 * take.cast[body].skeleton.leg_length:
            yield _summed(take, rows, body, "dragged", speed / fps)
    for rows in runs_of(np.isnan(take.scene_terrain.ground(roots, roots[:, 1]).height) & ~is_flying):
        yield _summed(take, rows, body, "no_ground", speed / fps)


def _summed(take: Take, rows: slice, body: int, kind: str, metres: Array) -> Problem:
    return replace(problem_on(take, rows, body, "root", kind, metres[rows]), size=float(metres[rows].sum()), worst=None)


def _lost_keys(take: Take, body: int) -> Iterator[Problem]:
    """Keys that do not play, because of a lock or a later key on the same step."""
    track, pose = take.choreography.tracks[body], take.bodies[body].scene_pose
    for key in (key for key in track.actions if take.frames[0] <= key.frame <= take.frames[-1]):
        action = take.cast[body].actions.keyed(key.action)
        if action and take.action_names(key.frame)[body] != action.name:
            yield _lost(take, body, key.frame, "lost_key", 0.0)
    is_dead = np.isin(take.actions[:, body], [action.id for action in take.cast[body].actions.with_role("death")])
    is_shot_down = np.cumsum(is_dead[1:] & flying_steps(take, body)[:-1]) > 0  # the keys after that gave it its way
    for point in (key for key in track.path if take.frames[0] <= key.frame <= take.frames[-1]):
        step = int(take.choreography.step_at(point.frame))
        if step and is_shot_down[step - 1] and is_dead[step]:
            continue
        way = place(point.at) - pose.root[take.row_of(point.frame)]
        if (miss := math.hypot(*(way if point.fly else way[::2]))) > _ON_KEY:
            yield _lost(take, body, point.frame, "lost_key", miss)
    turns: list[PathKey | HeadingKey] = [*track.path, *track.headings]
    for turn in (key for key in turns if take.frames[0] <= key.frame <= take.frames[-1]):
        if not isinstance(turn.heading, str) and _under_lock(take, body, turn.frame):
            yaw = yaw_of(matrix_from(pose.rotations[take.row_of(turn.frame), ROOT]))
            if abs(wrap(yaw - np.radians(turn.heading))) > _ON_KEY:
                yield _lost(take, body, turn.frame, "lost_key", 0.0)


def _lost_reactions(take: Take, body: int) -> Iterator[Problem]:
    """A keyed guard must be up when the blow arrives. Once that has landed, a reaction must last long enough to see."""
    for hit in take.choreography.hits:
        if sides_of(hit, take.cast)[1] != body or not take.frames[0] <= hit.frame <= take.frames[-1]:
            continue
        at, first = take.choreography.step_at(hit.frame), reaction_step(take.choreography, hit)
        defends, wanted = hit.reaction in ("guard", "parry"), reaction_to(hit, take.cast[body])
        steps = slice(math.floor(at), math.ceil(at) + 1) if defends else slice(first, first + _SEEN_STEPS)
        if wanted and (take.actions[steps, body] != wanted.id).any() and (defends or hit_gap(take, hit) <= LANDED):
            yield _lost(take, body, hit.frame, "lost_key", 0.0)


def _lost(take: Take, body: int, frame: int, kind: str, size: float, joint: str = "root") -> Problem:
    locked = _under_lock(take, body, frame, LOOK_AHEAD if joint == "root" and size else EASE_STEPS)
    return Problem((frame, frame), take.names[body], joint, "locked_key" if locked else kind, size)


def _under_lock(take: Take, body: int, frame: int, early: int = LOOK_AHEAD) -> bool:
    """Whether the frame is locked, or within `early` steps before a lock."""
    step_at = take.choreography.step_at
    locks = (lock.frames for lock in take.choreography.locks if lock.holds(take.names[body]))
    return any(step_at(first) - early - 1 <= step_at(frame) <= step_at(last) + 1 for first, last in locks)


def _locked_off_ground(take: Take, body: int) -> Iterator[Problem]:
    """Find locked frames on which the root is off the ground, because the ground has moved since they were locked."""
    roots = take.bodies[body].scene_points[:, ROOT]
    locked = np.zeros(len(take.frames), bool)
    for lock in (lock for lock in take.choreography.locks if lock.holds(take.names[body])):
        locked |= (take.frames >= lock.frames[0]) & (take.frames <= lock.frames[1])
    off = np.abs(np.nan_to_num(roots[:, 1] - take.scene_terrain.ground(roots, roots[:, 1]).height))
    soles = sole_clearance(take.cast[body].skeleton, take.scene_terrain, take.bodies[body].scene_points)
    is_on_stairs = np.abs(soles.min(1)) < SHALLOW  # where a root is off the ground, and the feet are not
    for rows in runs_of(locked & (off > INSIDE) & ~is_on_stairs & ~flying_frames(take, body)):
        yield problem_on(take, rows, body, "root", "locked_ground", off[rows])
