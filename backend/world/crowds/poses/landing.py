"""Lands a battle's blows, once it has been played: each striking part is brought to touch its mark.

The attacker leans and reaches, a little more on each step before the impact and a little less on each after it.
"""

from collections.abc import Sequence

import numpy as np

from ...body.performers.performer import playback_of
from ...geometry.arrays import Array
from ...geometry.rotations import LEVEL, length, limited, unit
from ...state import STEP_RATE
from ...take.battle import BLOW, OUTCOMES, TroopMotion
from ..muster import Muster
from .blows import Strikes, gaps_to
from .posing import Figures, mark_balls

_EASING = {-3: 0.15, -2: 0.45, -1: 0.8, 1: 0.8, 2: 0.45, 3: 0.15}  # of the change, by the steps since the impact
_ROUNDS = 6
_BITE = 0.01  # metres by which a part sinks into its mark
_LEANING = 0.5  # of a reach, that the hips make if a limb makes the rest
_FURTHEST_LEAN = 0.28  # leg lengths
_LUNGING_LEAN = 0.3  # for a head or a tail, which has no limb


def landed_blows(muster: Muster, motion: TroopMotion, strikes: Sequence[Strikes], roots: Array) -> Array:
    """Change one troop's motion, and return its BLOW records. `roots` (T, N, 3) are those of all extras."""
    if not strikes:
        return np.zeros(0, BLOW)
    steps = np.concatenate([np.full(len(each.by), each.step) for each in strikes])
    by, on, parts, marks, radii, balls, outcomes = (
        np.concatenate([getattr(each, name) for each in strikes])
        for name in ("by", "on", "parts", "marks", "radii", "balls", "outcomes")
    )
    rows = np.searchsorted(motion.members, by)

    def figures_on(wanted: Array) -> Figures:
        wanted = np.clip(wanted, 0, len(roots) - 1)
        return Figures(motion.posture_on(wanted, rows), roots[wanted, by], muster.size[by])

    shifts = np.zeros((len(by), 3))
    for _ in range(_ROUNDS):
        figures = _reached_out(motion, figures_on(steps), parts, shifts)
        nearest, gaps = gaps_to(figures, parts, marks[:, None], radii[:, None])
        # A part that lies across its mark's middle is drawn back, and not aside.
        onwards = unit(
            unit(marks - nearest[:, 0]) + (gaps < -radii[:, None] / 2) * unit((marks - figures.roots) * LEVEL)
        )
        shifts += onwards * (gaps + _BITE)
    before = gaps_to(figures_on(steps - 1), parts, marks[:, None], radii[:, None])[0][:, 0]
    for since, share in (_EASING | {0: 1.0}).items():
        figures = _reached_out(motion, figures_on(steps + since), parts, share * shifts)
        is_played = (steps + since >= 0) & (steps + since < len(roots))
        motion.store((steps + since)[is_played], rows[is_played], figures.chosen(is_played).posture)

    nearest = gaps_to(figures_on(steps), parts, marks[:, None], radii[:, None])[0][:, 0]
    blows = np.zeros(len(by), BLOW)
    blows["step"] = steps
    blows["by"], blows["on"] = by, on
    blows["outcome"] = [OUTCOMES.index(each) for each in outcomes]
    blows["with"] = parts
    blows["part"] = np.array([mark_balls(troop.body.skeleton).joints for troop in muster.troops])[
        muster.troop[on], balls
    ]
    blows["normal"] = unit(nearest - marks)
    blows["point"] = marks + radii[:, None] * blows["normal"]
    blows["speed"] = length(nearest - before)[:, 0] * STEP_RATE
    return blows


def _reached_out(motion: TroopMotion, figures: Figures, parts: Array, shifts: Array) -> Figures:
    """The figures, with their striking `parts` moved by `shifts` (K, 3) as far as they reach. Their feet stay."""
    posture, skeleton = figures.posture, motion.body.skeleton
    shifts = shifts / figures.sizes[:, None]
    is_striking = skeleton.ancestry[parts][:, [limb.end for limb in skeleton.limbs]]  # (K, limbs)
    has_limb = is_striking.any(1, keepdims=True)
    leans = np.where(
        has_limb,
        limited(_LEANING * shifts * LEVEL, _FURTHEST_LEAN * skeleton.leg_length),
        limited(shifts, _LUNGING_LEAN * skeleton.leg_length),
    )
    points = posture.points
    goals = points[:, [limb.end for limb in skeleton.limbs]] + is_striking[..., None] * shifts[:, None]
    goals[:, len(skeleton.legs) :] += (1 - is_striking[:, len(skeleton.legs) :, None]) * leans[:, None]
    posture.hips = posture.hips + leans
    points = points + leans[:, None]
    posture.reach(skeleton.limbs, points, goals, posture.hinges(skeleton.limbs, points))
    playback = playback_of(motion.body)
    if playback and playback.two_hands:
        playback.two_hands.hold(posture, np.ones((len(parts), 1)), draw_in=False)
    return figures
