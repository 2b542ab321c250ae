"""The trial of Hand Over in `marionette bench`. It replaces the open file: use a process of its own."""

import time
from typing import Any

import bpy
import numpy as np

from ....backend.progress import silent
from ....backend.world.geometry.arrays import Array
from ....backend.world.take.take import Take
from ....backend.world.terrain.arena import rolling_arena
from ... import registration
from ...api import Fight
from ...controls import key_writing
from ...data.curves import curves_of
from ...data.sampling import sample
from ...fight.played import shown_rig
from ...service import jobs
from ...simulation.terrain_import import use_terrain

_FPS = 30
_HITS = ((0.2, "hunter", "slash"), (0.45, "monster", "bite"), (0.7, "hunter", "stab"))  # by their share of the time
_RIGS = {  # each with its fighter, the body of the monster, and Rigify's metarig if it has one
    "generated": ("hunter", "monster", ""),
    "rigify_human": ("hunter", "monster", "human"),
    "rigify_wolf": ("monster", "wolf", "wolf"),
}


def measure(seconds: int, terrain_seed: int) -> dict[str, dict[str, float]]:
    """Hand over a fight of so many seconds on hills, on each kind of rig. Return the figures by the rig's name."""
    registration.register()
    bpy.ops.preferences.addon_enable(module="rigify")
    found = {name: _trial(seconds, terrain_seed, *rig) for name, rig in _RIGS.items()}
    jobs.shut_down()
    return found


def _trial(seconds: int, terrain_seed: int, fighter: str, monster: str, metarig: str) -> dict[str, float]:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps = _FPS
    scene.frame_end = seconds * _FPS
    fight = Fight()
    fight.change_fighter("monster", body=monster)
    use_terrain(scene, rolling_arena(terrain_seed, slope=15))
    if metarig:
        getattr(bpy.ops.object, f"armature_{metarig}_metarig_add")()
        bpy.ops.pose.rigify_generate()
        fight.use_rig(fighter, bpy.data.objects["rig"])
    for share, attacker, action in _HITS:
        fight.key_hit(attacker, round(share * scene.frame_end), action)
    fight.simulate()
    return figures(fight, fighter)


def figures(fight: Fight, fighter: str) -> dict[str, float]:
    """Hand a fighter over, and compare its rig as Blender evaluates it before and after. Lengths are in metres."""
    rig = shown_rig(bpy.context.scene, fighter)
    take = fight.take()
    names = [bone.name for bone in rig.data.bones if bone.use_deform]
    before = _joints(rig, names, take)
    began = time.perf_counter()
    fight.hand_over(fighter)
    seconds = time.perf_counter() - began
    gaps = np.linalg.norm(_joints(rig, names, take) - before, axis=2)
    keys = [key_writing.read_keys(curve) for curve in curves_of(rig)]
    shares = [len(each) / len(take.frames) for each in keys if np.ptp(each["co"][:, 1]) > 0]
    return {
        "seconds": seconds,
        "worst_joint": float(gaps.max()),
        "worst_planted_joint": float(gaps[_on_planted_feet(fight, fighter, names)].max(initial=0.0)),
        "mean_keyed_share": float(np.mean(shares)),
        "most_keyed_share": max(shares),
    }


def _joints(rig: Any, names: list[str], take: Take) -> Array:
    """Return the heads (F, B, 3) of these bones in the world."""
    frames = range(int(take.frames[0]), int(take.frames[-1]) + 1)
    played = sample(bpy.context.scene, {"rig": rig}, frames, silent, {})["rig"]
    return played.bones[..., :3, 3][:, [rig.pose.bones.find(name) for name in names]]


def _on_planted_feet(fight: Fight, fighter: str, names: list[str]) -> Array:
    """Return which of the bones (F, B) are in a foot that the take has planted on the nearest step."""
    take = fight.take()
    place = take.names.index(fighter)
    skeleton = take.cast[place].skeleton
    objects = fight.objects(fighter)
    bones = shown_rig(bpy.context.scene, fighter).data.bones
    steps = np.rint([take.choreography.step_at(frame) for frame in take.frames.tolist()]).astype(int)
    planted = take.bodies[place].planted.take(steps, axis=0, mode="clip")
    found = np.zeros((len(steps), len(names)), bool)
    for number, leg in enumerate(skeleton.legs):
        foot = skeleton.names[leg.foot]
        if objects.target:
            foot = objects.bones[foot].bone or objects.bones[skeleton.names[leg.end]].bone
        top = bones.get(f"DEF-{foot.replace('_fk', '')}") or bones[foot]
        found |= np.outer(planted[:, number], np.isin(names, [bone.name for bone in (top, *top.children_recursive)]))
    return found
