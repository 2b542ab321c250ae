"""The extras' solve, on each step: trunks apart, feet planted, and the fallen on the ground."""

from collections.abc import Sequence

import numpy as np

from ...geometry.arrays import Array
from ...geometry.rotations import smoothstep
from ..state import Arena, Host
from .footing import Footing
from .lying import keep_out_of_ground, lay_down
from .posing import Figures, RawPoses, figures_of, note_trunks
from .spacing import keep_apart

_LOSES_FOOTING = 0.2  # the progress of a fall
_LAID_FROM = 0.75  # leg lengths from the ground to the highest ball of its trunk, under which a body is laid down
_LAYING = 1 / 9  # of that, in each step
_AT_REST = 10  # steps after the end of its fall


class Solve:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._footings = [Footing(troop.body.skeleton, len(troop.members)) for troop in arena.muster.troops]
        self._steps_down = np.zeros(len(arena.muster), int)
        self._laid = np.zeros(len(arena.muster))

    @property
    def planted(self) -> list[Array]:
        return [footing.planted for footing in self._footings]

    def solved(self, host: Host, raws: Sequence[RawPoses]) -> list[Figures]:
        """Each troop's figures. Those of extras that are at rest mean nothing."""
        arena, muster = self._arena, self._arena.muster
        fallen = host.is_dead * host.clocks.progress[:, 0]
        self._steps_down += fallen >= 1
        host.is_at_rest = self._steps_down > _AT_REST
        posed = [figures_of(muster, troop, host, raw) for troop, raw in zip(muster.troops, raws, strict=True)]
        for troop, figures in zip(muster.troops, posed, strict=True):
            note_trunks(troop, host, figures)
        keep_apart(arena, host)

        for troop, figures, raw, footing in zip(muster.troops, posed, raws, self._footings, strict=True):
            who = troop.members
            figures.roots[:] = host.roots.place[who]
            footing.plant(figures, raw.contacts, fallen[who] < _LOSES_FOOTING, arena.terrain)
            keep_out_of_ground(figures, fallen[who] < _LOSES_FOOTING, arena.terrain)
            rows = np.flatnonzero((fallen[who] >= _LOSES_FOOTING) & ~host.is_at_rest[who])
            if len(rows):
                falling = figures.chosen(rows)
                lay_down(falling, self._lying_shares(host, who[rows]), muster.sprawl[who[rows]], arena.terrain)
                figures.put(rows, falling)
            note_trunks(troop, host, figures)
        return posed

    def _lying_shares(self, host: Host, who: Array) -> Array:
        """How far each falling body is laid on the ground. That begins once it is nearly down."""
        heights = host.trunks[who, :, 1].max(1) - host.roots.place[who, 1]
        is_down = (heights < _LAID_FROM * self._arena.muster.leg_length[who]) | (self._steps_down[who] > 0)
        self._laid[who] += _LAYING * (is_down | (self._laid[who] > 0))
        return smoothstep(self._laid[who])
