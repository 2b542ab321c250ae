"""From ActionGPT's scores to a draw: noise for variety, and the choices that a free fighter is spared."""

from collections.abc import Sequence

import numpy as np

from ..body.actions.action_set import ActionSet
from ..body.actions.playing import BLEND_STEPS, Playing
from ..fighters.setting import Setting
from ..fighters.state import NOBODY
from ..geometry.arrays import Array
from ..planner.reach import too_high_attacks

_COMING = 0.75  # seconds before a blow, from which the answer to it is not left to the model
_OUT_OF_TURN = 2.5  # by which the score of an attack into that blow falls
_DECISIVE = 1e3  # a score that outweighs any other
_COLDEST = 1e-3  # a temperature that stands in for 0


def with_noise(scores: Array, temperature: float, seeds: Sequence[int]) -> Array:
    """Scores whose highest is a draw from their softmax. The noise depends on nothing but the `seeds`."""
    return scores + temperature * np.random.default_rng(seeds).gumbel(size=len(scores))


def sensible(
    setting: Setting, playing: Sequence[Playing], targets: Sequence[int], index: int, scores: Array, released: bool
) -> Array:
    """The scores without what would look foolish: a swing that cannot reach, a defence out of turn, or a twitch.

    A fighter that a key has just `released` may leave its action at once.
    """
    body, before = setting.bodies[index], playing[index]
    if targets[index] != NOBODY and before.may_choose:
        scores = np.where(too_high_attacks(body, setting.bodies[targets[index]]), -np.inf, scores)
        threats = (each for each, target in zip(playing, targets, strict=True) if target == index)
        if any(0 < each.seconds_to_impact < _COMING * each.speed for each in threats):
            scores = np.where(body.actions.having("dodge"), -np.inf, scores)
            scores = scores - _OUT_OF_TURN * body.actions.having("attack")
    scores = np.where(body.actions.having("guard"), -np.inf, scores)  # a guard goes up only against a blow
    if before.action.loops and before.age < BLEND_STEPS and not released:  # it has hardly faded in
        scores = scores.copy()
        scores[body.actions.index(before.action)] += _DECISIVE
    return scores


def chances_of(actions: ActionSet, before: Playing, scores: Array, temperature: float) -> Array | None:
    """The chance that the model gave each action, whatever overruled it. None if it had no choice to make."""
    if not before.may_choose:
        return None
    scores = np.where(actions.choices(before), scores, -np.inf)
    odds = np.exp((scores - scores.max()) / max(temperature, _COLDEST))
    return odds / odds.sum()
