"""Clips as Godot, three.js and ufbx play them, against the armatures in the scene."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np
import pytest
from export import grips
from export.characters import rigify_rig, shown_joints, unreal_rig, use
from export.engines import play_in_godot, play_in_three
from own_rigs import add_rig
from readers import fbx_skeleton

MILLIMETRE = 1e-3
SEIZES, RELEASES = 36, 52
HUNTERS = {"generated": (60, None), "unreal": (30, unreal_rig), "rigify": (24, rigify_rig)}


@dataclass(frozen=True)
class Shot:
    folder: Path
    fps: int
    joints: dict  # by body and bone
    travel: np.ndarray  # of the hunter's root, in the take


def shoot(addon, folder, fps, make_rig):
    """A run that turns into a slash, exported for each engine."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_end = fps, 1 + fps
    fight = addon.api.Fight()
    fight.key_action("hunter", 1, "run")
    fight.key_action("hunter", fps // 2, "slash")
    take, rigs = fight.simulate(), {"monster": fight.settings.monster.rig, "hunter": fight.settings.hunter.rig}
    if make_rig:
        rigs["hunter"] = make_rig()
        use(rigs["hunter"])
    fight.export(folder / "godot.glb", preset="godot", with_events=True)
    fight.export(folder / "a.bvh")
    for preset in ("unity", "unreal"):
        fight.export(folder / f"{preset}.fbx", preset=preset)
    joints = {body: shown_joints(rig, take.frames.tolist()) for body, rig in rigs.items()}
    return Shot(folder, fps, joints, take.bodies[1].scene_points[:, 0])


@pytest.fixture(scope="module")
def shots(addon, tmp_path_factory):
    project = tmp_path_factory.mktemp("game")
    return {name: shoot(addon, project / name, *given) for name, given in HUNTERS.items()}


@pytest.fixture(scope="module")
def grabs(addon, shots, shared):
    """The folder of a fight in which a man's rig, handed over, and a creature's each seize a generated body."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = RELEASES + 8
    fight = addon.api.Fight()
    fight.settings.monster.start.location.xy, fight.settings.hunter.start.location.xy = (8, 3), (0, -2)
    for name, at in (("Bo", (0, 0)), ("Cy", (8, -2))):
        fight.add_fighter("hunter", name, at=at)
    fight.use_rig("hunter", add_rig(shared, "rigs/unreal_names_male.glb"))
    fight.use_rig("monster", add_rig(shared, "monster/kaiju_trex_skin.glb"))
    fight.grab("hunter", SEIZES, RELEASES, "Bo")
    fight.grab("monster", SEIZES, RELEASES, "Cy")
    fight.simulate()
    fight.hand_over("hunter")
    fight.export((folder := shots["generated"].folder.parent / "grabs") / "grip.glb", preset="godot", with_events=True)
    return folder


@pytest.fixture(scope="module")
def in_godot(shots, grabs):
    rates = {file: shot.fps for shot in shots.values() for file in shot.folder.glob("*.glb")}
    rates |= dict.fromkeys(grabs.glob("*.glb"), 24)
    return play_in_godot(shots["generated"].folder.parent, rates)


@pytest.fixture(scope="module")
def in_three(shots):
    files = ((file, shot.fps) for shot in shots.values() for file in shot.folder.iterdir())
    return play_in_three({file: fps for file, fps in files if file.suffix in (".glb", ".fbx", ".bvh")})


def furthest(played, shown):
    """Metres, over every bone and frame. A bone or a frame that is missing raises an error."""
    return max(np.linalg.norm(np.array(played[name]) - rows, axis=-1).max() for name, rows in shown.items())


@pytest.mark.parametrize("hunter", HUNTERS)
def test_godot_plays_every_bone_and_fires_each_event_on_its_frame(shots, in_godot, hunter):
    shot = shots[hunter]
    [clip] = json.loads((shot.folder / "godot.events.json").read_text())["clips"]
    assert {"action", "footstep"} <= {event["type"] for event in clip["events"]}
    for body, shown in shot.joints.items():
        played = in_godot[shot.folder / f"godot_{body}.glb"]
        assert furthest(played["joints"], shown) < MILLIMETRE
        due = [[math.ceil(event["frame"]) - 1, event] for event in clip["events"] if event["body"] == body]
        assert len(played["events"]) == len(due) and all(each in played["events"] for each in due)


@pytest.mark.parametrize(("by", "bone", "on"), [("hunter", "hand_l", "Bo"), ("monster", "Head", "Cy")])
def test_in_godot_a_grip_stays_on_the_skin_from_one_event_to_the_other(grabs, in_godot, by, bone, on):
    holder, held = (in_godot[grabs / f"grip_{name}.glb"] for name in (by, on))
    fired = [(row + 1, event["type"], event["on"]) for row, event in holder["events"] if "grip" in event]
    assert fired == [(SEIZES, "seize", on), (RELEASES, "release", on)]
    assert grips.gap(holder, bone, held, 0) > 0.2
    assert max(grips.gap(holder, bone, held, row) for row in range(SEIZES - 1, RELEASES)) < 0.02


def test_in_godot_fingers_close_on_a_grip_that_does_not_slip(grabs, in_godot):
    holder, held = (in_godot[grabs / f"grip_{name}.glb"] for name in ("hunter", "Bo"))
    spans = np.linalg.norm(np.subtract(holder["joints"]["middle_03_l"], holder["joints"]["hand_l"]), axis=1)
    assert spans[SEIZES - 1 : RELEASES].max() < 0.75 * min(spans[SEIZES - 7], spans[RELEASES + 3])
    assert np.abs(grips.slips(holder, "hand_l", held, range(SEIZES - 1, RELEASES, 2))).max() < 0.02


@pytest.mark.parametrize("hunter", HUNTERS)
@pytest.mark.parametrize("file", ["godot_{}.glb", "unity_{}.fbx", "unreal_{}.fbx", "a_{}.bvh"])
def test_three_js_plays_every_bone_and_the_validator_has_no_errors(shots, in_three, hunter, file):
    for body, shown in shots[hunter].joints.items():
        played = in_three[shots[hunter].folder / file.format(body)]
        assert furthest(played["joints"], shown) < MILLIMETRE and played["errors"] == []


@pytest.mark.parametrize("hunter", HUNTERS)
def test_blender_reads_the_same_bvh_rightly(shots, hunter):
    shot = shots[hunter]
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_anim.bvh(filepath=str(shot.folder / "a_hunter.bvh"))
    assert furthest(shown_joints(bpy.context.object, range(1, shot.fps + 2)), shot.joints["hunter"]) < MILLIMETRE


@pytest.mark.parametrize("hunter", HUNTERS)
@pytest.mark.parametrize(("preset", "unit"), [("unity", 1.0), ("unreal", 0.01)])
def test_an_engines_fbx_has_one_root_that_travels_and_no_scale(shots, hunter, preset, unit):
    shot = shots[hunter]
    found = fbx_skeleton(shot.folder / f"{preset}_hunter.fbx", shot.fps)
    parents = found["parents"]
    assert [name for name, parent in parents.items() if parent is None] == ["root"]
    assert parents.keys() == {"root", *shot.joints["hunter"]}
    assert found["unit"] == pytest.approx(unit) and found["scales"] == pytest.approx([1, 1], abs=1e-4)
    assert np.ptp(shot.travel, axis=0).max() > 1 and np.abs(found["root"] - shot.travel).max() < MILLIMETRE
    if hunter == "rigify":
        assert (parents["DEF-thigh.L"], parents["DEF-upper_arm.R"]) == ("DEF-spine", "DEF-shoulder.R")
