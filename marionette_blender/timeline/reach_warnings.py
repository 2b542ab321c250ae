"""Hits that cannot land, as far as the bodies' shapes tell before anything is simulated."""

import contextlib
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ...backend.errors import MarionetteError
from ...backend.world.body.bodies import Bodies, Body
from ...backend.world.choreography.choreography import Hit
from ...backend.world.planner.reach import out_of_reach
from ..fight import fighters, takes
from ..fight.fight_objects import in_scene, objects_of
from .channels import Channels
from .reading import hit_keys


def reach_warnings(scene: Any, only: str = "") -> dict[Hit, str]:
    """For the hits of every fighter, or `only` of one. Keys that cannot be read have none; Simulate reports those."""
    hits = []
    with contextlib.suppress(MarionetteError):
        for body in (cast := fighters.cast_of(scene)):
            if only in ("", body.name) and in_scene(scene, handle := objects_of(scene, body.name).handle):
                hits += hit_keys(Channels(handle), body, cast)
    return warnings_for(scene, hits)


def warnings_for(scene: Any, hits: Iterable[Hit]) -> dict[Hit, str]:
    """A hit that the selected take lands has none: a slope or a jump can bring a part within reach."""
    found, cast = {}, dict[str, Body]()
    for hit in hits:
        cast = cast or {body.name: body for body in fighters.cast_of(scene)}
        if (words := _words(hit, (cast[hit.by], cast[hit.on or ""]))) and not _has_landed(scene, hit):
            found[hit] = words
    return found


@lru_cache(maxsize=4096)
def _words(hit: Hit, cast: Bodies) -> str | None:
    try:
        return out_of_reach(hit, cast)
    except MarionetteError:
        return None


def _has_landed(scene: Any, hit: Hit) -> bool:
    try:
        played = takes.load(scene).choreography.hits
    except MarionetteError:
        return False
    results = [each.landed for each in takes.report_of(scene.marionette.take).hits if each.frame == hit.frame]
    return bool(results) and all(results) and (hit in played or replace(hit, on=None) in played)
