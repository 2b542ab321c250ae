"""What a fighter knows of the others, in terms that fit any body. ActionGPT and the teacher both go by this alone."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..body.actions.playing import Playing
from ..body.bodies import girth_towards
from ..geometry.arrays import Array
from ..state import STEP_RATE
from .setting import Setting
from .state import NOBODY, Roots

AWARENESS_SIZE = 32
WARNING_SECONDS = 0.75  # before an impact, from which a fighter sees it coming
GAP_BINS = (0.5, 1.1, 1.7, 2.3, 2.9, 3.5, 4.1)  # metres, at which a gap gets a number each
BIN_WIDTH = 0.6
FRESH_STEPS = 12  # for which an action counts as just begun

_SHARED_ARC = 1.6 * math.pi  # radians round a target over which allies spread out
_FURTHEST = 14.0  # metres of gap that ActionGPT can tell apart
_DOWN = ("reaction", "fall", "rise")


class Awareness(NamedTuple):
    """Lengths and speeds are in the units of the fighter's body at its own size."""

    gap: float  # metres from the root to the target's girth
    bearing: float  # radians to turn to face it
    exposure: float  # radians that it would have to turn to face back
    closing: float  # metres a second at which it comes nearer
    size: float  # the log of its girth over ours
    role: str  # of its action; "death" too if there is no enemy
    threat: float  # seconds to the soonest impact that could reach us; 0 for none
    spread: float  # from -1 to 1: how much to move left round the target, to leave an ally room
    waiting: bool  # an ally is attacking the same target
    detour: float | None = None  # radians to turn instead, where a wall or a cliff is in the way


_ALONE = Awareness(10.0, 0.0, 0.0, 0.0, 0.0, "death", 0.0, 0.0, False)


def awareness(
    setting: Setting, roots: Roots, playing: Sequence[Playing], targets: Sequence[int], index: int
) -> Awareness:
    """What one fighter sees, given everyone's `targets`. It does not look for a detour."""
    target = targets[index]
    if target == NOBODY:
        return _ALONE
    own, theirs = setting.bodies[index], setting.bodies[target]
    line = roots.bearing(index, target)
    exposure = math.remainder(line + math.pi - roots.yaw.item(target), math.tau)
    sideways, _, forwards, _ = roots.motion[target].tolist()
    closing = (forwards * math.cos(exposure) + sideways * math.sin(exposure)) * STEP_RATE
    spread, waiting = _among_allies(setting, roots, playing, targets, index)
    return Awareness(
        gap=(roots.distance(index, target) - girth_towards(theirs, own, exposure)) / own.scale,
        bearing=math.remainder(line - roots.yaw.item(index), math.tau),
        exposure=exposure,
        closing=closing / math.sqrt(own.scale),
        size=math.log(theirs.skeleton.girth / own.skeleton.girth),
        role=playing[target].action.role,
        threat=_threat(setting, roots, playing, targets, index),
        spread=spread,
        waiting=waiting,
    )


def _threat(setting: Setting, roots: Roots, playing: Sequence[Playing], targets: Sequence[int], index: int) -> float:
    """Seconds to the soonest impact that is aimed at a fighter and could reach it; 0 if it sees none coming."""
    soonest = math.inf
    for other, now in enumerate(playing):
        if targets[other] != index or not now.action.impact or now.seconds_to_impact <= 0:
            continue
        attacker = setting.bodies[other]
        girth = girth_towards(setting.bodies[index], attacker, roots.bearing(index, other) - roots.yaw[index])
        measured_girth = attacker.rival_girth or girth  # that of the rival on which its ranges were measured
        reach = now.action.range - measured_girth + girth + attacker.scale
        seconds = now.seconds_to_impact / now.speed
        if roots.distance(index, other) < reach:
            soonest = min(soonest, seconds)
    return soonest if soonest < WARNING_SECONDS else 0.0


def _among_allies(
    setting: Setting, roots: Roots, playing: Sequence[Playing], targets: Sequence[int], index: int
) -> tuple[float, bool]:
    """A fighter's `spread` and `waiting`, from the living allies that have the same target."""
    target = targets[index]
    if targets.count(target) == 1:
        return 0.0, False
    team = [each for each in setting.indices if setting.teams[each] == setting.teams[index]]
    allies = [each for each in team if targets[each] == target and playing[each].action.role != "death"]
    spread, waiting = 0.0, False
    for ally in allies:
        if ally == index:
            continue
        apart = math.remainder(roots.bearing(index, target) - roots.bearing(ally, target), math.tau)
        crowding = max(1 - abs(apart) * len(allies) / _SHARED_ARC, 0.0)
        spread -= math.copysign(crowding, apart)
        waiting |= playing[ally].action.role == "attack"
    return min(max(spread, -1.0), 1.0), waiting


def awareness_row(seen: Awareness, now: Playing, own_motion: Array, effort: float) -> list[float]:
    """ActionGPT's AWARENESS_SIZE inputs. Each is scaled to about unit size, as the shipped weights have learned it."""
    gap = min(seen.gap, _FURTHEST)
    detour = seen.detour or 0.0
    x, _, z, turn = own_motion.tolist()
    return [
        *[math.exp(-(((gap - middle) / BIN_WIDTH) ** 2)) for middle in GAP_BINS],
        gap / 5,
        math.sin(seen.bearing),
        math.cos(seen.bearing),
        math.tanh(3 * seen.bearing),
        seen.bearing / 2,
        math.sin(seen.exposure),
        math.cos(seen.exposure),
        math.tanh(seen.closing / 4),
        math.tanh(seen.size),
        seen.role == "attack",
        seen.role in _DOWN,
        seen.role == "death",
        seen.threat > 0,
        seen.threat,
        2 * seen.spread,
        seen.waiting,
        seen.detour is not None,
        detour,
        math.tanh(3 * detour),
        effort / 2,
        math.exp(-now.age / FRESH_STEPS),
        now.age < FRESH_STEPS,
        *[min(max(8 * each, -5.0), 5.0) for each in (x, z, turn)],
    ]
