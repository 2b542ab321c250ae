"""Plays fighters that have their own rigs, weapons or clips. Their networks go on seeing the body that they know."""

from collections.abc import Sequence

import numpy as np

from ...world.body.actions import Playing
from ...world.body.bodies import girth_towards
from ...world.body.bridge import Pose
from ...world.body.performers.performer import Playback, playback_of
from ...world.body.performers.postures import Posture
from ...world.body.performers.two_hands import HELD_IN
from ...world.geometry.arrays import Array
from ...world.motion.awareness import Awareness
from ...world.motion.fighter import LiveFighter, RawPose
from ...world.planner.commands import Command
from .player import BodyPlayer

_NEVER = -1e6  # a score
_UNSEEN = 1e-6  # a share of the pose that is too small to show
_LEEWAY = 0.15  # metres beyond its range from which a punch is still thrown, at size 1


class PerformerPlayer(BodyPlayer):
    """While a clip plays, the networks play idle underneath it."""

    def decide(self, fighters: Sequence[LiveFighter], commands: Sequence[Command]) -> list[Array]:
        scores = super().decide(fighters, commands)
        return [_own_scores(own, fighters, each) for own, each in zip(fighters, scores, strict=True)]

    def move(self, fighters: Sequence[LiveFighter]) -> list[Array]:
        return list(map(_own_step, fighters, super().move(fighters)))

    def pose(self, fighters: Sequence[LiveFighter]) -> list[RawPose]:
        return list(map(_own_pose, fighters, super().pose(fighters)))

    def _as_known(self, own: LiveFighter, seen: Awareness) -> Awareness:
        """To a fighter with a dagger its target seems further off, so it closes in."""
        playback = playback_of(own.body)
        return seen._replace(gap=seen.gap + playback.shortfall / own.body.scale) if playback else seen


def _own_scores(own: LiveFighter, fighters: Sequence[LiveFighter], learned: Array) -> Array:
    """Extend ActionGPT's scores to the fighter's clips, and rule out the attacks that do not suit its weapon.

    Those attacks' chance is shared among their stand-ins, such as punches, that can reach the target.
    """
    playback = playback_of(own.body)
    if not playback:
        return learned
    actions = own.body.actions
    scores = np.r_[learned, np.full(len(playback.moves), _NEVER)]
    unfit = [actions.index(actions.find(each)) for each in sorted(playback.unfit)]
    if not unfit:
        return scores
    if playback.stand_ins and own.target is not None:
        target = fighters[own.target]
        attack_score = np.logaddexp.reduce(learned[unfit])
        distance = float(np.linalg.norm((target.root - own.root)[::2]))
        gap = distance - girth_towards(target.body, own.body)
        for action in map(actions.find, playback.stand_ins):
            reach = action.range - (own.body.rival_girth or 0.0) + _LEEWAY * own.body.scale
            if gap < reach:
                scores[actions.index(action)] = attack_score - np.log(len(playback.stand_ins))
    scores[unfit] = _NEVER
    return scores


def _clips(playback: Playback, now: Playing) -> list[tuple[Playing, float]]:
    """Return the fighter's own clips among the actions that show, each with its share of the pose."""
    return [(each, share) for each, share in now.layers if each.action.id in playback.moves and share > 0]


def _own_step(own: LiveFighter, learned: Array) -> Array:
    if not ((playback := playback_of(own.body)) and (clips := _clips(playback, own.playing))):
        return learned
    return learned + sum(share * (playback.moves[each.action.id].step(each) - learned) for each, share in clips)


def _own_pose(own: LiveFighter, raw: RawPose) -> RawPose:
    """Carry PoseGPT's pose over to the fighter's own skeleton, and blend in the clips that are playing."""
    playback = playback_of(own.body)
    if not playback:
        return raw
    clips = _clips(playback, own.playing)
    shown = 1 - sum(share for _, share in clips)  # the share of the pose that has been blended so far
    pose = _learned_pose(own, playback, raw, shown)
    contacts = shown * raw.contacts
    for playing, share in clips:
        clip_pose, clip_contacts = playback.moves[playing.action.id].pose_at(playing.progress)
        shown += share
        weight = min(share / shown, 1.0)
        pose = pose.blended(clip_pose, np.array([weight]))
        contacts = contacts + share * clip_contacts
    return RawPose(np.ascontiguousarray(pose.hips[0]), np.ascontiguousarray(pose.rotations[0]), contacts)


def _learned_pose(own: LiveFighter, playback: Playback, raw: RawPose, shown: float) -> Pose:
    """Fit PoseGPT's pose to the fighter's skeleton and grip. `shown` is its share of the final pose."""
    joints = len(own.skeleton.names)
    hips = raw.hips[None]
    rotations = raw.rotations[None, :joints]
    rotations[:, joints - own.skeleton.weapon_points :] = 1, 0, 0, 0  # a grip is firm
    if shown <= _UNSEEN or not (playback.transfer or playback.two_hands):
        return Pose(0 * hips, hips, rotations)
    if playback.transfer:
        posture = playback.transfer(Posture.of(playback.source, hips, raw.rotations[None]))
    else:
        posture = Posture.of(own.skeleton, hips, rotations)
    if playback.two_hands:
        learned = [(each, share) for each, share in own.playing.layers if each.action.id not in playback.moves]
        held = sum(share for each, share in learned if each.action.role in HELD_IN)
        if held:
            playback.two_hands.hold(posture, np.array([[held / shown]]))
    return Pose(0 * posture.hips, posture.hips, posture.rotations)
