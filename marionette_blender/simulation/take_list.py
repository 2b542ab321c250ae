"""A fight's takes side by side: variations, switching, duplicates, and going back to a take's keys."""

from typing import Any

import bpy

from ...backend.archives import unpacking
from ...backend.errors import MarionetteError, TakeError, suggest
from ...backend.progress import Task
from ...backend.server.protocol import MAX_SEEDS
from ..data.integers import from_stored, to_stored
from ..fight import playback, roster, takes
from ..fight.ground import scene_terrain
from ..service import jobs
from ..service.preferences import current_pack
from ..timeline.reading import digest_of, read_choreography
from ..timeline.writing import write_choreography
from .tasks import Order, push_undo, restoring


def index_of(scene: Any, name: str) -> int:
    """Of the take with this name; of the selected one if the name is empty."""
    takes.upgrade(scene)
    fight = scene.marionette
    if not fight.takes:
        raise TakeError("the scene has no take yet; click Simulate first")
    if name and name not in fight.takes:
        raise TakeError(f"there is no take {name!r}; {suggest(name, fight.takes.keys())}")
    return fight.takes.find(name) if name else min(max(fight.take_index, 0), len(fight.takes) - 1)


def switch(scene: Any, index: int) -> None:
    """Show a take, and adopt its seed so that the next edit keeps what it does not affect. The keys stay."""
    fight = scene.marionette
    if (holder := fight.takes[index].holder) != fight.take:
        jobs.cancel()
        playback.show_holder(scene, holder)
        fight.seed = to_stored(takes.read(holder).choreography.seed)
        _leave_as_it_is(scene)
    if fight.take_index != index:
        fight.take_index = index


def on_index_change(scene: Any) -> None:
    fight = scene.marionette
    try:
        if takes.selected_slot(scene):
            switch(scene, fight.take_index)
    except MarionetteError as error:
        jobs.status.error = str(error)
        fight.take_index = next((i for i, slot in enumerate(fight.takes) if slot.holder == fight.take), -1)


def duplicate(scene: Any, name: str = "") -> str:
    """The copy becomes selected, so later edits leave the original as it is. They share their data until then."""
    fight, holder = scene.marionette, scene.marionette.takes[index_of(scene, "")].holder
    name = takes.add_slot(scene, holder, name).name
    switch(scene, len(fight.takes) - 1)
    return name


def delete(scene: Any, name: str = "") -> None:
    fight, index, selected = scene.marionette, index_of(scene, name), index_of(scene, "")
    if len(fight.takes) == 1:
        raise TakeError("a fight keeps its last take; simulate or duplicate another first")
    fight.takes.remove(index)
    switch(scene, max(selected - (index <= selected), 0))
    takes.drop_unused()
    roster.drop_unneeded(scene)


def restore_keys(scene: Any, depsgraph: Any) -> None:
    """Put the fighters and keys that made the selected take back on the timeline."""
    take = takes.load(scene)
    sources = dict.fromkeys((lock.take for lock in take.choreography.locks), take)  # it has those rows itself
    cast = current_pack().cast_of(take.choreography)
    write_choreography(scene, take.choreography, cast, scene_terrain(scene, depsgraph), sources)
    _leave_as_it_is(scene)


def start_variations(scene: Any, depsgraph: Any, count: int) -> None:
    order = Order.of(scene, depsgraph).revised(base=None)
    used = [takes.read(slot.holder).choreography.seed for slot in scene.marionette.takes]
    first = max([order.choreography.seed - (not used), *used]) + 1
    jobs.start(_variations(order, [from_stored(seed) for seed in range(first, first + count)]), order.digest)


def _variations(order: Order, seeds: list[int]) -> Task[None]:
    for start in range(0, len(seeds), MAX_SEEDS):
        batch = seeds[start : start + MAX_SEEDS]
        replies = yield from unpacking((yield from order.revised(seeds=tuple(batch)).running("/v1/variations")))
        for seed, reply in zip(batch, replies.values(), strict=True):
            take, found = yield from order.reading(reply.tobytes())
            if order.scene.marionette.take is None:
                with restoring(order):
                    yield from playback.showing_take(lambda: order.scene, take, found, f"Seed {seed}")
            else:
                takes.add_slot(order.scene, takes.hold(take, found), f"Seed {seed}")
    push_undo("Variations")


def _leave_as_it_is(scene: Any) -> None:
    """Auto acts on edits. Looking at an older take, under newer keys, is none."""
    try:
        terrain = scene_terrain(scene, bpy.context.evaluated_depsgraph_get())
        scene.marionette.synced = digest_of(read_choreography(scene), terrain)
    except MarionetteError:
        scene.marionette.synced = ""  # keys that cannot be read cannot be simulated either
