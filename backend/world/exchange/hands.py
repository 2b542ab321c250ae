"""The bones of someone else's hands and forearms that the body has no joint for: fingers, and twist bones."""

import numpy as np

from ..body.naming.bone_names import is_helper, is_twist, words_of
from ..body.rigs.rig_tree import Rig
from ..geometry.arrays import Array
from ..geometry.rotations import about_axis, angle_of, cross, length, smoothstep, swing, transposed, unit, wrap

# Degrees at each knuckle: of a finger, and of the thumb.
_GRIP, _RELAXED = ((62, 85, 50), (0, 25, 35)), ((14, 26, 14), (4, 8, 10))
_MIDDLE_ROLL = np.radians(80)  # of a wrist's range, from palm down towards palm up
_TIPS = {"end", "leaf", "tip", "nub"}


def posed_fingers(rig: Rig, hand: int, side: int, grips: bool) -> tuple[dict[int, Array], Array | None]:
    """Each finger bone's turn (3, 3) at its own head and, if it `grips`, the middle of the fist; both as seen at rest.

    `side` is +1 for the left hand. Only a hand with a thumb and a finger shows which way its palm faces.
    """
    lines = [line for top in _bases(rig, hand) if len(line := _knuckles(rig, top)) > 1]
    thumb = next((line for line in lines if {"thumb", "親指"} & set(words_of(rig.names[line[-1]]))), None)
    if thumb is None and len(lines) == 5:
        thumb = min(lines, key=lambda line: length(rig.heads[line[0]] - rig.heads[hand])[0])
    if thumb is None or not (fingers := [line for line in lines if line != thumb]):
        return {}, None
    knuckles = rig.heads[[line[0] for line in fingers]]
    along = unit(knuckles.mean(0) - rig.heads[hand])
    to_thumb = rig.heads[thumb[-1]] - rig.heads[hand]
    if len(fingers) > 1:  # the row of knuckles lies in the palm's plane, where a thumb may hang below it
        row = knuckles[np.argsort(knuckles @ (to_thumb - along * (to_thumb @ along)))]
        to_thumb = row[-1] - row[0]
    palm = side * unit(cross(along, to_thumb))
    turns: dict[int, Array] = {}
    for line in lines:
        wanted = np.radians((_GRIP if grips else _RELAXED)[line == thumb])
        ways = unit(np.diff(rig.heads[line], axis=0))
        axis = unit(cross(ways[0], palm - unit(to_thumb)) if line == thumb else cross(along, palm))
        # A rest pose may have the fingers bent already.
        ways = np.vstack([ways[:1] if line == thumb else along[None], ways, ways[-1:]])
        bent = angle_of(cross(ways[:-1], ways[1:]) @ axis, (ways[:-1] * ways[1:]).sum(1))
        turns |= {bone: about_axis(axis, max(a - b, 0.0)) for bone, a, b in zip(line, wanted, bent, strict=False)}
    if not grips:
        return turns, None
    curled = np.array([_curled(rig, line, turns)[[0, 1, -1]] for line in fingers])
    # The thumb closes over the nearest finger.
    over = curled[length(knuckles - rig.heads[thumb[-1]]).argmin()][1:].mean(0)
    base, *_, tip = _curled(rig, thumb, turns)
    turns[thumb[0]] = swing(tip - base, over + 0.15 * length(over - base) * palm - base) @ turns[thumb[0]]
    return turns, (curled[:, 0].mean(0) + curled[:, -1].mean(0)) / 2


def _curled(rig: Rig, line: list[int], turns: dict[int, Array]) -> Array:
    """Return where a finger's knuckles and its tip go, when its bones take their `turns`."""
    bones = np.diff(rig.heads[line], axis=0)
    turn = np.eye(3)
    places = [rig.heads[line[0]]]
    for bone, way in zip(line, (*bones, 0.8 * bones[-1]), strict=True):
        turn = turn @ turns[bone]
        places.append(places[-1] + turn @ way)
    return np.array(places)


def _bases(rig: Rig, hand: int) -> list[int]:
    """The first bone of each finger, past any bone of the palm that several hang from."""
    found = []
    for bone in (bone for bone in rig.children[hand] if not is_helper(rig.names[bone])):
        forks = sum(bool(rig.children[child]) for child in rig.children[bone]) > 1
        found += _bases(rig, bone) if forks else [bone]
    return found


def _knuckles(rig: Rig, top: int) -> list[int]:
    line = [top, *rig.below(top, rig.subtree(top)[-1])]
    if rig.fleshy is not None:
        line = [bone for bone in line if rig.names[bone] in rig.fleshy]
    line = [bone for bone in line if not _TIPS.intersection(words_of(rig.names[bone]))]
    is_numbered_tip = len(line) == 4 and words_of(rig.names[line[-1]])[-1:] == ("4",)
    return line[:3] if is_numbered_tip else line[-3:]


class Forearm:
    """It and its twist bones each take a share of the hand's roll, so that the wrist does not pinch."""

    def __init__(self, rig: Rig, forearm: int, hand: int, side: int) -> None:
        reach = rig.heads[hand] - rig.heads[forearm]
        under = set(rig.subtree(hand))
        self._forearm = forearm
        self._hand = hand
        self._axis = unit(reach)
        self._middle = -side * _MIDDLE_ROLL
        self._bones = [bone for bone in rig.subtree(forearm) if bone not in under]
        self.twists = [bone for bone in self._bones[1:] if is_twist(rig.names[bone])]
        shares = {forearm: 0.3 if self.twists else 0.55}
        for bone in self._bones[1:]:
            along = np.clip((rig.heads[bone] - rig.heads[forearm]) @ reach / max(reach @ reach, 1e-12), 0.1, 0.8)
            shares[bone] = 0.3 + 0.7 * along if bone in self.twists else shares[rig.parents[bone]]
        self._shares = np.array(list(shares.values()))

    def roll(self, turns: Array) -> None:
        """Changes its bones among all the rig's `turns` (F, B, 3, 3)."""
        wrist = transposed(turns[:, self._forearm]) @ turns[:, self._hand]
        sine = (wrist - transposed(wrist))[:, [2, 0, 1], [1, 2, 0]] @ self._axis
        off = wrap(2 * angle_of(sine, 1 + np.trace(wrist, axis1=1, axis2=2)) - self._middle)
        # Half a turn from the middle, where no wrist goes, the share fades so that the arm cannot flip.
        roll = (self._middle + off) * smoothstep(np.minimum((np.pi - np.abs(off)) / np.radians(35), 1))
        turns[:, self._bones] = turns[:, [self._forearm]] @ about_axis(self._axis, roll[:, None] * self._shares)
