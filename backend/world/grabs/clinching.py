"""The poses of a grab: the holder braces and reaches, and a body that still stands pulls against it."""

import math

import numpy as np

from ..body.bridge import Pose
from ..body.grips.anchors import Bones
from ..body.grips.by_jaws import WIDEST_GAPE, jaws_of
from ..body.grips.grasp import Tie
from ..body.grips.leaning import Lean
from ..body.grips.trunks import stooping
from ..choreography.grabs import JAWS
from ..geometry.arrays import Array
from ..geometry.rotations import limited, ramp, unit, yaw_matrix
from ..planner.grabs.grasps import free_arms
from ..solver.constraints import FIRM, LOOSE, PIN, Pin, feet_held_at
from ..solver.parts import cones_of_bones
from ..solver.solver import bones_of
from ..solver.vectors import LEFT, as_tuple, slerp, times, turn_by
from ..state import STEP_RATE
from .pair import Pair
from .reaching import leaned, mirrored, own_points, reaching
from .throws import heading_of_throw, stage_of

LIFT_STEPS = 18  # in which a holder with a leg of a metre straightens up with its load
_SQUARED = 0.8  # of the way from a fighting stance to facing the other
_BRACED = Lean(sink=0.04, hinge=0.08, bow=0.08, feet_back=0.1)
_LEANING_BACK = -0.8  # radians for each leg length that the hips go back under a load
_MOST_BACK = 0.35  # leg lengths
_GIVING_GROUND = Lean(feet_back=0.07)
_STARTLED = np.array([0.75, 0.1, -0.1])  # arm lengths from its shoulder, to which a left wrist flies before jaws
_PULLING_AWAY = Lean(sink=0.04, back=0.03, bow=-0.16)
_WRITHING = Lean(sink=0.03, bow=0.1, twist=0.25, tilt=0.14)
_CLUTCHED = 0.35  # of the way from the holder's wrist to its elbow
_CLUTCH_GAP = 1.5  # times the radius of its forearm
_LINGERING = 0.25  # of the way to its grip, that a hand still goes on the step after it has let go
_SNAP_STEPS = 3  # in which jaws close
_FURTHEST_BITE = 0.9  # leg lengths by which a neck stretches for a part
_FURTHEST_DRAWN = 0.4  # and by which an arm is pulled
_MOUTH_ROUNDS = 3
_HAND_ROUNDS = 2
# A creature shakes what it holds:
_SHAKE = 0.17  # leg lengths either way
_SHAKE_RATE = 10.0  # radians a second, for a leg of a metre
_FLING = np.array([0.0, 0.22, 0.3])  # leg lengths that the mouth goes either way in a toss: up, and towards the mark


def brace_holder(pair: Pair) -> None:
    grab, grasp, skeleton = pair.grab, pair.grasp, pair.holder
    lifted = lifted_share(pair)
    lean = stooping(skeleton, grasp.stoop * (1 - lifted)).plus(_counterweight(pair).times(lifted))
    if not skeleton.is_long:
        lean = lean.plus(_BRACED).plus(_writhing(pair).times(-pair.mass_share))
    lean = lean.times(pair.share).plus(stage_of(pair).lean)
    squared = _SQUARED * pair.share * (1 - pair.attacking(grab.by) / 2)
    pair.reshape(grab.by, leaned(skeleton, pair.pose(grab.by), lean, squared))


def _counterweight(pair: Pair) -> Lean:
    """The lean that keeps the weight of both over the holder's feet."""
    skeleton, tie = pair.holder, pair.grasp.ties[0]
    ahead = skeleton.reach[tie.joint] - skeleton.reach[tie.arm.upper] if tie.arm else tie.own.rest[2]
    back = min(pair.mass_share * float(ahead) / skeleton.leg_length, _MOST_BACK)
    return Lean(back=back, hinge=_LEANING_BACK * back)


def lifted_share(pair: Pair) -> float:
    """From 0 to 1, how far the holder has raised a body that it lifts."""
    grab = pair.grab
    return grab.has_held * pair.grasp.lifts * ramp(pair.step, grab.seizes, grab.seizes + pair.steps(LIFT_STEPS))


def resist(pair: Pair) -> None:
    """The pose of one that is held on its feet."""
    on, skeleton, share = pair.grab.on, pair.held, pair.held_share
    lean = _writhing(pair) if skeleton.is_long else _writhing(pair).plus(_PULLING_AWAY.times(share))
    lean = lean.plus(stooping(skeleton, pair.grasp.their_stoop).plus(_GIVING_GROUND).times(pair.share))
    squared = _SQUARED * pair.share * (1 - pair.attacking(on) / 2)
    pose = leaned(skeleton, pair.pose(on), lean, squared)
    if pair.grasp.drawn:
        arm, wrist = pair.grasp.drawn
        pose = reaching(skeleton, pose, arm, wrist, pair.share)
    elif pair.grasp.lifts and pair.grab.grip == JAWS and not skeleton.is_long:
        points = own_points(skeleton, pose)
        for arm in skeleton.arms:
            span = skeleton.reach[arm.end] - skeleton.reach[arm.upper]
            wrist = points[arm.upper] + span * mirrored(skeleton, arm, _STARTLED)
            pose = reaching(skeleton, pose, arm, wrist, pair.share)
    pair.reshape(on, pose)


def _writhing(pair: Pair) -> Lean:
    across, along, round_about, quick = pair.struggle.tolist()
    return Lean(
        _WRITHING.sink * quick, 0.0, 0.0, _WRITHING.bow * along, _WRITHING.twist * round_about, _WRITHING.tilt * across
    )


def reach_with_hands(pair: Pair) -> None:
    by, roots = pair.grab.by, pair.fighters.roots
    pose, theirs = pair.pose(by), pair.bones(pair.grab.on)
    for tie in pair.grasp.ties:
        assert tie.arm is not None
        mark = roots.in_frame(by, _mark_of(pair, tie, theirs))
        wrist = mark
        for _ in range(_HAND_ROUNDS):  # the fist lies beyond the wrist, along a forearm that turns as that moves
            points = own_points(pair.holder, reaching(pair.holder, pose, tie.arm, wrist, 1.0))
            wrist = mark + points[tie.arm.end] - points[tie.joint]
        pose = reaching(pair.holder, pose, tie.arm, wrist, hand_share(pair, tie))
    pair.reshape(by, pose)


def draw_arm(pair: Pair) -> None:
    """An arm that is held goes the rest of the way to a grip that cannot reach it."""
    assert pair.grasp.drawn is not None
    on, roots = pair.grab.on, pair.fighters.roots
    tie = pair.grasp.ties[0]
    arm, _ = pair.grasp.drawn
    theirs = pair.bones(on)
    way = limited(tie.own.on(pair.bones(pair.grab.by)) - tie.theirs.on(theirs), _FURTHEST_DRAWN * pair.held.leg_length)
    wrist = roots.in_frame(on, theirs.points[arm.end] + pair.held_share * way)
    pair.reshape(on, reaching(pair.held, pair.pose(on), arm, wrist, pair.share))


def _mark_of(pair: Pair, tie: Tie, theirs: Bones) -> Array:
    """Where the holder reaches to. Once it has let go, that stays ahead of it and does not fly off with the other."""
    roots, by = pair.fighters.roots, pair.grab.by
    mark = tie.theirs.on(theirs)
    if not pair.is_let_go:
        return mark
    last = pair.fighters.postures.points[by][tie.joint] + roots.place[by] - roots.last_place[by]
    return last + (mark - last) * _LINGERING ** (pair.step - pair.grab.last)


def hand_share(pair: Pair, tie: Tie) -> float:
    """How far a hand is on its way to its grip. One of two lets go to strike."""
    assert tie.arm is not None
    return pair.share * (1 - (len(pair.grasp.ties) > 1) * pair.attacking(pair.grab.by, tie.arm.upper))


def clutch(pair: Pair) -> None:
    """The held one's free hands go to the arms that hold it."""
    on, skeleton, roots = pair.grab.on, pair.held, pair.fighters.roots
    pose, points = pair.pose(on), pair.fighters.postures.shaped_points
    limbs = [tie.arm for tie in pair.grasp.ties if tie.arm]
    for arm in free_arms(pair.setting.bodies[on], is_disarmed=False):
        if pair.grasp.drawn and arm == pair.grasp.drawn[0]:
            continue
        shoulder = points[on][arm.upper]
        limb = min(limbs, key=lambda each: math.dist(points[pair.grab.by][each.end], shoulder))
        on_forearm = points[pair.grab.by][[limb.end, limb.middle]].T @ (1 - _CLUTCHED, _CLUTCHED)
        outwards = unit(shoulder - points[on][skeleton.parents[skeleton.parents[arm.upper]]])
        wrist = on_forearm + (_CLUTCH_GAP * pair.holder.radii[limb.end] + skeleton.radii[arm.end]) * outwards
        share = pair.held_share * (1 - pair.attacking(on, arm.upper))
        pose = reaching(skeleton, pose, arm, roots.in_frame(on, wrist), share)
    pair.reshape(on, pose)


def reach_with_jaws(pair: Pair) -> None:
    """Open the jaws, and bring the mouth to the part that it takes, or with its load to where it carries that."""
    grab, skeleton, tie = pair.grab, pair.holder, pair.grasp.ties[0]
    pose = _gaping(pair, pair.pose(grab.by))
    solver = pair.setting.solvers[grab.by]
    constraints = solver.unconstrained(frames=1)
    constraints.feet[0] = feet_held_at(solver.footprints(pose), FIRM)
    own = tie.own.on(bones_of(skeleton, pose))
    goal = own + _way_of_mouth(pair, own)
    for _ in range(_MOUTH_ROUNDS):
        bones = bones_of(skeleton, pose)
        pin = Pin(0, tie.joint, bones.points[tie.joint] + goal - tie.own.on(bones), LOOSE)
        pose = solver.solved(pose, constraints._replace(pins=np.array([pin], PIN)))
    pair.reshape(grab.by, pose)
    striking = pair.fighters.actions.striking
    is_in_grip = cones_of_bones(skeleton, as_tuple(pair.grasp.bones))[striking[grab.by]]
    striking[grab.by] = striking[grab.by][~is_in_grip]  # or the jaws would be kept out of what they hold


def _gaping(pair: Pair, pose: Pose) -> Pose:
    jaw, grab = jaws_of(pair.holder).jaw, pair.grab
    if jaw is None:
        return pose
    snap = pair.steps(_SNAP_STEPS)
    closed = ramp(pair.step, grab.seizes - snap, grab.seizes) * (1.0 if pair.step <= grab.last else 0.0)
    open_by = turn_by(times(LEFT, WIDEST_GAPE + closed * (pair.grasp.gape - WIDEST_GAPE)))
    rotations = pose.rotations.copy()
    rotations[jaw] = slerp(as_tuple(rotations[jaw]), open_by, min(2 * pair.share, 1.0))
    return Pose(pose.root, pose.hips, rotations)


def _way_of_mouth(pair: Pair, mouth: Array) -> Array:
    """From where a `mouth` is by itself to where the grab wants it."""
    grab, roots, size = pair.grab, pair.fighters.roots, pair.holder.leg_length
    facing = roots.facing[grab.by]
    if not (pair.grasp.lifts and grab.has_held):
        if pair.is_let_go:
            last = pair.grasp.ties[0].own.on(bones_of(pair.holder, pair.fighters.postures.shown[grab.by]))
            return pair.share**2 * (last + roots.place[grab.by] - roots.last_place[grab.by] - mouth)
        part = pair.grasp.ties[0].theirs.on(pair.bones(grab.on))
        return pair.share * limited(part - mouth, _FURTHEST_BITE * size)
    lifted, swing = lifted_share(pair), stage_of(pair).swing
    seized_at = roots.place[grab.by] + facing @ grab.point if grab.point else mouth
    seconds = (pair.step - grab.seizes) / STEP_RATE / math.sqrt(size)
    in_bursts = max(pair.struggle[2], 0.0) * max(1 - 2 * abs(swing), 0.0)
    shake = _SHAKE * lifted * in_bursts * math.sin(_SHAKE_RATE * seconds) * facing[:, 0]
    fling = yaw_matrix(heading_of_throw(pair)) @ _FLING if swing else np.zeros(3)
    return (1 - lifted) * (seized_at - mouth) + size * (shake + swing * fling)
