"""Clip libraries and packs from rigs that have no recipe."""

import json
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from marionette_fights.backend.networks.dynamics import Dynamics
from marionette_fights.backend.networks.pair.networks import PairNetworks
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.training.bodies.tactics import GroupTactics
from marionette_fights.backend.training.clips.library import build_library
from marionette_fights.backend.training.clips.suggesting import recipe_for
from marionette_fights.backend.training.clips.turning import with_turn
from marionette_fights.backend.training.pair.inheriting import inherit
from marionette_fights.backend.training.rigs.normalising import _moved
from marionette_fights.backend.world.body.actions.action_set import ActionSet
from marionette_fights.backend.world.body.actions.playing import Playing
from marionette_fights.backend.world.body.twist import twist_angles
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.fighters.awareness import Awareness
from marionette_fights.backend.world.geometry.rotations import about_axis, wrap
from marionette_fights.backend.world.terrain.terrain import Terrain
from marionette_fights.cli.blender import read_rig

CONVERT = """
import os, sys, bpy
bpy.ops.wm.read_homefile(use_empty=True)
bpy.context.scene.render.fps = 24
bpy.ops.import_scene.gltf(filepath=sys.argv[1])
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[2] + "/fox.blend")
bpy.ops.export_scene.fbx(filepath=sys.argv[2] + "/fox.fbx", bake_anim_use_nla_strips=False, add_leaf_bones=False)
os._exit(0)
"""
WORKER = """
import os, pathlib, sys, torch
from marionette_fights.backend.training import optimise, workers
workers.joined(torch.device("cpu"))
network, folder, goal = torch.nn.Linear(2, 1, bias=False), pathlib.Path(sys.argv[1]), 2.0 * int(os.environ["RANK"])
settings = {"name": "test", "seconds": 3.0, "rate": 0.2, "progress": lambda *_: None, "checkpoint": folder / "a"}
optimise.optimise(network, lambda: (network.weight - goal).square().sum(), **settings)
(folder / os.environ["RANK"]).write_text(str(network.weight.tolist()[0]))
workers.part()
"""


@pytest.fixture(scope="module")
def fox(shared):
    return read_rig(shared("monster/fox.glb"))


def body_of(rig, body=0, **options):
    return build_library(*recipe_for(rig, body, "", **options)[:2]).body


def roles(body):
    return {action.name: action.role for action in body.actions}


def test_a_quadruped_in_any_unit_and_orientation(fox):
    body = body_of(fox)
    assert len(body.skeleton.names) == 54 and len(body.skeleton.legs) == 4 and len(body.skeleton.key_joints) == 11
    assert {"bite": "attack", "walk": "travel", "idle": "idle", "flinch": "reaction"}.items() <= roles(body).items()
    assert 0.8 < body.actions.find("walk").velocity[1] < 1.5, "the clip plays in place, so this comes from its feet"
    odd = body_of(
        _moved(fox, 100 * about_axis([1, 0, 0], np.pi / 2) @ about_axis([0, 1, 0], np.pi / 2), np.array([5.0, 9, 2]))
    )
    assert np.allclose(odd.skeleton.rest / 1.5, body.skeleton.rest / body.skeleton.leg_length, atol=0.02)


def test_a_creature_whose_sides_are_named_as_a_viewer_sees_them_still_faces_forwards(fox):
    swapped = tuple(name[:-1] + {"L": "R", "R": "L"}.get(name[-1], name[-1]) for name in fox.bones)
    bodies = [body_of(replace(fox, bones=names, clips={"Walk": fox.clips["Walk"]})) for names in (fox.bones, swapped)]
    assert swapped != fox.bones and np.allclose(bodies[0].skeleton.rest, bodies[1].skeleton.rest, atol=1e-6)


def test_a_spider_that_hangs_low_between_level_knees_stands_on_its_legs(shared):
    rig = read_rig(shared("more/spider.glb"))
    heads = rig.heads.copy()
    for bone in (bone for bone, name in enumerate(rig.bones) if "Leg3" in name):
        heads[bone, 1] = 0.95 * heads[rig.parents[bone], 1]  # only the last bone of each leg comes down
    body = body_of(replace(rig, heads=heads))
    assert len(body.skeleton.legs) == 4 and body.skeleton.rest[body.skeleton.toes, 1].max() < 0.1
    assert body.actions.find("walk").velocity[1] > 1


def test_feet_that_hang_from_the_root_are_put_on_the_legs(shared):
    body = body_of(read_rig(shared("monster/quaternius_trex.glb")))
    assert body.skeleton.leg_length == pytest.approx(1.5, abs=0.01) and len(body.skeleton.arms) == 2
    assert (
        body.skeleton.rest[body.skeleton.toes, 1].max() < 0.1 and body.actions.find("attack").impact.part == "head_tip"
    )


def test_a_walk_that_ends_in_a_long_hold_is_still_a_gait(shared):
    walk = body_of(read_rig(shared("monster/quaternius_velociraptor.glb"))).actions.find("walk")
    assert walk.role == "travel" and walk.seconds < 1.3 and 1 < walk.velocity[1] < 4


def test_missing_roles_get_stand_ins_and_a_new_move_keeps_the_old_ids(fox):
    bare = body_of(replace(fox, clips={"Howl": fox.clips["Howl"]}))
    assert set(roles(bare).values()) == {"display", "idle", "travel", "reaction", "attack"}
    fuller = body_of(replace(fox, clips={name: fox.clips[name] for name in ("Bark", "Howl")}), known=bare)
    assert all(fuller.actions.find(action.id).name == action.name for action in bare.actions) and "bark" in roles(
        fuller
    )


def test_a_hunter_from_a_bvh_file(shared):
    rig = read_rig(shared("rigs/cmu_01_01.bvh"))
    [(name, clip)] = rig.clips.items()
    assert len(clip) == pytest.approx(22.92 * 30, abs=2)
    skeleton = body_of(replace(rig, clips={name: clip[:40]}), 1).skeleton
    assert len(skeleton.names) == 34 and skeleton.names[skeleton.parents[32]] == "hand.R"


def test_blend_and_fbx_files_give_the_same_clips(fox, shared, tmp_path):
    subprocess.run(
        [sys.executable, "-c", CONVERT, shared("monster/fox.glb"), tmp_path], check=True, capture_output=True
    )
    walk = body_of(replace(fox, clips={"Walk": fox.clips["Walk"]})).actions.find("walk")
    for name in ("fox.blend", "fox.fbx"):
        again = body_of(read_rig(tmp_path / name)).actions.find("walk")
        assert (again.seconds, again.speed) == pytest.approx((walk.seconds, walk.speed), rel=0.12), name


@pytest.mark.usefixtures("replayed_already")
def test_corrected_suggestions_become_a_pack_that_fights_and_paints(marionette, shared, tmp_path):
    moves, pack, source = tmp_path / "moves.json", tmp_path / "pack", shared("monster/fox.glb")
    assert marionette("suggest", source, "-o", moves)[0] == 0
    chosen = json.loads(moves.read_text())
    [bark] = [move for move in chosen["moves"] if move["name"] == "bark"]

    def train(**changes):
        bark.update(changes)
        moves.write_text(json.dumps(chosen))
        return marionette("train", "--monster", source, "--monster-moves", moves, "-o", pack, "--minutes", 0.05)

    assert "did you mean 'attack'" in train(role="atack")[2] and "not a list of moves" in train(seconds=-1)[2]
    assert not pack.exists()
    status, output, _ = train(role="attack", name="snap", seconds=1.0)
    assert status == 0 and "snap (attack)" in output and sorted(tmp_path.iterdir()) == [moves, pack]
    (tmp_path / "fight.json").write_text('{"frames": [1, 3], "monster": {"actions": [{"frame": 1, "action": "snap"}]}}')
    assert marionette("simulate", tmp_path / "fight.json", "-o", tmp_path / "take.npz", "--pack", pack)[0] == 0
    assert marionette("paint", tmp_path / "take.npz", "-o", tmp_path / "frames", "--pack", pack)[0] == 0


def test_networks_that_inherit_play_the_old_actions_as_before(dynamics, cast):
    added = replace(cast[0].actions.find("roar"), name="yawn", id=99, seconds=1.0)
    grown = PairNetworks(
        dynamics.config, (replace(cast[0], actions=ActionSet("monster", (added, *cast[0].actions))), cast[1])
    )
    inherit(grown, dynamics.pair)
    keys = {
        body: {"actions": [{"frame": 1, "action": name}]} for body, name in (("monster", "bite"), ("hunter", "heavy"))
    }
    states = [
        simulate(each, parse_choreography({"frames": [1, 30], **keys}), Terrain.flat()).state
        for each in (Dynamics.of_pair(grown.eval()), dynamics.pair_alone())
    ]
    assert abs(states[0] - states[1]).max() < 1e-3


def test_two_processes_learn_one_network(tmp_path):
    """Each is pulled towards another goal, so only shared gradients end between the two."""
    (tmp_path / "worker.py").write_text(WORKER)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        options = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={probe.getsockname()[1]}"]
    subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *options, tmp_path / "worker.py", tmp_path],
        check=True,
        timeout=120,
    )
    first, second = (json.loads((tmp_path / rank).read_text()) for rank in "01")
    assert first == second == pytest.approx([1, 1], abs=0.2)


def test_a_horse_kicks_with_a_hoof_butts_with_its_head_gets_up_and_turns(shared):
    recipe, horse, suggested = recipe_for(read_rig(shared("monster/horse.glb")), 0, "")
    moves = {move.name: move for move in suggested.moves}
    assert moves["kick"].strikes in ("toe.L", "toe.R", "heel.L", "heel.R") and moves["head_but"].strikes == "head_leaf"
    assert moves["lay_to_idle"].role == "rise" and len(recipe.more_legs) == 1
    chosen = (replace(move, role="turn") if move.name == "eating" else move for move in recipe.moves)
    library = build_library(replace(recipe, moves=tuple(chosen)), horse)
    actions, skeleton = library.body.actions, library.body.skeleton
    twists = twist_angles(skeleton, library.clips[actions.index(actions.find("walk"))].pose)
    assert np.abs(wrap(twists[:, skeleton.leg_joints[0]])).max() < np.radians(45), "no thigh is wrung"
    alone = Awareness(10.0, 0.0, 0.0, 0.0, 0.0, "death", 0.0, 0.0, False)
    odds = GroupTactics(library).odds(Playing(actions.idle, age=59), 0.0, alone)
    assert odds[actions.index(actions.find("sleep"))] < 1e-5 < odds[actions.index(actions.find("rear"))]
    left, right = actions.with_role("turn")
    assert left.name == "turn_left" and 30 < left.turn < 60 and right.turn == pytest.approx(-left.turn, abs=5)
    assert actions.find("eating").role == "display", "it does not turn, whatever it is called"


@pytest.mark.parametrize("degrees", [90, -170])
def test_a_clip_that_goes_round_by_itself_keeps_its_points_and_gives_its_yaw(cast, degrees):
    yaws = np.linspace(0, np.radians(degrees), 40)
    points = cast[1].skeleton.rest @ about_axis([0, 1, 0], yaws).swapaxes(1, 2)
    found = with_turn(cast[1].skeleton, points)
    assert found[0] is points and np.allclose(found[1], yaws)


def test_a_rest_pose_that_is_tipped_over_gives_the_same_body(fox):
    tip = np.eye(4)
    tip[:3, :3] = about_axis([1, 0, 0], 0.5)
    clips = {name: transforms @ tip.T for name, transforms in fox.clips.items()}
    surface = replace(fox.surface, vertices=fox.surface.vertices @ tip[:3, :3].T)
    tipped = replace(fox, heads=fox.heads @ tip[:3, :3].T, clips=clips, surface=surface)
    ours, theirs = (np.array([joint.at for joint in recipe_for(each, 0, "")[0].joints]) for each in (tipped, fox))
    assert np.allclose(ours, theirs, atol=1e-3)


def test_a_released_packs_joints_are_found_again(fox):
    """Otherwise adding a move to it would start from nothing."""
    assert {joint.name: joint.bone for joint in recipe_for(fox, 0, "")[0].joints}[
        "front_thigh.L"
    ] == "Front_Leg_Shoulder_L"
