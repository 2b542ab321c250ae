"""Keeps a battle's steps as they are played, and makes its part of the take."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...geometry.arrays import Array
from ...take.battle import Battle, TroopMotion
from ..muster import Muster
from ..state import Host
from .blows import Strikes
from .landing import landed_blows
from .posing import Figures


class Recording:
    def __init__(self, muster: Muster, steps: int) -> None:
        self._muster = muster
        self._roots = np.zeros((steps, len(muster), 3))
        self._yaws = np.zeros((steps, len(muster)), np.float32)
        self._actions = np.zeros((steps, len(muster)), np.int32)
        self._progress = np.zeros((steps, len(muster)), np.float32)
        self._troops = [TroopMotion.empty(troop.body, troop.members, steps) for troop in muster.troops]
        self._strikes: list[list[Strikes]] = [[] for _ in muster.troops]

    def add(self, host: Host, figures: Sequence[Figures], planted: Sequence[Array]) -> None:
        """An extra that is at rest stays exactly as it was. Whichever way the dead fell, they play their death."""
        step, table = host.step, self._muster.repertoire
        self._roots[step] = host.roots.place
        self._yaws[step] = host.roots.yaw
        self._actions[step] = table.ids[np.where(host.is_dead, table.deaths[self._muster.troop, 0], host.clocks.action)]
        self._progress[step] = host.clocks.progress[:, 0]
        for troop, posed, feet in zip(self._troops, figures, planted, strict=True):
            is_at_rest = host.is_at_rest[troop.members]
            for array in (troop.hips, troop.turns, troop.ankles):
                array[step, is_at_rest] = array[step - 1, is_at_rest]
            rows = np.flatnonzero(~is_at_rest)
            troop.store(step, rows, posed.chosen(rows).posture)
            troop.planted[step] = feet

    def add_blows(self, troop: int, strikes: Strikes | None) -> None:
        if strikes and len(strikes.by):
            self._strikes[troop].append(strikes)

    def battle(self, key: str) -> Battle:
        """With its blows landed, and without the extras that have become named fighters. Call it once."""
        muster = self._muster
        found = [landed_blows(muster, *each, self._roots) for each in zip(self._troops, self._strikes, strict=True)]
        blows = np.concatenate(found)
        stays = np.isinf(muster.leaves)
        places = np.cumsum(stays) - 1
        blows = blows[stays[blows["by"]] & stays[blows["on"]]]
        blows["by"], blows["on"] = places[blows["by"]], places[blows["on"]]
        return Battle(
            key=key,
            crowds=muster.crowd[stays],
            numbers=muster.number[stays],
            sizes=muster.size[stays],
            roots=self._roots[:, stays],
            yaws=self._yaws[:, stays],
            actions=self._actions[:, stays],
            progress=self._progress[:, stays],
            blows=blows[np.argsort(blows["step"], kind="stable")],
            troops=tuple(_without_leavers(each, stays, places) for each in self._troops if stays[each.members].any()),
        )


def _without_leavers(troop: TroopMotion, stays: Array, places: Array) -> TroopMotion:
    rows = slice(None) if stays[troop.members].all() else stays[troop.members]
    arrays = {name: getattr(troop, name)[:, rows] for name in ("hips", "turns", "ankles", "planted")}
    return replace(troop, members=places[troop.members[rows]], **arrays)
