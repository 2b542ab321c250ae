"""Makes clips of all of a rig's Blender actions, and suggests the role of each from its name and its motion."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from ....errors import ChoreographyError
from ...geometry.arrays import Array
from ...geometry.rotations import LEVEL, length
from ..actions.action import FREE, LOOP_ROLES
from ..bodies import Body
from ..bridge import pose_points
from ..clip_names import KEYED, SKIP, clip_words, role_by_name, short_names
from ..performers.cycles import gait_velocity
from ..performers.moves import Prepared, move_from, prepared, standing_feet
from ..performers.outfit import ANY_PART, FIRST_CLIP, LONGEST_NAME, Clip
from ..performers.weapons import weapon_arm
from ..skeleton import HIPS, Skeleton

_SHORTEST = 0.2  # seconds
_SAMPLES_IN_A_FRAME = 2  # at the slowest usual frame rate, rounded up
_LATEST_IMPACT = 0.9  # of an attack's length. One that strikes later is a part of some longer move
_UPRIGHT = 0.4  # the cosine of the hips' tilt, under which a body is down
_STRIKING = 7.0  # lengths each second of the body's longest reach from its hips, at which a swing is an attack
_ON_ITS_FEET = 0.6  # of an attack's length, for which a foot stands. A jump or a dodge is quick too
# In leg lengths.
_STILL = 0.005  # that any joint moves in a pose that was saved as a Blender action
_CLOSES = 0.3  # between a joint's first and last places in a loop
_CALM = 1.0  # each second, of an idle's quickest joint
_STEPPING = 0.4  # each second, of a gait's feet
_HELD = r"loop|idle|fly|glide|ing$"  # in the name of a keyed clip that goes on until the next key
_WITH_A_FIST = r"punch|jab|hook|fist"
_WITH_A_BLADE = r"1h|2h|handed|sword|slash|slice|stab|chop"


class Library(NamedTuple):
    clips: tuple[Clip, ...]
    skipped: tuple[str, ...]  # the names of the Blender actions that are poses, or not about fighting


def library_from(motions: Mapping[str, str], body: Body, fighter: Body, known: tuple[Clip, ...] = ()) -> Library:
    """Make the clips that a `fighter` of that `body` gains. `motions` are texts, by their Blender actions' names.

    A Blender action that is one of its `known` clips already is left out.
    """
    used = {tuple(clip_words(clip.action or clip.name)) for clip in known}
    names = [clip.name for clip in known]
    clips, skipped = [], []
    for action, name in short_names(motions).items():
        if tuple(clip_words(action)) in used:
            continue
        bare = Clip(free_name(name, fighter, names), FIRST_CLIP, action=action, motion=motions[action])
        if clip := _suggested(bare, name, body.skeleton, fighter):
            clips.append(clip)
            names.append(clip.name)
        else:
            skipped.append(action)
    first_id = max((clip.id + 1 for clip in known), default=FIRST_CLIP)
    numbered = (replace(clip, id=number) for number, clip in enumerate(clips, first_id))
    return Library(tuple(numbered), tuple(skipped))


def free_name(wanted: str, fighter: Body, taken: list[str]) -> str:
    """Return a name that no other move has. One that the fighter's body uses, such as "idle", becomes "own_idle"."""
    reserved = {FREE, ANY_PART, *(action.name for action in fighter.actions if action.id < FIRST_CLIP)}
    name = (f"own_{wanted}" if wanted in reserved else wanted)[:LONGEST_NAME]
    numbered = (f"{name[: LONGEST_NAME - 5]}_{number}" for number in count(2))
    return name if name not in taken else next(each for each in numbered if each not in taken)


def _suggested(clip: Clip, name: str, body: Skeleton, fighter: Body) -> Clip | None:
    """Return the clip with its role, or as a move that is only keyed. None is for one that is not worth adding."""
    role = role_by_name(name)
    if role == SKIP:
        return None
    source = prepared(clip, f"the clip {clip.name!r}", body)
    role = role or _role_by_motion(source)
    if _is_a_pose(source) and role not in ("idle", "guard"):
        return None
    if role == "attack":
        clip = replace(clip, part=_part_by_name(name, source, fighter.skeleton))
    loops = _closes(source)
    suits = _suits_weapon(name, body, fighter) and (loops or role not in LOOP_ROLES)
    if role != KEYED and suits and _plays(replace(clip, role=role), body, fighter.skeleton):
        return replace(clip, role=role)
    if role == "attack":
        return replace(clip, part=clip.part or ANY_PART)
    is_held = role in LOOP_ROLES or re.search(_HELD, name)
    return replace(clip, loop=True) if loops and is_held else clip


def _role_by_motion(source: Prepared) -> str:
    """For a clip whose name says nothing. Where its motion is not plain either, only a key plays it."""
    uprightness = source.posture.turns[:, HIPS, 1, 1]
    begins_down, ends_down = uprightness[[0, -1]] < _UPRIGHT
    if begins_down != ends_down:
        return "death" if ends_down else "rise"
    if uprightness.min() < _UPRIGHT:
        return KEYED
    skeleton, seconds = source.posture.skeleton, source.motion.seconds
    points = _in_place(source)
    speeds = length(np.diff(points, axis=0))[..., 0] * (len(points) - 1) / seconds
    if _closes(source) and speeds.max() < _CALM:
        return "idle"
    is_carried = speeds[:, skeleton.torso].mean() < speeds[:, skeleton.toes].mean() / 2  # and not thrown about
    if (
        _closes(source)
        and is_carried
        and _keeps_stepping(speeds[:, skeleton.toes])
        and gait_velocity(source.posture, seconds).any()
    ):
        return "travel"
    stays_on_its_feet = standing_feet(source.posture, seconds).any(1).mean() > _ON_ITS_FEET
    top_speed = speeds.max() * skeleton.leg_length / skeleton.reach.max()
    return "attack" if top_speed > _STRIKING and stays_on_its_feet else KEYED


def _keeps_stepping(toe_speeds: Array) -> bool:
    """Whether the feet (F, legs) move in each quarter of the clip. A lunge begins and ends at rest."""
    means = np.array([quarter.mean() for quarter in np.array_split(toe_speeds, min(4, len(toe_speeds)))])
    return bool(means.min() > max(_STEPPING, means.max() / 2))


def _in_place(source: Prepared) -> Array:
    """Return the joints (F, P, 3) without the hips' travel, in leg lengths."""
    points = source.posture.points
    points[:, HIPS:] -= points[:, [HIPS]] * LEVEL
    return points / source.posture.skeleton.leg_length


def _is_a_pose(source: Prepared) -> bool:
    if source.motion.seconds < _SHORTEST:
        return True
    bones = source.motion.bones
    moves_bones = bones is not None and np.ptp(bones.rotations, axis=0).max() > _STILL
    return not moves_bones and np.ptp(_in_place(source), axis=0).max() < _STILL


def _closes(source: Prepared) -> bool:
    points = _in_place(source)[:, source.posture.skeleton.flesh]
    one_frame = _SAMPLES_IN_A_FRAME * length(points[1] - points[0]).max()  # a loop may leave its last frame out
    return bool(length(points[0] - points[-1]).max() < _CLOSES + one_frame)


def _suits_weapon(name: str, body: Skeleton, fighter: Body) -> bool:
    """Whether the name allows what the fighter holds. A library often has a set of moves for each kind of weapon."""
    if not body.weapon_points or "kick" in name:
        return True
    if not fighter.skeleton.weapon_points:
        return not re.search(f"{_WITH_A_BLADE}|dual", name)
    other_grip = r"1h|one_hand" if fighter.two_handed else r"2h|two_hand"
    return not re.search(f"{other_grip}|dual|unarmed|punch|jab", name)


def _part_by_name(name: str, source: Prepared, own: Skeleton) -> str | None:
    """The foot of a kick or the fist of a punch, whichever goes further. None leaves it to the weapon."""
    if not own.weapon_points:
        return None
    if re.search(r"kick|stomp", name):
        ends = own.toes.tolist()
    elif "shield" in name:
        ends = [int(own.children[arm.end][0]) for arm in own.arms if arm != weapon_arm(own)]
    elif re.search(_WITH_A_FIST, name):
        ends = [int(own.children[arm.end][0]) for arm in own.arms]
    else:
        return None
    ahead = source.posture.points[:, ends, 2].max(0)
    return own.names[ends[int(ahead.argmax())]]


def _plays(clip: Clip, body: Skeleton, own: Skeleton) -> bool:
    """Whether its motion bears its role out: a gait steps, a turn goes the way of its name, an attack strikes ahead."""
    try:
        move = move_from(clip, clip.name, body, own)
    except ChoreographyError:
        return False
    if clip.role == "turn":
        return ("right" if move.action.turn > 0 else "left") not in clip.name
    impact = move.action.impact
    if impact is None:
        return True
    striking = pose_points(own, move.pose_at(impact.progress)[0])[0, own.names.index(impact.part)]
    return bool(impact.progress < _LATEST_IMPACT and striking[2] > 0)
