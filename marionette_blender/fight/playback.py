"""Puts takes, and frames that are still arriving, on a scene's armatures."""

import contextlib
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...backend.errors import MarionetteError
from ...backend.progress import WORKING, Task, at_once
from ...backend.world.body.bodies import Bodies
from ...backend.world.body.bridge import fit_pose
from ...backend.world.choreography.choreography import Choreography
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import transposed
from ...backend.world.motion.finishing import scene_frames
from ...backend.world.report.report import Report
from ...backend.world.state import BODIES, local_points, root_rotation
from ...backend.world.take.take import Take
from ..data import baking
from ..data.rigs import is_for_another
from . import takes, user_rigs
from .fight_objects import create_fight, in_scene, objects_of

FindScene = Callable[[], Any]  # undo replaces Blender's data, so a task asks for it again after each turn


def show_take(scene: Any, take: Take, found: Report | None = None, new_name: str | None = None) -> None:
    """Bake a take onto the armatures and store it. If that cannot be done, nothing is changed."""
    at_once(showing_take(lambda: scene, take, found, new_name))


def showing_take(find_scene: FindScene, take: Take, found: Report | None, new_name: str | None) -> Task[None]:
    create_fight(find_scene(), take.cast, to_play=True)
    keys = _keys(find_scene(), take)
    yield WORKING
    takes.store(find_scene(), take, found, new_name)
    yield from _baking(find_scene, take, keys)


def show_holder(scene: Any, holder: Any) -> None:
    take = takes.read(holder)
    create_fight(scene, take.cast, to_play=True)
    keys = _keys(scene, take)
    scene.marionette.take = holder
    at_once(_baking(lambda: scene, take, keys))


def restore(scene: Any) -> None:
    """Put the stored take back where an interrupted job, or an undo, has left other keys on an armature."""
    holder = scene.marionette.take
    for index, name in enumerate(BODIES):
        rig = objects_of(scene, name).rig
        player = baking.take_player(rig) if holder and in_scene(scene, rig) else None
        # A version 1 file marks its keys with a number, which names no take.
        if player and isinstance(shown := player.action[baking.BAKED], str) and shown != holder.get("id"):
            with contextlib.suppress(MarionetteError):  # Simulate reports a damaged take or edited bones
                take = takes.read(holder)
                keys = baking.keys_for(rig, take.cast[index].skeleton, take.bodies[index].scene_pose)
                baking.bake(rig, take.frames, keys, holder["id"])
        player = baking.take_player(target) if holder and (target := user_rigs.target_of(scene, name)) else None
        if player and player.action[baking.BAKED] != holder.get("id"):
            with contextlib.suppress(MarionetteError):
                show_on_target(scene, name)


def showing_rows(
    find_scene: FindScene, timing: Choreography, cast: Bodies, first: int, state: Array, roots: Array
) -> Task[int | None]:
    """Show steps from `first` on, before their finishing pass. Returns the last frame that they cover."""
    every = scene_frames(timing)
    frames = np.arange(timing.key_frame(first), math.floor(timing.frame_at(first + len(state) - 1)) + 1)
    frames = frames[frames <= every[-1]]
    for index, body in enumerate(cast):
        shown = frames
        for lock in (lock for lock in timing.locks if body.name in lock.bodies):
            shown = shown[(shown < lock.frames[0]) | (shown > lock.frames[1])]
        rig = objects_of(find_scene(), body.name).rig
        if len(shown) and not (rig and is_for_another(rig, body.skeleton)):
            turns = root_rotation(state, index)
            pose = fit_pose(
                body.skeleton, roots[:, index, None] + local_points(state, index) @ transposed(turns), turns
            )
            positions = np.array([timing.step_at(frame) for frame in shown.tolist()]) - first
            yield WORKING
            with contextlib.suppress(_GoneError):  # the finished take rebuilds it
                yield from baking.patching(
                    partial(_rig, find_scene, body.name), body.skeleton, every, shown, pose.resampled(positions)
                )
    return int(frames[-1]) if len(frames) else None


def _keys(scene: Any, take: Take) -> list[baking.RigKeys]:
    pairs = zip(take.cast, take.bodies, strict=True)
    return [baking.keys_for(objects_of(scene, body.name).rig, body.skeleton, did.scene_pose) for body, did in pairs]


def _baking(find_scene: FindScene, take: Take, keys: list[baking.RigKeys]) -> Task[None]:
    identity = find_scene().marionette.take["id"]
    for name, values in zip(BODIES, keys, strict=True):
        yield from baking.baking(partial(_rig, find_scene, name), take.frames, values, identity)
    for name in BODIES:
        yield from _on_target(find_scene, take, name)


def show_on_target(scene: Any, body: str) -> None:
    if scene.marionette.take:
        at_once(_on_target(lambda: scene, takes.load(scene), body))


def _on_target(find_scene: FindScene, take: Take, body: str) -> Task[None]:
    scene, index = find_scene(), BODIES.index(body)
    if user_rigs.target_of(scene, body):
        identity, pose = scene.marionette.take["id"], take.bodies[index].scene_pose
        keys = yield from user_rigs.keying(scene, take.cast[index], pose, user_rigs.ground_for(take))
        yield from baking.baking(partial(_rig, find_scene, body, "target"), take.frames, keys, identity)
        user_rigs.check_once(find_scene(), take, index)


class _GoneError(MarionetteError):
    pass


def _rig(find_scene: FindScene, body: str, which: str = "rig") -> Any:
    scene = find_scene()
    if not in_scene(scene, rig := getattr(objects_of(scene, body), which)):
        raise _GoneError(f"the {body}'s armature was deleted while it was being keyed; click Simulate")
    return rig
