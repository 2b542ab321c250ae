"""Where every extra is in its actions. It is `Playing`, as arrays."""

import numpy as np

from ..body.actions.action import CADENCE, DECISION_STEPS
from ..body.actions.playing import BLEND_STEPS, MAX_LAYERS
from ..body.ways import STYLE_SIZE
from ..geometry.arrays import Array
from ..geometry.rotations import clamp, smoothstep
from ..state import STEP_RATE
from .muster import Muster

_STYLED = 0.7  # how far a play's style strays, at the most variety
_STYLED_IN_LOOP = 0.35
_RETIMED_STEPS = 24.0  # before a heavy swing's impact and after it


class Clocks:
    """Each array is (N, MAX_LAYERS): the action that is playing, and then those that are fading out under it."""

    def __init__(self, muster: Muster) -> None:
        self._muster = muster
        self._table = muster.repertoire
        idle = self._table.idle[muster.troop]
        self.actions = np.repeat(idle[:, None], MAX_LAYERS, axis=1)  # rows of the repertoire
        self.performances = self._table.performances[self.actions, 1, 0]
        self.progress = np.repeat(muster.phase[:, None], MAX_LAYERS, axis=1)
        self.speeds = np.repeat(muster.tempo[:, None], MAX_LAYERS, axis=1)
        self.ages = (BLEND_STEPS + DECISION_STEPS * self.progress).astype(int)  # so that they do not decide as one
        self.styles = np.zeros((*self.actions.shape, STYLE_SIZE + 1))  # the last is the lunge, less 1

    @property
    def action(self) -> Array:
        return self.actions[:, 0]

    def plays(self, *roles: str) -> Array:
        return self._table.has_role(self.action, *roles)

    @property
    def shares(self) -> Array:
        """Of the pose."""
        blends = smoothstep((self.ages + 1) / BLEND_STEPS)
        blends[:, -1] = 1.0
        blends[:, 1:] *= np.cumprod(1 - blends[:, :-1], axis=1)
        return blends

    @property
    def may_choose(self) -> Array:
        is_over = self.progress[:, 0] >= 1
        return np.where(self._table.loops[self.action], (self.ages[:, 0] + 1) % DECISION_STEPS == 0, is_over)

    @property
    def steps_to_impact(self) -> Array:
        """Negative after it, and for an action that has none. An impact falls exactly on a step."""
        steps = np.rint(self._table.impacts[self.action] * self._own_steps()[:, 0] / self.speeds[:, 0])
        return np.where(steps > 0, steps - self.ages[:, 0], -np.inf)

    def advance(self, paces: Array) -> None:
        """Let one step pass. `paces` (N,) are the speeds of the feet over the ground, in metres a second."""
        table = self._table
        gait_speeds = np.maximum(table.speeds[self.actions], 1e-6) * np.sqrt(self._muster.size)[:, None]
        cadences = clamp(np.sqrt(paces[:, None] / gait_speeds), *CADENCE)
        rates = np.where(table.has_role(self.actions, "travel"), cadences, self.speeds)
        progress = self.progress + rates / self._own_steps()
        self.progress = np.where(table.loops[self.actions], progress % 1.0, np.minimum(progress, 1.0))
        self.ages += 1

    def begin(self, who: Array, actions: Array, is_at_ease: Array, variety: float, random: np.random.Generator) -> None:
        """The extras `who` begin these actions. A gait keeps the phase of the one before it."""
        table = self._table
        is_gait = table.has_role(actions, "travel")
        phases = self.progress[who, 0] * (is_gait & table.has_role(self.action[who], "travel"))
        for layers in (self.actions, self.performances, self.progress, self.speeds, self.ages, self.styles):
            layers[who, 1:] = layers[who, :-1]
        drawn = random.integers(table.performances.shape[-1], size=len(who))
        amounts = variety * np.where(table.loops[actions], _STYLED_IN_LOOP, _STYLED)
        self.actions[who, 0] = actions
        self.performances[who, 0] = table.performances[actions, is_at_ease.astype(int), drawn]
        self.progress[who, 0] = phases
        self.ages[who, 0] = 0
        self.styles[who, 0] = amounts[:, None] * random.uniform(-1, 1, (len(who), STYLE_SIZE + 1))
        self.styles[who, 0, -1] = 0.0

        tempos = self._muster.tempo[who]
        wind_ups = table.impacts[actions] * self._own_steps()[who, 0]
        on_a_step = wind_ups / np.maximum(np.rint(wind_ups / tempos), 1)
        self.speeds[who, 0] = np.where(wind_ups > 0, on_a_step, np.where(is_gait, 1.0, tempos))

    def shown(self) -> tuple[Array, Array]:
        """The progress and the speeds that show. A heavy swing is retimed as in `with_heft`."""
        impacts = self._table.impacts[self.actions]
        since = self.progress - impacts
        spans = np.minimum(np.where(since < 0, impacts, 1 - impacts), _RETIMED_STEPS / self._own_steps())
        hefts = self._table.hefts[self.actions] * (np.abs(since) < spans)
        phases = np.pi * since / np.maximum(spans, 1e-9)
        lost = spans / np.pi * (np.sin(phases) / 2 + np.sin(2 * phases) / 4)
        slowed = (np.cos(phases) + np.cos(2 * phases)) / 2
        return self.progress - hefts * lost, self.speeds * (1 - hefts * slowed)

    def _own_steps(self) -> Array:
        """The steps that each action takes at a speed of 1. Times go with the square root of a size."""
        return self._table.seconds[self.actions] * STEP_RATE * np.sqrt(self._muster.size)[:, None]
