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
    if not (playback := playback_of(own.body)):
        return learned
    actions, scores = own.body.actions, np.r_[learned, np.full(len(playback.moves), _NEVER)]
    if not (unfit := [actions.index(actions.find(each)) for each in sorted(playback.unfit)]):
        return scores
    if playback.stand_ins and own.target is not None:
        target, attacking = fighters[own.target], np.logaddexp.reduce(learned[unfit])
        gap = float(np.linalg.norm((target.root - own.root)[::2])) - girth_towards(target.body, own.body)
        for action in map(actions.find, playback.stand_ins):
            if gap < action.range - (own.body.rival_girth or 0.0) + _LEEWAY * own.body.scale:
                scores[actions.index(action)] = attacking - np.log(len(playback.stand_ins))
    scores[unfit] = _NEVER
    return scores


def _clips(playback: Playback, now: Playing) -> list[tuple[Playing, float]]:
    return [(each, share) for each, share in now.layers if each.action.id in playback.moves and share > 0]


def _own_step(own: LiveFighter, learned: Array) -> Array:
    if not ((playback := playback_of(own.body)) and (clips := _clips(playback, own.playing))):
        return learned
    return learned + sum(share * (playback.moves[each.action.id].step(each) - learned) for each, share in clips)


def _own_pose(own: LiveFighter, raw: RawPose) -> RawPose:
    if not (playback := playback_of(own.body)):
        return raw
    clips, hips, rotations = (
        _clips(playback, own.playing),
        raw.hips[None],
        raw.rotations[None, : len(own.skeleton.names)],
    )
    shown = 1 - sum(share for _, share in clips)
    rotations[:, len(own.skeleton.names) - own.skeleton.weapon_points :] = 1, 0, 0, 0  # a grip is firm
    if shown > 1e-6 and (playback.transfer or playback.two_hands):
        if playback.transfer:
            posture = playback.transfer(Posture.of(playback.source, hips, raw.rotations[None]))
        else:
            posture = Posture.of(own.skeleton, hips, rotations)
        learned = [each for each in own.playing.layers if each[0].action.id not in playback.moves]
        if playback.two_hands and (held := sum(share for each, share in learned if each.action.role in HELD_IN)):
            playback.two_hands.hold(posture, np.array([[held / shown]]))
        hips, rotations = posture.hips, posture.rotations
    pose, contacts = Pose(0 * hips, hips, rotations), shown * raw.contacts
    for each, share in clips:
        (clip, standing), shown = playback.moves[each.action.id].pose_at(each.progress), shown + share
        pose, contacts = pose.blended(clip, np.array([min(share / shown, 1.0)])), contacts + share * standing
    return RawPose(np.ascontiguousarray(pose.hips[0]), np.ascontiguousarray(pose.rotations[0]), contacts)
