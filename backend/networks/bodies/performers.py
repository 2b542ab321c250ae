"""Plays fighters that have their own rigs, weapons or clips. Their networks go on seeing the body that they know."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...world.body.actions.action import Action
from ...world.body.actions.playing import Playing
from ...world.body.bodies import Body, girth_towards
from ...world.body.bridge import Pose
from ...world.body.performers.performer import Playback, playback_of
from ...world.body.performers.postures import Posture
from ...world.body.performers.repertoire import unlikeness
from ...world.body.performers.two_hands import HELD_IN
from ...world.fighters.setting import Setting
from ...world.fighters.state import NOBODY, Fighters, RawPose, pace_of
from ...world.geometry.arrays import Array
from ...world.planner.commands import Command
from ...world.state import STEP_RATE
from .player import BodyPlayer

_NEVER = -1e6  # a score
_UNSEEN = 1e-6  # a share of the pose that is too small to show
_SAME_WAY = 1.6  # the unlikeness beyond which a clip cannot stand in for a gait, a dodge or a turn
_BY_DIRECTION = ("travel", "dodge", "turn")
_IN_RANGE = 0.3  # metres either side of an attack's range, at size 1


class PerformerPlayer(BodyPlayer):
    """While a clip plays, the networks play the learned action that it is like underneath it."""

    def decide(self, setting: Setting, fighters: Fighters, commands: Sequence[Command]) -> list[Array]:
        scores = super().decide(setting, fighters, commands)
        return [own_scores(setting, fighters, index, each) for index, each in enumerate(scores)]

    def move(self, setting: Setting, fighters: Fighters) -> list[Array]:
        return list(map(_own_step, setting.bodies, fighters.actions.playing, super().move(setting, fighters)))

    def pose(self, setting: Setting, fighters: Fighters) -> list[RawPose]:
        paces = [pace_of(setting, fighters.roots, index) for index in setting.indices]
        return list(map(own_pose, setting.bodies, self._shown, super().pose(setting, fighters), paces))


def own_scores(setting: Setting, fighters: Fighters, index: int, learned: Array) -> Array:
    """Extend ActionGPT's scores to a fighter's clips, and to the attacks of a way that it was not taught.

    The chance of each learned action is shared among those that stand in for it, itself included if it is usable.
    """
    body = setting.bodies[index]
    playback = playback_of(body)
    if not playback:
        return learned
    if playback.is_plain:
        return np.r_[learned, np.full(len(playback.moves), _NEVER)]
    chances = np.exp(learned - learned.max()) * playback.known.is_usable
    own = (chances[:, None] * _stand_ins(playback)).sum(0)

    attacks = [body.actions.index(action) for action in body.actions.usable("attack")]
    target = fighters.attention.target[index]
    if attacks and target != NOBODY and _has_other_attacks(playback):
        gap = fighters.roots.distance(index, target) - girth_towards(setting.bodies[target], body)
        ranges = np.array([body.actions.actions[each].range for each in attacks]) - (body.rival_girth or 0.0)
        misses = (gap - ranges) / (_IN_RANGE * body.scale)
        fits = np.exp(-(np.where(misses > 0, misses, misses / 2) ** 2))  # too near is better than too far
        own[attacks] = own[attacks].sum() * fits / max(fits.sum(), 1.0)
    return np.log(own, out=np.full(len(own), _NEVER), where=own > 0)


@lru_cache(maxsize=64)
def _stand_ins(playback: Playback) -> Array:
    """(known, own): how the chance of each learned action is shared. What nothing stands in for goes to idle."""
    known, own = playback.known, playback.own
    shares = np.zeros((len(known), len(own)))
    for row, action in enumerate(known):
        others = own.usable(action.role)
        if action.role != "attack" or not _has_other_attacks(playback):
            others = [each for each in others if each.like is not None or each.id == action.id]
        if action.role in _BY_DIRECTION:
            others = _likest(action, others)
        for other in others or [own.idle]:
            shares[row, own.index(other)] = 1 / max(len(others), 1)
    return shares


@lru_cache(maxsize=64)
def _has_other_attacks(playback: Playback) -> bool:
    """Whether it attacks with anything but what its networks have learned to, in the same way of fighting."""
    known, own = ({action.id for action in each.usable("attack")} for each in (playback.known, playback.own))
    return known != own


def _likest(action: Action, others: list[Action]) -> list[Action]:
    """Of the `others`: the action itself, the clips that are like it, and the likest clip if it goes the same way."""
    clips = [each for each in others if each.like is not None]
    likest = sorted(clips, key=lambda clip: unlikeness(clip, action))[:1]
    near = [clip for clip in likest if unlikeness(clip, action) < _SAME_WAY]
    return [each for each in others if action.id in (each.id, each.like) or each in near]


def _clips(playback: Playback, now: Playing) -> list[tuple[Playing, float]]:
    """Return the fighter's own clips among the actions that show, each with its share of the pose."""
    return [(each, share) for each, share in now.layers if each.action.id in playback.moves and share > 0]


def _own_step(body: Body, now: Playing, learned: Array) -> Array:
    """The root's (x, z, turn): ActionGPT's, and that of each clip that is playing by its share."""
    if not ((playback := playback_of(body)) and (clips := _clips(playback, now))):
        return learned
    return learned + sum(share * (_clip_step(playback, each, learned) - learned) for each, share in clips)


def _clip_step(playback: Playback, now: Playing, learned: Array) -> Array:
    """A clip with a role is steered by ActionGPT, which also pulls a gait up in front of its target."""
    action = now.action
    step = playback.moves[action.id].step(now)
    if action.like is None:
        return step
    like = playback.known.find(action.like)
    if action.role == like.role == "travel":
        eagerness = min(math.hypot(*learned[:2]) * STEP_RATE / like.speed, now.speed)
        step[:2] = np.array(action.velocity) / STEP_RATE * eagerness
    if not action.turn:
        step[2] = learned[2]
    return step


def own_pose(body: Body, now: Playing, raw: RawPose, pace: float | None = None) -> RawPose:
    """Carry PoseGPT's pose over to the fighter's own skeleton, and blend in the clips that are playing."""
    playback = playback_of(body)
    if not playback:
        return raw
    clips = _clips(playback, now)
    if playback.is_plain and not clips:
        return raw
    shown = 1 - sum(share for _, share in clips)  # the share of the pose that has been blended so far
    pose = _learned_pose(body, now, playback, raw, shown)
    contacts = shown * raw.contacts
    for playing, share in clips:
        clip_pose, clip_contacts = playback.moves[playing.action.id].pose_at(playing.progress, pace)
        shown += share
        weight = min(share / shown, 1.0)
        pose = pose.blended(clip_pose, np.array([weight]))
        contacts = contacts + share * clip_contacts
    return RawPose(np.ascontiguousarray(pose.hips[0]), np.ascontiguousarray(pose.rotations[0]), contacts)


def _learned_pose(body: Body, now: Playing, playback: Playback, raw: RawPose, shown: float) -> Pose:
    """Fit PoseGPT's pose to the fighter's skeleton and grip. `shown` is its share of the final pose."""
    joints = len(body.skeleton.names)
    hips = raw.hips[None]
    rotations = raw.rotations[None, :joints]
    rotations[:, joints - body.skeleton.weapon_points :] = 1, 0, 0, 0  # a grip is firm
    learned = [(each, share) for each, share in now.layers if each.action.id not in playback.moves]
    if shown > _UNSEEN and playback.shield_hold:
        held = sum(share * playback.shield_hold.share_in(each) for each, share in learned)
        playback.shield_hold.hold(raw.rotations, held / shown)
    if shown <= _UNSEEN or not (playback.transfer or playback.two_hands):
        return Pose(0 * hips, hips, rotations)
    if playback.transfer:
        posture = playback.transfer(Posture.of(playback.source, hips, raw.rotations[None]))
    else:
        posture = Posture.of(body.skeleton, hips, rotations)
    if playback.two_hands:
        held = sum(share for each, share in learned if each.action.role in HELD_IN)
        if held:
            playback.two_hands.hold(posture, np.array([[held / shown]]))
    rotations = posture.rotations
    if body.skeleton.parents != playback.source.parents[:joints]:  # a bow is in the other hand than their weapon
        rotations[:, joints - body.skeleton.weapon_points :] = 1, 0, 0, 0
    return Pose(0 * posture.hips, posture.hips, rotations)
