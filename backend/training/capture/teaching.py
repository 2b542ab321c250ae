"""Adds to a body's library all that its footage can teach: gaits at ease, and fighting with fists and with a spear."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...world.body.actions.action import Action
from ...world.body.bridge import Pose
from ...world.body.neck import neck_of
from ...world.body.performers.weapons import weapon_arm
from ...world.body.ways import FISTS, GREATSWORD, SPEAR, SWORD, USUAL
from ...world.geometry.rotations import frame_from
from ..clips.found import CROSS, DUCK, HOOK, JAB, KICK, STANCE, Found
from ..clips.library import Clip, Library, reposed
from . import brawling, spear
from .brawling import Made, Staged, as_clip, most_typical
from .footage import Footage
from .gaits import with_gaits
from .staging import Stage, bump, pose_of, times_in, with_joints_of

_MOST = 4  # performances of a move without a weapon
_MOST_ARMED = 2
_OWN_TRUNK = 0.3  # of a gait's own motion, that shows under a guard
_GUARD_IN_REACTION = 0.6


def with_capture(library: Library, footage: Footage) -> Library:
    """Fists need a stance and each of the punches and a front kick, since those are the moves that they promise."""
    library = with_gaits(library, footage) if footage.takes else library
    if not (library.body.skeleton.weapon_points and all(map(footage.of_kind, (STANCE, JAB, CROSS, KICK)))):
        return library
    stage = Stage(footage, library.body.skeleton)
    for attack in library.body.actions.with_role("attack"):
        library = library.with_action(replace(attack, ways=attack.ways or (SWORD, GREATSWORD)))
    for add in (_with_stances, _with_guard_up, _with_strikes, _with_dodges, _with_thrusts):
        library = add(library, stage)
    return library


def _with_stances(library: Library, stage: Stage) -> Library:
    """Idle and the guard, with fists and with a spear."""
    actions = library.body.actions
    stances = most_typical(stage, stage.footage.of_kind(STANCE), _MOST)
    loops = [brawling.standing(stage, found, actions.idle.seconds) for found in stances]
    with_spear = [each._replace(pose=spear.holding(stage, each.pose, spear.READY)) for each in loops[:_MOST_ARMED]]
    library = _with_loops(library, stage, actions.idle, {FISTS: loops, SPEAR: with_spear})
    for guard in actions.with_role("guard")[:1]:
        cover = brawling.covering(stage, guard.seconds)
        across = cover._replace(pose=spear.holding(stage, cover.pose, spear.ACROSS))
        library = _with_loops(library, stage, guard, {FISTS: [cover], SPEAR: [across]})
    return library


def _with_loops(library: Library, stage: Stage, action: Action, loops: dict[str, list[Staged]]) -> Library:
    made = Made(action.id, action.name, action.role, action.seconds, 0.0)
    marked = [(mark, as_clip(stage, made, each)[1]) for mark, own in loops.items() for each in own]
    return library.with_performances(action, marked)


def _with_guard_up(library: Library, stage: Stage) -> Library:
    """The gaits, turns and reactions, with the fists up or the spear held ready."""
    skeleton = stage.skeleton
    arms = np.concatenate([skeleton.subtrees[arm.upper] for arm in skeleton.arms])
    for action in library.body.actions.with_role("travel", "turn", "reaction"):
        clip = library.performances(action)[0]
        if action.role == "reaction":
            fists = with_joints_of(clip.pose, stage.stance, arms, np.full(len(clip.travel), _GUARD_IN_REACTION))
        else:
            fists = _under_stance(stage, clip.pose)
        poses = {FISTS: fists, SPEAR: spear.holding(stage, fists, spear.READY)}
        marked = [(mark, reposed(skeleton, clip, stage.posture(pose))) for mark, pose in poses.items()]
        library = library.with_performances(action, marked)
    return library


def _under_stance(stage: Stage, pose: Pose) -> Pose:
    """The legs and the hips of these poses, under the trunk and the arms of the stance."""
    skeleton, posture = stage.skeleton, stage.posture(pose)
    upper = skeleton.subtrees[neck_of(skeleton).spine[0]]
    own = posture.turns[:, upper]
    trunk = np.isin(upper, skeleton.torso)[:, None, None]
    swaying = np.where(trunk, _OWN_TRUNK * (own - own.mean(0)), 0.0)
    turns = stage.posture(stage.stance).turns[:, upper] + swaying
    posture.turns[:, upper] = frame_from(turns[..., 0], turns[..., 1])
    return pose_of(posture)


def _with_strikes(library: Library, stage: Stage) -> Library:
    skeleton, footage = stage.skeleton, stage.footage
    for made in brawling.PUNCHES:
        found = most_typical(stage, footage.of_kind(made.name), _MOST)
        if made.name == HOOK:  # boxers throw few, so the rest are made of crosses
            found = [*most_typical(stage, footage.of_kind(CROSS), max(_MOST - len(found), 1)), *found]
        fist = skeleton.children[skeleton.arms[brawling.punching_arm(made)].end][0]
        library = _with_move(library, stage, made, _each(brawling.punching, stage, made, found), skeleton.names[fist])
    for made in brawling.KICKS:
        found = most_typical(stage, footage.of_kind(made.name), _MOST)
        toe = skeleton.names[skeleton.legs[1].toe]
        library = _with_move(library, stage, made, _each(brawling.kicking, stage, made, found), toe)
    return library


def _each(play: Callable[[Stage, Made, Found], Staged], stage: Stage, made: Made, found: list[Found]) -> list[Staged]:
    return [play(stage, made, each) for each in found]


def _with_dodges(library: Library, stage: Stage) -> Library:
    ducks = [brawling.ducking(stage, each) for each in most_typical(stage, stage.footage.of_kind(DUCK), _MOST_ARMED)]
    library = _with_move(library, stage, brawling.DUCKING, ducks)
    for made, way in brawling.SLIPS:
        library = _with_move(library, stage, made, [brawling.slipping(stage, made, way)])
    return library


def _with_thrusts(library: Library, stage: Stage) -> Library:
    jabs = most_typical(stage, stage.footage.of_kind(JAB), _MOST_ARMED)
    left_arm = stage.skeleton.subtrees[stage.skeleton.arms[0].upper]
    for made in spear.THRUSTS:
        clips = []
        for jab in _each(brawling.punching, stage, made._replace(name=JAB), jabs):
            pose = with_joints_of(jab.pose, stage.stance, left_arm, np.ones(len(jab.travel)))
            thrust = jab._replace(pose=spear.thrusting(stage, made, pose))
            clips.append(as_clip(stage, made, thrust, stage.skeleton.names[-1]))
        library = _added(library, clips, [USUAL] * len(clips))
    return library


def _with_move(library: Library, stage: Stage, made: Made, staged: list[Staged], strikes: str | None = None) -> Library:
    """With a new action: performed with bare fists, and then with a sword and with a spear in the hand."""
    if not staged:
        return library
    armed = [each._replace(pose=_with_sword(library, stage, made, each.pose)) for each in staged[:_MOST_ARMED]]
    with_spear = []
    if SPEAR in made.ways:
        with_spear = [staged[0]._replace(pose=spear.holding(stage, staged[0].pose, spear.READY))]
    marks = [FISTS] * len(staged) + [USUAL] * len(armed) + [SPEAR] * len(with_spear)
    return _added(library, [as_clip(stage, made, each, strikes) for each in (*staged, *armed, *with_spear)], marks)


def _added(library: Library, built: Sequence[tuple[Action, Clip]], marks: Sequence[str]) -> Library:
    """An action of the user's own keeps its name, so a move that would have the same is left out."""
    action = built[0][0]
    if any(each.name == action.name for each in library.body.actions):
        return library
    return library.with_performances(action, [(mark, clip) for mark, (_, clip) in zip(marks, built, strict=True)])


def _with_sword(library: Library, stage: Stage, made: Made, pose: Pose) -> Pose:
    """The poses with the weapon's arm as idle holds it, except while that arm punches."""
    skeleton, times = stage.skeleton, times_in(made.seconds)
    idle = library.performances(library.body.actions.idle)[0].pose[:1]
    shares = np.ones(len(times))
    if made.name in (CROSS, HOOK):
        shares -= bump(times, (made.moment - 0.3, made.moment - 0.05), (made.moment + 0.05, made.moment + 0.35))
    return with_joints_of(pose, idle, skeleton.subtrees[weapon_arm(skeleton).upper], shares)
