"""All of a rig's Blender actions become its fighter's moves, and every bone of them plays."""

import json

import bpy
import numpy as np
import pytest
from own import trial
from own.dolls import doll, key_turns
from own_rigs import add_rig

from marionette_fights import api
from marionette_fights.backend.world.body.bridge import pose_points
from marionette_fights.backend.world.body.performers.outfit import FIRST_CLIP

KNIGHT, DRAGON = "hunter/kaykit_knight.glb", "monster/dragon.glb"
LOOPS = ("idle", "travel", "guard")
KNIGHTS_ROLES = {
    "own_idle": "idle",
    "walking_a": "travel",
    "running_strafe_left": "travel",
    "blocking": "guard",
    "1h_melee_attack_chop": "attack",
    "unarmed_melee_attack_kick": "attack",
    "dodge_left": "dodge",
    "hit_a": "reaction",
    "lie_stand_up": "rise",
    "death_a": "death",
    "2h_melee_attack_chop": None,  # he has a shield in his other hand
    "block_hit": None,
    "jump_start": None,
}


def clips_of(fight, name):
    return {clip.name: clip for clip in fight.choreography.roster[fight.fighters.index(name)].outfit.clips}


def bends(rig, names, frames):
    """Quaternions (F, B, 4) of each bone against its parent, as evaluated."""
    rows = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
        bones = (rig.pose.bones[name] for name in names)
        rests = [(bone.parent.bone.matrix_local.inverted() @ bone.bone.matrix_local, bone) for bone in bones]
        rows.append([(rest.inverted() @ b.parent.matrix.inverted() @ b.matrix).to_quaternion() for rest, b in rests])
    return np.array(rows)


def degrees_between(one, other=(1, 0, 0, 0)):
    return np.degrees(2 * np.arccos(np.minimum(np.abs((one * np.array(other)).sum(-1)), 1)))


def test_one_button_adds_a_rigs_actions_with_roles(addon, fight, shared, tmp_path):
    with pytest.raises(Exception, match="has no rig of yours"):
        fight.add_all_clips("hunter")
    add_rig(shared, KNIGHT)  # it brings a copy of each Blender action
    fight.use_rig("hunter", add_rig(shared, KNIGHT))
    with pytest.raises(Exception, match="none of hunter's clips has a role"):
        fight.only_own_clips("hunter")
    fight.add_clip("hunter", "Cheer", "hooray")
    fight.simulate()
    bpy.ops.marionette.add_all_clips(body="hunter")
    clips = clips_of(fight, "hunter")
    assert {name: clips[name].role for name in KNIGHTS_ROLES} == KNIGHTS_ROLES
    assert not [
        name for name in clips if any(word in name for word in ("pose", "sit", "ranged", "cheer", "take", "_2"))
    ]
    assert clips["hooray"].id == FIRST_CLIP and clips["unarmed_melee_attack_kick"].part == "toe.R"
    assert fight.add_all_clips("hunter") == {} and fight.stale_frame == 1

    bpy.ops.marionette.set_role(body="hunter", move="2h_melee_attack_chop", role="attack")
    bpy.ops.marionette.set_role(body="hunter", move="walking_c", role="keyed")
    bpy.ops.marionette.only_own_clips(body="hunter")
    with pytest.raises(Exception, match="its feet do not step"):
        fight.set_role("hunter", "blocking", "travel")
    with pytest.raises(Exception, match="idle"):
        fight.set_role("hunter", "blocking", "idel")
    fight.key_hit("hunter", 40, "1h_melee_attack_stab")
    with pytest.raises(Exception, match="hits with '1h_melee_attack_stab' on frame 40"):
        fight.set_role("hunter", "1h_melee_attack_stab", "dodge")
    fight.set_role("hunter", "1h_melee_attack_stab", None)

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    fight = addon.api.Fight()
    clips = clips_of(fight, "hunter")
    assert (clips["2h_melee_attack_chop"].role, clips["blocking"].role) == ("attack", "guard")
    assert clips["walking_c"].loop and not clips["walking_c"].role and fight.choreography.hunter.outfit.only_clips
    with pytest.raises(Exception, match="keyed on frame 40"):
        fight.remove_all_clips("hunter")
    fight.remove_keys("hunter", 40, 40)
    bpy.ops.marionette.remove_all_clips(body="hunter")
    assert not clips_of(fight, "hunter") and not fight.choreography.hunter.outfit.only_clips


def moves_of(addon, fight, name):
    body = addon.fighters.body_of(addon.fighters.find(bpy.context.scene, name))
    return {move.action.name: move for move in body.playback.moves.values()}


def test_each_role_is_made_to_play_like_a_learned_action(addon, fight, shared):
    fight.use_rig("hunter", add_rig(shared, KNIGHT))
    fight.change_fighter("monster", body="wolf")
    fight.add_all_clips("hunter")
    fight.add_all_clips("monster", file=shared("monster/horse.glb"))
    knight, horse = moves_of(addon, fight, "hunter"), moves_of(addon, fight, "monster")
    for move in (move for move in (*knight.values(), *horse.values()) if move.action.role in LOOPS):
        points = pose_points(move.skeleton, move.pose)
        assert np.abs(points[0] - points[-1]).max() < 1e-3 and (move.action.speed > 0.4) == (
            move.action.role == "travel"
        )
        if move.action.speed:
            leads = points[:, move.skeleton.toes, ::2] @ move.action.velocity
            ahead = leads[:, 0] - leads[:, 1]
            assert ahead[0] > 0.9 * ahead.max() and move.contacts.any(0).all() and not move.contacts.all(0).any()
    ways = {name: np.sign(np.round(move.action.velocity, 1)).tolist() for name, move in knight.items()}
    assert (ways["walking_backwards"], ways["running_strafe_left"], ways["dodge_right"]) == ([0, -1], [1, 1], [-1, 0])
    assert all(0.2 < move.action.impact.progress < 0.65 for name, move in knight.items() if name.startswith("1h"))
    assert horse["own_turn_left"].action.turn >= 0 >= horse["own_turn_right"].action.turn  # its feet are unclear
    assert not any(knight[name].action.turn for name in ("death_a", "death_b", "lie_stand_up"))


@pytest.mark.parametrize("pace", [0.5, 1.2])
def test_an_own_gait_suits_its_stride_to_a_path(addon, fight, scene, shared, pace):
    scene.frame_end = 120
    fight.use_rig("hunter", add_rig(shared, KNIGHT))
    fight.add_clip("hunter", "Walking_A", role="travel")
    fight.only_own_clips("hunter")
    fight.key_action("monster", 1, "idle")
    fight.key_root("hunter", 1, (10, 0))
    fight.key_root("hunter", 120, (10 + 5 * pace, 0))
    take = fight.simulate()
    assert take.action_names(60)[1] == "walking_a"
    assert fight.report().measures["slide"]["hunter"] < 0.05  # the clip flicks its right toes back along the ground
    move, skeleton = moves_of(addon, fight, "hunter")["walking_a"], take.cast[1].skeleton
    poses = [move.pose_at(progress, pace)[0] for progress in np.linspace(0, 1, len(move.contacts))]
    toes = np.concatenate([pose_points(skeleton, pose) for pose in poses])[:, skeleton.toes, 2]
    pushes = -np.gradient(toes, move.action.seconds / move.action.cadence(pace) / (len(toes) - 1), axis=0)
    assert np.median(pushes[move.contacts > 0]) == pytest.approx(pace, rel=0.12)


def test_a_librarys_file_serves_a_generated_body(fight, shared):
    before = set(bpy.data.objects), set(bpy.data.actions)
    roles = fight.add_all_clips("hunter", file=shared("hunter/prisbrey_melee.glb"))
    assert (set(bpy.data.objects), set(bpy.data.actions)) == before
    assert (roles["root_slash1"], roles["root_roll"], roles["light_idle"]) == ("attack", "dodge", "idle")
    with pytest.raises(Exception, match="has no Blender action for its armature"):
        fight.add_all_clips("hunter", file=shared("rigs/unreal_names_male.glb"))


def test_a_choreography_names_a_library_and_is_saved_with_its_clips(fight, shared, tmp_path):
    written = {"frames": [1, 9], "fighters": [{"body": "wolf", "all_clips": str(shared("monster/fox.glb"))}]}
    (tmp_path / "fight.json").write_text(json.dumps(written))
    fight.load(tmp_path / "fight.json")
    fight.save(tmp_path / "saved.json")
    [saved] = json.loads((tmp_path / "saved.json").read_text())["fighters"]
    assert "all_clips" not in saved and {clip["file"] for clip in saved["clips"]} == {"fox.glb"}
    assert {clip["name"]: clip.get("role") for clip in saved["clips"]}["own_bite"] == "attack"
    written["fighters"][0]["all_clips"] = True
    (tmp_path / "fight.json").write_text(json.dumps(written))
    with pytest.raises(Exception, match="it has no `rig` to take them from"):
        fight.load(tmp_path / "fight.json")


def test_a_rigify_rigs_fingers_play_as_they_were_made(fight, scene, shared):
    rig, tip = add_rig(shared, "rigify:human"), ["DEF-f_index.02.L"]
    for frame in (1, 30):
        rig.pose.bones["f_index.01_master.L"].scale.y = 0.75
        rig.pose.bones["f_index.01_master.L"].keyframe_insert("scale", frame=frame)
    action, authored = rig.animation_data.action, bends(rig, tip, [10])
    fight.use_rig("hunter", rig)
    fight.key_action("hunter", 1, fight.add_clip("hunter", action, "beckon", loop=True))
    fight.simulate()
    assert degrees_between(authored).min() > 30 and degrees_between(bends(rig, tip, [20]), authored).max() < 2


def test_a_knight_with_only_his_own_clips_fights_a_whole_duel(marionette, shared, tmp_path):
    knight = {"body": "hunter", "rig": str(shared(KNIGHT)), "all_clips": True, "only_clips": True}
    listed = [{"name": "chop", "action": "1H_Melee_Attack_Chop", "role": "attack"}]
    fighters = [{**knight, "name": "Kay", "clips": listed}, {**knight, "name": "Bors"}]
    duel = {"frames": [1, 900], "fighters": fighters, "outcome": {"winner": "Kay", "frame": 780}}
    (tmp_path / "duel.json").write_text(json.dumps(duel))
    assert marionette("simulate", tmp_path / "duel.json", "-o", tmp_path / "take.npz")[0] == 0
    take = api.load_take(tmp_path / "take.npz")
    names = [clip.name for clip in take.choreography.fighters[0].outfit.clips]
    assert names[0] == "chop" and "1h_melee_attack_chop" not in names
    for place, body in enumerate(take.cast):
        played = [body.actions.find(number) for number in set(take.actions[:, place].tolist())]
        assert {action.role for action in played if action.id < FIRST_CLIP} <= {"fall"}  # he has no clip for that
        assert {"attack", "travel"} <= {action.role for action in played}
    assert take.contacts
    assert [
        body.actions.find(int(last)).role == "death" for body, last in zip(take.cast, take.actions[-1], strict=True)
    ] == [0, 1]


def test_wings_play_fade_and_reach_the_controls_and_the_exported_file(fight, scene, shared, tmp_path):
    scene.frame_end = 80
    rig = add_rig(shared, DRAGON)
    wings = [bone.name for bone in rig.data.bones if bone.name.startswith("wing") and "tip" not in bone.name]
    wings = [name for name in wings if not name.startswith("wing_1")]  # which swing up, out of the ground
    flap = next(action for action in bpy.data.actions if action.name.startswith("Fly Flap"))
    for track in rig.animation_data.nla_tracks:
        track.mute = True
    rig.animation_data.action = flap
    if hasattr(flap, "slots"):
        rig.animation_data.action_slot = flap.slots[0]
    first, last = flap.frame_range
    frames = np.arange(34, 48)
    authored = bends(rig, wings, first + (frames - 25) % (last - first))
    fight.change_fighter("monster", body="wolf")
    fight.use_rig("monster", rig)
    assert fight.add_all_clips("monster")["fly_flap"] == "fly"
    fight.set_role("monster", "fly_flap", None)
    for frame, action in ((1, "idle"), (25, "fly_flap"), (55, "idle")):
        fight.key_action("monster", frame, action)
    fight.key_action("hunter", 1, "idle")
    fight.simulate()

    def astray(rig, offset=0):
        return np.median(degrees_between(bends(rig, wings, frames - offset), authored).max(1))

    assert degrees_between(authored).max() > 45 and astray(rig) < 6 and fight.objects("monster").warning == ""
    spread = degrees_between(bends(rig, wings, range(1, 81))).max(1)
    assert spread[:22].max() < 0.1 and spread[66:].max() < 0.1
    assert 0 < spread[24] < spread[26] < spread[28] and spread[60] < spread[56]

    fight.export(tmp_path / "a.glb", separate=True)
    fight.hand_over("monster", tolerance=0.005)
    assert astray(rig) < 6
    fight.take_back("monster")
    scene.frame_set(40)
    fight.remove_keys("monster", 20, 30)
    fight.simulate()
    assert degrees_between(bends(rig, wings, [40])).max() < 0.1

    bpy.ops.wm.read_homefile(use_empty=True)
    [file] = tmp_path.glob("*onster*.glb")
    assert astray(trial.Character(file).rig, offset=1) < 6


def test_fingers_leave_their_grip_for_a_clip_and_come_back_to_it(fight, scene, shared):
    rig = add_rig(shared, "rigs/unreal_names_male.glb")
    for frame in (1, 30):
        key_turns(rig, frame, upperarm_l=(0, frame, 0), index_01_r=(0, 0, 20))
    action, fingers = rig.animation_data.action, ["index_01_r", "middle_02_r", "middle_02_l"]
    fight.use_rig("hunter", rig)
    fight.key_action("hunter", 1, "idle")
    fight.simulate()
    grip = bends(rig, fingers, [1])[0]
    fight.key_action("hunter", 15, fight.add_clip("hunter", action, "point", loop=True))
    fight.key_action("hunter", 40, "idle")
    fight.simulate()
    before, during, after = bends(rig, fingers, [5, 30, 58])
    assert degrees_between(grip)[1] > 45 and degrees_between(np.array([before, after]), grip).max() < 0.1
    assert degrees_between(during)[:2] == pytest.approx([20, 0], abs=0.5)
    assert degrees_between(during, grip)[2] < 0.1  # the clip says nothing of the other hand

    scene.frame_set(30)
    fight.remove_keys("hunter", 10, 20)
    fight.simulate()
    assert degrees_between(bends(rig, fingers, [30])[0], grip).max() < 0.1


def test_a_cape_plays_unless_a_constraint_moves_it(fight, scene):
    rig = doll()
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for name in ("Cape", "Tassel"):
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = (0, 0.15, 1.4), (0, 0.2, 0.9), rig.data.edit_bones["Spine"]
    bpy.ops.object.mode_set(mode="OBJECT")
    copy = rig.pose.bones["Tassel"].constraints.new("COPY_ROTATION")
    copy.target, copy.subtarget, copy.mix_mode, copy.owner_space, copy.target_space = (
        rig,
        "Cape",
        "ADD",
        "LOCAL",
        "LOCAL",
    )
    rig.pose.bones["Cape"].location = 0, 0.1, 0
    for frame in (1, 30):
        key_turns(rig, frame, Cape=(40, 0, 0))
        rig.pose.bones["Cape"].keyframe_insert("location", frame=frame)
    action = rig.animation_data.action
    fight.use_rig("hunter", rig)
    fight.key_action("hunter", 1, fight.add_clip("hunter", action, "billow", loop=True))
    fight.simulate()
    assert degrees_between(bends(rig, ["Cape", "Tassel"], [20])[0]) == pytest.approx([40, 40], abs=0.5)
    assert rig.pose.bones["Cape"].location[:] == pytest.approx((0, 0.1, 0), abs=1e-3)


@pytest.mark.parametrize("body", ["monster", "dragon"])
def test_a_rig_flies_with_every_wing_bone_of_its_clip_and_keeps_them_out_of_the_ground(fight, scene, shared, body):
    """The monster has no joint for any of those bones, and the dragon has some."""
    scene.frame_end = 130
    rig = add_rig(shared, DRAGON)
    wings = [bone.name for bone in rig.data.bones if bone.name.startswith("wing") and "tip" not in bone.name]
    flap = next(action for action in bpy.data.actions if action.name.startswith("Fly Flap"))
    for track in rig.animation_data.nla_tracks:
        track.mute = True
    rig.animation_data.action = flap
    if hasattr(flap, "slots"):
        rig.animation_data.action_slot = flap.slots[0]
    authored = bends(rig, wings, np.arange(*flap.frame_range, 0.25))
    fight.change_fighter("monster", body=body)
    fight.use_rig("monster", rig)
    fight.add_clip("monster", flap, "flap", role="fly")
    for frame, at, fly in ((25, (0, 9), False), (85, (0, 0, 8), True), (130, (0, -9, 8), True)):
        fight.key_root("monster", frame, at, fly=fly)
    fight.simulate()

    flown = bends(rig, wings, range(95, 125))
    nearest = [degrees_between(np.broadcast_to(pose, authored.shape), authored).max(1).min() for pose in flown]
    assert degrees_between(flown[1:], flown[:-1]).max() > 10 and np.median(nearest) < 8
    [mesh] = [item for item in rig.children if item.type == "MESH"]
    for frame in range(10, 60, 2):
        scene.frame_set(frame)
        skinned = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
        assert min((skinned.matrix_world @ vertex.co).z for vertex in skinned.data.vertices) > -0.02
