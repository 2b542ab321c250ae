"""Puts takes, and frames that are still arriving, on a scene's armatures."""

import contextlib
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import bpy
import numpy as np

from ...backend.errors import MarionetteError
from ...backend.progress import WORKING, Task, at_once
from ...backend.world.body.bodies import Bodies, layout_of
from ...backend.world.body.bridge import fit_pose
from ...backend.world.choreography.choreography import Choreography
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import transposed
from ...backend.world.report.report import Report
from ...backend.world.state import local_points, root_rotation
from ...backend.world.take.take import Take
from ..controls import handing
from ..data import baking, units
from ..data.rigs import is_for_another
from ..data.unkeyed_poses import keeping_pose
from ..props import showing
from ..service import jobs
from . import armatures, fighters, roster, takes, user_rigs
from .crowds import crowd_playback
from .fight_objects import create_fight, in_scene, wait_at_starts
from .own import weapon_drops

FindScene = Callable[[], Any]  # undo replaces Blender's data, so a task asks for it again after each turn


def show_take(scene: Any, take: Take, found: Report | None = None, new_name: str | None = None) -> None:
    """Bake a take onto the armatures and store it. If that cannot be done, nothing is changed."""
    at_once(showing_take(lambda: scene, take, found, new_name))


def showing_take(find_scene: FindScene, take: Take, found: Report | None, new_name: str | None) -> Task[None]:
    keys = _ready_for(find_scene(), take)
    yield WORKING
    takes.store(find_scene(), take, found, new_name)
    yield from _baking(find_scene, take, keys)


def show_holder(scene: Any, holder: Any) -> None:
    take = takes.read(holder)
    for entry, body in zip(fighters.matching(scene, take.choreography.roster), take.cast, strict=True):
        if entry:
            armatures.bring_back_spare(scene, entry, body)
    keys = _ready_for(scene, take)
    scene.marionette.take = holder
    at_once(_baking(lambda: scene, take, keys))


def reclaim(scene: Any) -> None:
    """A Linked Copy of a scene shares its armatures, but not its takes. Make them play this scene's."""
    fight = scene.marionette
    is_shared = any(other != scene and other.marionette.collection == fight.collection for other in bpy.data.scenes)
    if fight.take and is_shared and not jobs.is_busy():
        with contextlib.suppress(MarionetteError):  # Simulate reports a damaged take or edited bones
            if any(_shown_on(scene, name) != fight.take.get("id") for name in takes.load(scene).names):
                show_holder(scene, fight.take)


def _shown_on(scene: Any, name: str) -> Any:
    """The id of the take that a fighter's armature plays."""
    entry = scene.marionette.fighters.get(name)
    rig = entry and fighters.objects(entry).rig
    player = baking.take_player(rig) if in_scene(scene, rig) else None
    return player and player.action[baking.BAKED]


def restore(scene: Any) -> None:
    """Put the stored take back where an interrupted job, or an undo, has left other keys on an armature."""
    holder = scene.marionette.take
    for entry in fighters.entries(scene) if holder else ():
        rig, target = fighters.objects(entry).rig, user_rigs.target_of(scene, entry.name)
        player = baking.take_player(rig) if in_scene(scene, rig) else None
        # A version 1 file marks its keys with a number, which names no take.
        if player and isinstance(shown := player.action[baking.BAKED], str) and shown != holder.get("id"):
            with contextlib.suppress(MarionetteError):  # Simulate reports a damaged take or edited bones
                _bake_again(rig, takes.load(scene), entry.name, holder["id"])
        player = baking.take_player(target) if target else None
        if player and player.action[baking.BAKED] != holder.get("id"):
            with contextlib.suppress(MarionetteError):
                show_on_target(scene, entry.name)


def _bake_again(rig: Any, take: Take, name: str, identity: str) -> None:
    if name not in take.names:
        baking.drop_take(rig)
        return
    place = take.names.index(name)
    baking.bake(
        rig, take.frames, baking.keys_for(rig, take.cast[place].skeleton, take.bodies[place].scene_pose), identity
    )


def showing_rows(
    find_scene: FindScene, timing: Choreography, cast: Bodies, first: int, state: Array, roots: Array
) -> Task[int | None]:
    """Show steps from `first` on, before their finishing pass. Returns the last frame that they cover."""
    every = timing.scene_frames
    frames = np.arange(timing.key_frame(first), math.floor(timing.frame_at(first + len(state) - 1)) + 1)
    frames = frames[frames <= every[-1]]
    layout = layout_of(cast)
    for index, body in enumerate(cast):
        shown, entry = frames, fighters.matching(find_scene(), timing.roster)[index]
        for lock in (lock for lock in timing.locks if lock.holds(body.name)):
            shown = shown[(shown < lock.frames[0]) | (shown > lock.frames[1])]
        rig = entry and fighters.objects(entry).rig
        if len(shown) and rig and rig.mode != "POSE" and not is_for_another(rig, body.skeleton):
            turns, number = root_rotation(state, index, layout), entry.number
            points = roots[:, index, None] + local_points(state, index, layout) @ transposed(turns)
            pose = fit_pose(body.skeleton, points, turns)
            positions = np.array([timing.step_at(frame) for frame in shown.tolist()]) - first
            yield WORKING
            with contextlib.suppress(_GoneError):  # the finished take rebuilds it
                yield from baking.patching(
                    partial(_rig, find_scene, number), body.skeleton, every, shown, pose.resampled(positions)
                )
    return int(frames[-1]) if len(frames) else None


def _ready_for(scene: Any, take: Take) -> dict[int, baking.RigKeys]:
    """Build the armatures that it needs. Returns their keys, by their fighters' numbers and in the take's order."""
    take = roster.make_room(scene, take)
    create_fight(scene, take.cast, to_play=True)
    entries = (scene.marionette.fighters[name] for name in take.names)
    return {
        entry.number: baking.keys_for(fighters.objects(entry).rig, body.skeleton, did.scene_pose)
        for entry, body, did in zip(entries, take.cast, take.bodies, strict=True)
    }


def _baking(find_scene: FindScene, take: Take, keys: dict[int, baking.RigKeys]) -> Task[None]:
    identity = find_scene().marionette.take["id"]
    find_scene().marionette.baked_unit = units.metres(find_scene())
    roster.show_only(find_scene(), takes.named(find_scene(), take).names)
    wait_at_starts(find_scene())
    for place in range(len(keys)):
        weapon_drops.show_take(find_scene(), takes.named(find_scene(), take), place)
    showing.show_take(find_scene(), take, identity)
    crowd_playback.show_take(find_scene(), take)
    for number, values in keys.items():
        find_rig = partial(_rig, find_scene, number)
        yield from keeping_pose(find_rig, baking.baking(find_rig, take.frames, values, identity))
        handing.fit_to_take(find_rig(), take.frames)
    for place in range(len(keys)):
        yield from _on_target(find_scene, takes.named(find_scene(), take), place)


def show_on_target(scene: Any, body: str) -> None:
    if scene.marionette.take and body in (take := takes.load(scene)).names:
        at_once(_on_target(lambda: scene, take, take.names.index(body)))


def _on_target(find_scene: FindScene, take: Take, place: int) -> Task[None]:
    scene, name = find_scene(), take.names[place]
    if user_rigs.stands_aside(scene, take.cast[place]):
        return
    user_rigs.prepare(scene, take, place)
    if user_rigs.target_of(scene, name):
        identity, number = scene.marionette.take["id"], scene.marionette.fighters[name].number
        weapon_drops.show_on_target(scene, take, place, partial(user_rigs.retargeter, scene, take.cast[place]))
        keys = yield from user_rigs.keying(scene, take, place)
        find_rig = partial(_rig, find_scene, number, "target")
        user_rigs.release_unkeyed(find_scene(), find_rig(), take.cast[place], keys)
        yield from keeping_pose(find_rig, baking.baking(find_rig, take.frames, keys, identity))
        handing.fit_to_take(find_rig(), take.frames)
        user_rigs.check_once(find_scene(), takes.named(find_scene(), take), place)


class _GoneError(MarionetteError):
    pass


def _rig(find_scene: FindScene, number: int, which: str = "rig") -> Any:
    scene = find_scene()
    entry = next((each for each in scene.marionette.fighters if each.number == number), None)
    if not (entry and in_scene(scene, rig := getattr(fighters.objects(entry), which))):
        whose = f"the {entry.name}'s" if entry else "an"
        raise _GoneError(f"{whose} armature was deleted while it was being keyed; click Simulate")
    return rig
