"""The fighters that a beat list will have in a scene. They are worked out first, and only later put into it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mathutils import Vector

from ...backend.world.beats.casting import Casting
from ...backend.world.body.performers.outfit import NO_OUTFIT
from ...backend.world.body.skeleton import ROOT
from ...backend.world.choreography.choreography import Choreography, Fighter, Start
from ...backend.world.geometry import axes
from ..data import units
from ..fight import fighters, roster, takes
from ..fight.fight_objects import roomiest_place, wait_at_starts
from ..timeline import fighter_edits
from ..timeline.keying import marker_of


def spares_of(now: Choreography) -> list[str]:
    """Return the names of the fighters that are as New Fight made them. A fight that has any key has none."""
    keys: list[object] = [now.hits, now.locks, now.rerolls, now.outcome]
    for each in now.roster:
        keys += [each.actions, each.path, each.headings, each.targets, each.poses, each.pins, each.looks, each.jumps]
        keys.append(each.manners)
    if any(keys):
        return []
    return [each.name for each in now.roster if each.name == each.body and each.outfit == NO_OUTFIT]


def roster_after(scene: Any, now: Choreography, casting: Casting) -> list[Fighter]:
    """Return the fighters as `recast` will leave them. A newcomer takes the start of one that leaves, if it can."""
    new_names = {old: new for new, old in casting.stand_ins.items()}
    vacant = [each.start for each in now.roster if each.name in casting.dismissed]
    staying = [each for each in now.roster if each.name not in casting.dismissed]
    after = [replace(each, name=new_names.get(each.name, each.name)) for each in staying]
    next_id = 1 + max(each.id or 0 for each in now.roster)
    joining = [each for each in casting.newcomers if each.name not in casting.stand_ins]
    for number, newcomer in enumerate(joining, next_id):
        start = vacant.pop() if vacant else _free_start(scene, after, newcomer)
        after.append(replace(newcomer, start=start, id=number))
    return after


def standing_on(scene: Any, cast: Sequence[Fighter], frame: int) -> list[Fighter]:
    """Return the fighters, each starting where the selected take has it on a frame. Any other keeps its start."""
    if scene.marionette.take is None:
        return list(cast)
    take = takes.load(scene)
    row = min(frame - int(take.frames[0]), len(take.frames) - 1)
    if row <= 0:
        return list(cast)
    roots = (axes.to_blender(body.scene_points[row, ROOT]) for body in take.bodies)
    starts = {name: Start(tuple(root.tolist())) for name, root in zip(take.names, roots, strict=True)}
    return [replace(each, start=starts.get(each.name, each.start)) for each in cast]


def recast(scene: Any, casting: Casting, after: Sequence[Fighter]) -> None:
    """Rename, add and remove the scene's fighters, so that they are those of `after`."""
    for new_name, old_name in casting.stand_ins.items():
        roster.rename(fighters.find(scene, old_name), new_name)
    for name in casting.dismissed:
        roster.set_aside(scene, name)
    for fighter in after:
        if fighter.name not in fighters.names_of(scene):
            _add(scene, fighter)
        fighters.find(scene, fighter.name).team = fighter.team or ""
    roster.drop_unneeded(scene)
    wait_at_starts(scene)


def _free_start(scene: Any, others: Sequence[Fighter], newcomer: Fighter) -> Start:
    metres = units.metres(scene)
    taken = [Vector(each.start.at) / metres for each in others]
    place, heading = roomiest_place(scene, taken, fighters.kind_named(newcomer.body))
    return Start(tuple(metres * place), math.degrees(heading))


def _add(scene: Any, fighter: Fighter) -> None:
    fighter_edits.add(scene, fighter.body, fighter.name)
    start = marker_of(scene, fighter.name, "start")
    handle = marker_of(scene, fighter.name)
    ahead = (handle.location - start.location).length
    heading = math.radians(fighter.start.heading or 0.0)
    units.place(scene, start, fighter.start.at or ())
    handle.location = start.location + ahead * Vector((math.sin(heading), -math.cos(heading), 0))
    start.rotation_euler.z = handle.rotation_euler.z = heading
