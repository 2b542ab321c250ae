"""What a crowd's lane shows: how many of its extras are fighting and are down, and its keys of manner."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...backend.world.choreography.story import MANNERS
from ...backend.world.geometry.arrays import Array
from ...backend.world.take.extras import Extra
from ...backend.world.take.take import Take
from ..data.integers import from_stored
from ..fight.fight_objects import frame_range
from .figures import WHITE, YELLOW, Colour

ROWS = 1.5  # of a crowd's lane
_BARS = 150  # along a take, at most
_BACKDROP, _FIGHTING, _DOWN = (0.13, 0.13, 0.16, 0.96), (0.84, 0.37, 0.0, 0.9), (0.45, 0.45, 0.5, 0.9)
_CLEAR = (0.0, 0.0, 0.0, 0.0)


class CrowdMark(NamedTuple):
    frames: tuple[float, float]
    heights: tuple[float, float]  # rows above the other lanes and the ranges of time
    colour: Colour
    label: str = ""
    pad: float = 0.0


def sources(scene: Any) -> list[Any]:
    """All that the marks show, besides the take."""
    return [(each.name, each.count, _keys(each), len(each.leavers)) for each in scene.marionette.crowds]


def crowd_marks(scene: Any, take: Take | None) -> Iterator[CrowdMark]:
    crowds = scene.marionette.crowds
    first, last = frame_range(scene)
    for place, entry in enumerate(crowds):
        foot = ROWS * (len(crowds) - 1 - place)
        band = foot + 0.05, foot + ROWS - 0.05
        yield CrowdMark((first, last + 1), band, _BACKDROP)
        if take and take.extras:
            yield from _bars(take, from_stored(entry.id), band)
        yield CrowdMark((first, last + 1), band, _CLEAR, f"{entry.name}, {entry.count - len(entry.leavers)} extras")
        for frame, words in _keys(entry):
            yield CrowdMark((frame, frame), band, YELLOW, pad=1.5)
            yield CrowdMark((frame, last + 1), band, _CLEAR, words if frame > first else "")
        yield from (CrowdMark((each.frame, each.frame), band, WHITE, pad=0.5) for each in entry.leavers)


def _keys(entry: Any) -> list[tuple[int, str]]:
    return [
        (key.frame, ", ".join(f"{name} {getattr(key, name):.2g}" for name in MANNERS if getattr(key, name)) or "waits")
        for key in entry.manners
    ]


def _bars(take: Take, identity: int, band: tuple[float, float]) -> Iterator[CrowdMark]:
    """The share of a crowd that is down, with the share that is fighting on top of it."""
    timing = take.choreography
    edges = np.unique(np.linspace(0, timing.steps - 1, _BARS).astype(int))
    own = [extra for extra in take.extras if extra.crowd.id == identity]
    if not own:
        return
    down, fighting = (_share(own, edges, roles) for roles in (("death", "fall"), ("attack", "guard", "reaction")))
    frames = [timing.frame_at(step) for step in edges.tolist()]
    lows, highs = (np.interp(shares, (0, 1), band).tolist() for shares in (down, down + fighting))
    for begins, ends, low, high in zip(frames, frames[1:], lows, highs, strict=False):
        yield CrowdMark((begins, ends), (band[0], low), _DOWN)
        yield CrowdMark((begins, ends), (low, high), _FIGHTING)


def _share(extras: list[Extra], steps: Array, roles: tuple[str, ...]) -> Array:
    """Of the extras, that play an action of those roles on each step. All of one crowd have one body's actions."""
    ids = [action.id for action in extras[0].body.actions.with_role(*roles)]
    return np.isin(extras[0].battle.actions[steps][:, [extra.place for extra in extras]], ids).mean(1)
