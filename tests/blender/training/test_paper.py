"""The paper's release, from the panel's Import to painted frames and an export."""

import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from PIL import Image

PARTS = "import pathlib, sys, tiny_models; tiny_models.wan_parts(pathlib.Path(sys.argv[1]))"


@pytest.fixture
def preferences(addon):
    preferences = bpy.context.preferences.addons[addon.package].preferences
    yield preferences
    preferences.pack = preferences.paper_model = ""


def test_from_import_to_keys_armatures_paint_and_export(addon, fight, scene, preferences, published, tmp_path):
    fight.simulate()
    [first], shipped = fight.takes, fight.settings.hunter.rig
    with pytest.raises(RuntimeError, match="non-commercial"):
        bpy.ops.marionette.import_release(directory=str(published))
    with pytest.raises(RuntimeError, match=r"action_gpt\.pt: get it from huggingface"):
        bpy.ops.marionette.import_release(directory=str(tmp_path), accept=True)
    assert not preferences.pack
    bpy.ops.marionette.import_release(directory=str(published), accept=True, output=str(tmp_path / "猎人 pack"))
    fight.duplicate("Paper")

    fight.import_terrain(published / "data/terrain/stage_101/c_-1_0.bin.gz")
    fight.key_action("monster", 5, "action_12")
    fight.key_action("hunter", 10, "dodge")
    bpy.ops.marionette.rename_action(body="monster", action="action_12", name="Roar")
    take, rig = fight.simulate(), fight.settings.hunter.rig
    controls = addon.driving._controls(take.cast[1].actions)
    assert [controls[name] for name in ("walk", "roll", "slash", "heavy")] == ["run", "dodge", "attack", "heavy"]
    assert take.action_names(20) == ["roar", "dodge"] and rig == shipped
    scene.frame_set(30)
    joints = addon.rigs.joint_positions(rig, take.cast[1].skeleton)
    assert np.allclose(joints, take.bodies[1].scene_points[29], atol=1e-3) and joints[0, 0] < 0 < joints[0, 2]
    assert fight.report(armatures=True).measures["penetrating_frames"] == {"monster": 0, "hunter": 0}

    subprocess.run([sys.executable, "-c", PARTS, tmp_path / "wan"], check=True, cwd=Path(__file__).parents[2])
    settings, preferences.paper_model = fight.settings.paint, str(tmp_path / "wan")
    scene.render.resolution_x, scene.render.resolution_y, settings.full_size, settings.steps = 96, 64, True, 2
    for settings.painter in ("embedded", "paper"):
        fight.paint(20, 25, tmp_path / f"{settings.painter}.png")
    ours, theirs = (np.array(Image.open(tmp_path / f"{name}_0025.png")) for name in ("embedded", "paper"))
    assert theirs.shape == (64, 96, 3) and theirs.std() > 1 and not np.array_equal(ours, theirs)
    camera = fight.bake_camera()
    scene.frame_set(30)
    root = rig.matrix_world @ rig.pose.bones[0].head
    assert 0.3 < world_to_camera_view(scene, camera, root).x < 0.7 and (camera.location - root).length < 8

    bpy.ops.marionette.export(filepath=str(tmp_path / "fight.glb"))
    exported = (tmp_path / "fight.glb").read_bytes()
    assert b"figure_core" in exported and b"upper_arm" not in exported
    fight.switch(first)
    assert fight.settings.hunter.rig == shipped and addon.rigs.plays_joints_of(shipped, fight.take().cast[1].skeleton)


def test_the_papers_camera_is_baked_with_its_changing_lens(fight, scene, tmp_path):
    (tmp_path / "cliff.obj").write_text("v -20 0 -20\nv -20 0 20\nv 20 30 20\nv 20 30 -20\nf 1 2 3 4\n")
    fight.import_terrain(tmp_path / "cliff.obj")
    fight.key_root("monster", 1, (0, 4))
    fight.key_root("monster", 60, (5, -2))
    fight.simulate()
    lenses = {}
    for fight.settings.paint.painter in ("paper", "embedded"):
        camera = fight.bake_camera()
        lenses[fight.settings.paint.painter] = [(scene.frame_set(frame), camera.data.lens)[1] for frame in (1, 60)]
    assert lenses["paper"][1] < 0.97 * lenses["paper"][0] and lenses["embedded"][0] == lenses["embedded"][1]
