"""A director's notes on a range of frames: keep it, roll it again, or take it from another take."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...backend.errors import MarionetteError
from ...backend.progress import Task
from ...backend.world.choreography.choreography import BOTH, Lock
from ...backend.world.planner.locks import KEPT
from ..data.integers import from_stored, to_stored
from ..fight import fighters, takes
from ..service import jobs
from ..timeline.inserting import time_edits
from ..timeline.inserting.cuts import Cut, Frames
from ..timeline.range_drags import LOOP, RangeId, frames_of
from .keep_rest import loses_a_death, rejoining
from .take_list import index_of
from .tasks import Order, simulating, take_for


def lock(scene: Any, depsgraph: Any, frames: Frames, body: str = BOTH, take: str = "") -> Order:
    """Hold these frames as they are in a take; by default, the selected one."""
    slot = scene.marionette.takes[index_of(scene, take)]

    def fill(added: Any) -> None:
        added.name, added.holder = slot.name, slot.holder

    return _add(scene, depsgraph, scene.marionette.locks, frames, body, fill)


def splice(scene: Any, depsgraph: Any, take: str, frames: Frames, body: str = BOTH, keep_rest: bool = True) -> None:
    """Bring a range of another take into the selected one. It stays there as a lock."""
    before = Order.of(scene, depsgraph)
    _start(before, lock(scene, depsgraph, frames, body, take), frames, keep_rest, "Splice Take")


def roll_again(
    scene: Any, depsgraph: Any, frames: Frames, body: str = BOTH, seed: int | None = None, keep_rest: bool = True
) -> None:
    """Draw the free choices on these frames from a seed of their own. The same range again moves on to the next."""
    fight, before, body = scene.marionette, Order.of(scene, depsgraph), _spelled(scene, body)
    if seed is None:
        seed = max(from_stored(each.seed) for each in (fight, *fight.rerolls)) + 1
    for index in reversed(range(len(fight.rerolls))):
        if (fight.rerolls[index].first, fight.rerolls[index].last, fight.rerolls[index].body) == (*frames, body):
            fight.rerolls.remove(index)
    after = _add(scene, depsgraph, fight.rerolls, frames, body, lambda added: setattr(added, "seed", to_stored(seed)))
    _start(before, after, frames, keep_rest, "Roll Again")


def remove(ranges: Any, index: int) -> None:
    """From the fight's locks, its rerolls or its slow motion."""
    if not 0 <= index < len(ranges):
        raise MarionetteError(f"there is no entry {index}; the list has {len(ranges)}")
    ranges.remove(index)
    ranges.id_data.update_tag()
    takes.drop_unused()


def set_frames(scene: Any, depsgraph: Any, which: RangeId, frames: Frames) -> None:
    """Frames that cannot be played are refused."""
    before = frames_of(scene, which)
    _set_frames(scene, which, frames)
    try:
        Order.of(scene, depsgraph)
    except MarionetteError:
        _set_frames(scene, which, before)
        raise


def change_time(scene: Any, depsgraph: Any, frame: int, count: int, remove: bool, keep_rest: bool) -> int:
    """Insert or remove frames. Returns how many things went with them.

    With `keep_rest` the fight is simulated at once, and finds its way back into the selected take, moved in time.
    """
    cut = time_edits.cut_of(scene, frame, count, remove)
    before = Order.of(scene, depsgraph) if keep_rest and scene.marionette.take else None
    gone = time_edits.apply(scene, cut)
    if before and before.revision.base:
        depsgraph.update()
        after = Order.of(scene, depsgraph)
        jobs.start(_closing_up(before, after, cut), after.digest)
    return gone


def _closing_up(before: Order, after: Order, cut: Cut) -> Task[None]:
    base = before.revision.base if before.stale_frame is None else (yield from take_for(before))[0]
    assert base
    frames = rejoining(after.choreography, cut.frame + max(cut.by, 0)), after.choreography.frames[1]
    keeps = frames[0] <= frames[1] and not loses_a_death(base, cut.frame, frames[0] - cut.by)
    rest = (Lock(frames, KEPT), time_edits.shifted(base, cut.by)) if keeps else None
    yield from simulating(replace(after.revised(base=base), rest=rest), None)


def _set_frames(scene: Any, which: RangeId, frames: Frames) -> None:
    if which[0] == LOOP:
        owner = scene.marionette if scene.marionette.own_range else scene
        owner.frame_start, owner.frame_end = frames
    else:
        held = getattr(scene.marionette, which[0])[which[1]]
        held.first, held.last = frames


def _spelled(scene: Any, body: str) -> str:
    return BOTH if body in (BOTH, "all") else fighters.find(scene, body).name


def _add(scene: Any, depsgraph: Any, ranges: Any, frames: Frames, body: str, fill: Callable[[Any], None]) -> Order:
    """One that cannot be played is refused, and leaves the list as it was."""
    body = _spelled(scene, body)
    added = ranges.add()
    (added.first, added.last), added.body = frames, body
    fill(added)
    try:
        return Order.of(scene, depsgraph)
    except MarionetteError:
        ranges.remove(len(ranges) - 1)
        raise


def _start(before: Order, after: Order, frames: Frames, keep_rest: bool, name: str) -> None:
    keep_from = rejoining(after.choreography, frames[1]) if keep_rest else None
    base = before.revision.base
    if base and keep_from is not None and loses_a_death(base, frames[0], keep_from):
        keep_from = None
    fight = after.scene.marionette
    if keep_rest and not fight.is_property_set("keep_rest"):
        fight.keep_rest = True  # or the next edit before the range would simulate the kept rest again
    jobs.start(_revising(before, after.revised(keep_from=keep_from), name), after.digest)


def _revising(before: Order, after: Order, name: str) -> Task[None]:
    if after.revision.keep_from is not None and before.stale_frame is not None:
        # Edits that are still waiting go in first, or keeping the rest would swallow them.
        after = after.revised(base=(yield from take_for(before))[0])
    yield from simulating(after, name)
