"""Fights with public characters on hills, measured on the exported files as Blender reads them back.

    python tests/blender/own/trial.py DATA [FIGHT ...]

DATA is the folder of characters that MARIONETTE_TEST_DATA has under `data`. It prints a table for docs/measures.md.
With `notes` for a fight, it runs the bench's trials of notes on one of the characters, for the same page.
"""

import json
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from marionette_fights import api
from marionette_fights.backend.benchmark import notes
from marionette_fights.backend.devices import pick_device
from marionette_fights.backend.loading import load_dynamics
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.progress import silent
from marionette_fights.backend.world.body.performers.fitted import read_fitted
from marionette_fights.backend.world.body.striking import striking_bones
from marionette_fights.backend.world.choreography.notes import Jump, Pin
from marionette_fights.backend.world.exchange.export_options import ExportOptions
from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.planner.hits import attack_of, sides_of
from marionette_fights.backend.world.planner.reach import out_of_reach
from marionette_fights.cli import blender

HILLS = {"file": str(Path(api.__file__).parent / "scenes" / "hills.png"), "size": [96, 96], "height": 4.5}
MALE, MALE_HEIGHT = "rigs/unreal_names_male.glb", 1.83
ATTACKS = {
    "hunter": ("slash", "stab", "heavy", "backhand"),
    "monster": ("bite", "tail_sweep", "stomp"),
    "raptor": ("bite", "lunge"),
    "wolf": ("bite", "low_bite"),
    "unarmed": ("jab", "cross", "hook", "kick"),
}
DODGES = {"hunter": "roll_left", "monster": "back_step", "raptor": "dodge_left", "wolf": "dodge_left"}


def fighter(name, body, rig=None, **more):
    return {"name": name, "body": body, "rig": rig, **more}


# Each has its fighters, and how many times a person's size they are.
FIGHTS = {
    "kaiju": (fighter("Unreal male", "hunter", MALE), fighter("Kaiju", "monster", "monster/kaiju.glb"), 1),
    "skin": (
        fighter("Unreal mannequin", "hunter", "rigs/unreal_names_mannequin.glb"),
        fighter("Kaiju as T-rex", "monster", "monster/kaiju_trex_skin.glb"),
        1,
    ),
    "fox": (fighter("Prisbrey", "hunter", "hunter/prisbrey_melee.glb"), fighter("Fox", "wolf", "monster/fox.glb"), 1),
    "horse": (
        fighter("Quaternius library", "hunter", "hunter/AnimationLibrary_Godot_Standard.gltf"),
        fighter("Horse", "wolf", "monster/horse.glb"),
        1,
    ),
    "dragon": (
        fighter("KayKit knight", "hunter", "hunter/kaykit_knight.glb"),
        fighter("Dragon", "wolf", "monster/dragon.glb"),
        1,
    ),
    "raptor": (
        fighter("Quaternius knight", "hunter", "hunter/quaternius_knight.glb"),
        fighter("Velociraptor", "raptor", "monster/quaternius_velociraptor.glb"),
        2.5,
    ),
    "trex": (fighter("Giant", "hunter", scale=4), fighter("T-rex", "raptor", "monster/quaternius_trex.glb"), 4),
    "dagger": (fighter("Dagger of 0.6 m", "hunter", MALE, weapon={"length": 0.6}), fighter("It", "monster"), 1),
    "spear": (fighter("Spear of 2.2 m", "hunter", MALE, weapon={"length": 2.2}), fighter("It", "monster"), 1),
    "short": (fighter("1.2 m tall", "hunter", MALE, scale=1.2 / MALE_HEIGHT), fighter("It", "raptor"), 1),
    "tall": (fighter("2.4 m tall", "hunter", MALE, scale=2.4 / MALE_HEIGHT), fighter("It", "monster"), 1),
    "unarmed": (fighter("Unarmed", "hunter", MALE, weapon=None), fighter("It", "hunter"), 1),
}


def choreography(data, first, second, size=1, hits=6):
    """They close in, dodge, and then take turns to hit."""
    pace, fighters, keyed = size**0.5, [], []
    for side, own in zip((-1, 1), (first, second), strict=True):
        dodge = [
            {"frame": round(50 * pace), "action": DODGES[own["body"]]},
            {"frame": round(85 * pace), "action": "free"},
        ]
        start = {"at": [3 + side * size, side * 4 * size]}
        fighters.append({**own, "rig": own["rig"] and str(data / own["rig"]), "start": start, "actions": dodge})
    for number in range(hits):
        own = (first, second)[number % 2]
        attacks = ATTACKS["unarmed" if own.get("weapon", "") is None else own["body"]]
        keyed.append(
            {
                "frame": round((170 + 80 * number) * pace),
                "by": own["name"],
                "action": attacks[number // 2 % len(attacks)],
                "reaction": "flinch",
            }
        )
    return {"frames": [1, round((110 + 80 * hits) * pace)], "terrain": HILLS, "fighters": fighters, "hits": keyed}


class Character:
    """One exported file, in the scene."""

    def __init__(self, path):
        before = set(bpy.data.objects)
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
        added = [item for item in bpy.data.objects if item not in before]
        [self.rig], self.meshes = [i for i in added if i.type == "ARMATURE"], [i for i in added if i.type == "MESH"]
        owners, faces, carried = [], [], []
        for item in self.meshes:
            faces += [[len(owners) + corner for corner in face.vertices] for face in item.data.polygons]
            groups, holder = item.vertex_groups.keys(), item
            while holder and not holder.parent_bone:
                holder = holder.parent
            strongest = (
                max(vertex.groups, key=lambda each: each.weight, default=None) for vertex in item.data.vertices
            )
            owners += [groups[each.group] if each else holder.parent_bone for each in strongest]
            carried += [not groups] * len(item.data.vertices)
        self.owners, self.faces, self.carried = np.array(owners), np.array(faces), np.array(carried)

    def points(self):
        found = []
        for item in (each.evaluated_get(bpy.context.evaluated_depsgraph_get()) for each in self.meshes):
            points, world = np.empty((len(item.data.vertices), 3), np.float32), np.array(item.matrix_world)
            item.data.attributes["position"].data.foreach_get("vector", points.ravel())
            found.append(points @ world[:3, :3].T + world[:3, 3])
        return axes.to_state(np.concatenate(found))

    def under(self, bone):
        own = self.rig.data.bones[bone]
        return np.isin(self.owners, [own.name, *(each.name for each in own.children_recursive)])


@dataclass
class Figures:
    sunk: float  # the share of frames with skin over 2 cm under the ground
    soles: np.ndarray  # metres between the ground and each standing sole, on each frame
    slide: float  # metres a second
    gaps: list  # metres, for each of its keyed hits that is in reach

    def row(self, name):
        soles, touching = 100 * np.abs(self.soles), sum(gap <= 0.03 for gap in self.gaps)
        cells = (
            f"{self.sunk:.1%}",
            f"{np.percentile(soles, 99):.1f}",
            f"{100 * self.slide:.1f}",
            f"{touching} of {len(self.gaps)}",
        )
        return f"| {' | '.join((name, *cells))} |"


def _exported(take, folder):
    api.save_take(take, folder / "take.npz")
    blender.export(folder / "take.npz", folder / "a.glb", ExportOptions(separate=True, with_events=True))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = round(take.choreography.fps)
    files = json.loads((folder / "a.events.json").read_bytes())["clips"][0]["files"]
    return [Character(folder / files[name]) for name in take.names]


def measured(take, folder):
    """By each fighter's name."""
    cast = _exported(take, folder)
    bones = [_bones(take, place) for place in range(len(cast))]
    feet = [
        [own.under(_bone_of(body.skeleton, names, leg.foot)) for leg in body.skeleton.legs]
        for own, body, names in zip(cast, take.cast, bones, strict=True)
    ]
    hits = {hit.frame: hit for hit in take.choreography.hits if not out_of_reach(hit, take.cast)}
    lowest, soles, gaps = ([[] for _ in cast] for _ in range(3))
    for row, frame in enumerate(take.frames.tolist()):
        bpy.context.scene.frame_set(row)
        points = [own.points() for own in cast]
        for place, (own, played) in enumerate(zip(points, take.bodies, strict=True)):
            heights = _heights(take.terrain, own, played.scene_points[row, 0])
            lowest[place].append(heights.min())
            soles[place].append([np.c_[own[foot][:, ::2], heights[foot]].astype(np.float32) for foot in feet[place]])
        if hit := hits.get(frame):
            by, on = sides_of(hit, take.cast)
            striking = _striking(cast[by], take.cast[by].skeleton, bones[by], attack_of(hit, take.cast).impact.part)
            gaps[by].append(
                _gap(points[by], cast[by].faces[striking[cast[by].faces].any(1)], points[on], cast[on].faces)
            )
    return {
        name: _figures(take, place, lowest[place], soles[place], gaps[place]) for place, name in enumerate(take.names)
    }


def _bones(take, place):
    fitted, names = take.choreography.roster[place].outfit.fitted_rig, take.cast[place].skeleton.names
    return read_fitted(fitted, "").bones if fitted else names


def _bone_of(skeleton, bones, joint):
    return bones[joint] or _bone_of(skeleton, bones, skeleton.parents[joint])


def _heights(terrain, points, root):
    """Only points that the hills' steepest slope could reach are looked up."""
    heights = np.full(len(points), np.inf)
    near = points[:, 1] - root[1] < 0.3 + 0.5 * np.linalg.norm((points - root)[:, ::2], axis=1)
    heights[near] = points[near, 1] - terrain.ground(points[near], root[1]).height
    return np.where(np.isnan(heights), np.inf, heights)


def _striking(character, skeleton, bones, part):
    joint = skeleton.names.index(part)
    own = character.under(_bone_of(skeleton, bones, striking_bones(skeleton, joint).min()))
    return own & character.carried if joint not in skeleton.flesh and not bones[joint] else own


def _gap(ours, our_faces, theirs, their_faces):
    trees = [BVHTree.FromPolygons(p.tolist(), f.tolist()) for p, f in ((ours, our_faces), (theirs, their_faces))]
    if trees[0].overlap(trees[1]):
        return 0.0
    ends = ours[our_faces], ours[np.roll(our_faces, 1, axis=1)]
    edges = np.unique(
        np.concatenate([ends[0] + share * (ends[1] - ends[0]) for share in np.linspace(0, 0.9, 10)]).reshape(-1, 3),
        axis=0,
    )
    return min(trees[1].find_nearest(point)[3] for point in edges.tolist())


def _figures(take, place, lowest, soles, gaps):
    """Slide is the mean level speed of the soles' points, weighted by 2 - 2 ** (height / 2.5 cm)."""
    steps, planted = (
        np.array([take.choreography.step_at(frame) for frame in take.frames.tolist()]),
        take.bodies[place].planted,
    )
    down, standing, speeds, weights = (
        planted[np.floor(steps).astype(int)] & planted[np.ceil(steps).astype(int)],
        [],
        [],
        [],
    )
    for leg, foot in enumerate(map(np.array, zip(*soles, strict=True))):
        standing.append(foot[down[:, leg], :, 2].min(1))
        near = 2 - 2 ** np.clip((foot[1:, :, 2] + foot[:-1, :, 2]) / 2 / 0.025, 0, 1)
        moved = np.linalg.norm(np.diff(foot[..., :2], axis=0), axis=2) * take.choreography.fps
        speeds.append((moved * near).sum(1) / np.maximum(near.sum(1), 1e-12))
        weights.append(near.max(1))
    slide = float(np.average(np.concatenate(speeds), weights=np.concatenate(weights)))
    return Figures(float((np.array(lowest) < -0.02).mean()), np.concatenate(standing), slide, gaps)


def noted(simulator, data):
    """Also how far the exported file's bones are from the take's joints, through a pose, a pin and a jump."""
    dynamics, rigged = load_dynamics(load_pack(), pick_device("cpu")), fighter("a", "hunter", str(data / MALE))
    source = simulator.simulate({"frames": [0, 150], "fighters": [rigged, fighter("b", "monster")]})
    own, pin = source.choreography.roster[0], Pin(frames=(80, 100), joint="hand.L", at=(0.5, -0.5, 1.0))
    keys = {"poses": (notes.pose_from(source, 0, 120, 40),), "pins": (pin,), "jumps": (Jump((120, 140), (2, 0)),)}
    take, worst = notes.noted(dynamics, 0, own, **keys), 0.0
    with tempfile.TemporaryDirectory() as scratch:
        rig = _exported(take, Path(scratch))[0].rig
    bones = {joint: rig.pose.bones[name] for joint, name in enumerate(_bones(take, 0)) if name and joint}
    for row, points in enumerate(take.bodies[0].scene_points):
        bpy.context.scene.frame_set(row)
        heads = axes.to_state(np.array([rig.matrix_world @ bone.head for bone in bones.values()]))
        worst = max(worst, np.linalg.norm(heads - points[list(bones)], axis=1).max())
    return notes.notes(dynamics, 100, silent, own) | {"exported_metres": worst}


if __name__ == "__main__":
    simulator = api.Simulator(device="cpu")
    for chosen in sys.argv[2:] or FIGHTS:
        if chosen == "notes":
            print(json.dumps(noted(simulator, Path(sys.argv[1])), indent=1), flush=True)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            fought = simulator.simulate(choreography(Path(sys.argv[1]), *FIGHTS[chosen]))
            for each, figures in zip(fought.choreography.roster, measured(fought, Path(scratch)).values(), strict=True):
                if each.outfit.rig:
                    print(figures.row(each.name), flush=True)
    os._exit(0)  # bpy can hang while Python shuts down
