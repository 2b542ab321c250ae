"""Plays fighters that have their own rigs, weapons or clips. Their networks go on seeing the body that they know."""

from collections.abc import Sequence

import numpy as np

from ...world.body.actions import Playing
from ...world.body.bodies import Body, girth_towards
from ...world.body.bridge import Pose
from ...world.body.performers.performer import Playback, playback_of
from ...world.body.performers.postures import Posture
from ...world.body.performers.two_hands import HELD_IN
from ...world.fighters.awareness import Awareness
from ...world.fighters.setting import Setting
from ...world.fighters.state import NOBODY, Fighters, RawPose
from ...world.geometry.arrays import Array
from ...world.planner.commands import Command
from .player import BodyPlayer

_NEVER = -1e6  # a score
_UNSEEN = 1e-6  # a share of the pose that is too small to show
_LEEWAY = 0.15  # metres beyond its range from which a punch is still thrown, at size 1


class PerformerPlayer(BodyPlayer):
    """While a clip plays, the networks play idle underneath it."""

    def decide(self, setting: Setting, fighters: Fighters, commands: Sequence[Command]) -> list[Array]:
        scores = super().decide(setting, fighters, commands)
        return [_own_scores(setting, fighters, index, each) for index, each in enumerate(scores)]

    def move(self, setting: Setting, fighters: Fighters) -> list[Array]:
        return list(map(_own_step, setting.bodies, fighters.actions.playing, super().move(setting, fighters)))

    def pose(self, setting: Setting, fighters: Fighters) -> list[RawPose]:
        return list(map(_own_pose, setting.bodies, fighters.actions.playing, super().pose(setting, fighters)))

    def _as_known(self, body: Body, seen: Awareness) -> Awareness:
        """To a fighter with a dagger its target seems further off, so it closes in."""
        playback = playback_of(body)
        return seen._replace(gap=seen.gap + playback.shortfall / body.scale) if playback else seen


def _own_scores(setting: Setting, fighters: Fighters, index: int, learned: Array) -> Array:
    """Extend ActionGPT's scores to the fighter's clips, and rule out the attacks that do not suit its weapon.

    Those attacks' chance is shared among their stand-ins, such as punches, that can reach the target.
    """
    body, target = setting.bodies[index], fighters.attention.target[index]
    playback = playback_of(body)
    if not playback:
        return learned
    actions = body.actions
    scores = np.r_[learned, np.full(len(playback.moves), _NEVER)]
    unfit = [actions.index(actions.find(each)) for each in sorted(playback.unfit)]
    if not unfit:
        return scores
    if playback.stand_ins and target != NOBODY:
        attack_score = np.logaddexp.reduce(learned[unfit])
        gap = fighters.roots.distance(index, target) - girth_towards(setting.bodies[target], body)
        for action in map(actions.find, playback.stand_ins):
            reach = action.range - (body.rival_girth or 0.0) + _LEEWAY * body.scale
            if gap < reach:
                scores[actions.index(action)] = attack_score - np.log(len(playback.stand_ins))
    scores[unfit] = _NEVER
    return scores


def _clips(playback: Playback, now: Playing) -> list[tuple[Playing, float]]:
    """Return the fighter's own clips among the actions that show, each with its share of the pose."""
    return [(each, share) for each, share in now.layers if each.action.id in playback.moves and share > 0]


def _own_step(body: Body, now: Playing, learned: Array) -> Array:
    """The root's (x, z, turn): ActionGPT's, and that of each clip that is playing by its share."""
    if not ((playback := playback_of(body)) and (clips := _clips(playback, now))):
        return learned
    return learned + sum(share * (playback.moves[each.action.id].step(each) - learned) for each, share in clips)


def _own_pose(body: Body, now: Playing, raw: RawPose) -> RawPose:
    """Carry PoseGPT's pose over to the fighter's own skeleton, and blend in the clips that are playing."""
    playback = playback_of(body)
    if not playback:
        return raw
    clips = _clips(playback, now)
    shown = 1 - sum(share for _, share in clips)  # the share of the pose that has been blended so far
    pose = _learned_pose(body, now, playback, raw, shown)
    contacts = shown * raw.contacts
    for playing, share in clips:
        clip_pose, clip_contacts = playback.moves[playing.action.id].pose_at(playing.progress)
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
    if shown <= _UNSEEN or not (playback.transfer or playback.two_hands):
        return Pose(0 * hips, hips, rotations)
    if playback.transfer:
        posture = playback.transfer(Posture.of(playback.source, hips, raw.rotations[None]))
    else:
        posture = Posture.of(body.skeleton, hips, rotations)
    if playback.two_hands:
        learned = [(each, share) for each, share in now.layers if each.action.id not in playback.moves]
        held = sum(share for each, share in learned if each.action.role in HELD_IN)
        if held:
            playback.two_hands.hold(posture, np.array([[held / shown]]))
    return Pose(0 * posture.hips, posture.hips, posture.rotations)
