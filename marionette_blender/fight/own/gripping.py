"""The fingers of the animator's rig in a grab: they open as the hand reaches, close on the grip, and let go."""

from typing import NamedTuple

import numpy as np

from ....backend.world.exchange.clip_bones import ClipBones
from ....backend.world.exchange.retargeting import Retargeter
from ....backend.world.exchange.rig_poses import RigPose
from ....backend.world.geometry.arrays import Array
from ....backend.world.geometry.rotations import matrix_from, quaternion_from, slerp, smoothstep, transposed
from ....backend.world.planner.grabs.planning import grasp_in
from ....backend.world.state import STEP_RATE
from ....backend.world.take.take import Take

# Seconds on the fight's clock, in which a hand:
_OPENING = 0.25
_REACHING = 0.15  # stays open
_CLOSING = 0.15  # which ends as it seizes
_LETTING_GO = 0.1
_RELAXING = 0.3  # and then goes back to what it was doing


class _Hand(NamedTuple):
    """On every scene frame, from 0 to 1."""

    say: Array  # (F,) how far a grab has the fingers
    closed: Array  # (F,) and how far it closes them


class GrippingFingers:
    """Poses fingers over whatever the fighter's clips do with them and with its other free bones."""

    def __init__(self, mover: Retargeter, hands: dict[int, _Hand], clips: ClipBones | None, are_fists: bool) -> None:
        """`hands` are by finger bone. Where nothing moves them, they are as the `mover` has them, or else fists."""
        self._parents = mover.rig.parents
        self._hands = hands
        self._clips = clips
        self._open = mover.fingers_if(closed=False)
        self._fists = mover.fingers_if(closed=True)
        of_clips = clips.moves_location if clips else {}
        self._held_shut = hands.keys() - of_clips.keys() if are_fists else set()
        self.moves_location = dict.fromkeys(hands, False) | of_clips

    def play(self, posed: RigPose, rows: Array) -> None:
        """Pose the bones on those scene rows."""
        if self._clips:
            self._clips.play(posed, rows)
        for bone, hand in sorted(self._hands.items()):
            above = posed.turns[:, self._parents[bone]]
            usual = self._fists[bone] if bone in self._held_shut else transposed(above) @ posed.turns[:, bone]
            opened, shut = quaternion_from(self._open[bone]), quaternion_from(self._fists[bone])
            gripping = slerp(opened, shut, hand.closed[rows, None])
            wanted = matrix_from(slerp(quaternion_from(usual), gripping, hand.say[rows, None]))
            posed.turn(bone, above @ wanted @ transposed(posed.turns[:, bone]))


def gripping_hands(mover: Retargeter, take: Take, place: int) -> dict[int, _Hand]:
    """Return what a fighter's grabs do with each finger bone of the hands that they use."""
    seconds = np.array([take.choreography.step_at(frame) for frame in take.frames.tolist()]) / STEP_RATE
    hands: dict[int, _Hand] = {}  # by wrist
    for grab in (each for each in take.grabs if each.by == place):
        last = grab.last if grab.has_held else grab.seizes
        new = _hand_in_grab(seconds, grab.seizes / STEP_RATE, min(last / STEP_RATE, seconds[-1]))
        for wrist in (tie.arm.end for tie in grasp_in(grab, take.cast).ties if tie.arm):
            hands[wrist] = _Hand(*np.maximum(new, hands.get(wrist, new)))
    fingers = mover.fingers.keys()
    return {
        bone: hand
        for wrist, hand in hands.items()
        if wrist in mover.bones
        for bone in fingers & set(mover.rig.subtree(mover.bones[wrist]))
    }


def _hand_in_grab(seconds: Array, seizes: float, releases: float) -> _Hand:
    def rising(until: float, lasting: float) -> Array:
        return smoothstep((seconds - until) / lasting + 1)

    say = rising(seizes - _CLOSING - _REACHING, _OPENING) - rising(releases + _LETTING_GO + _RELAXING, _RELAXING)
    closed = rising(seizes, _CLOSING) - rising(releases + _LETTING_GO, _LETTING_GO)
    return _Hand(say, closed)
