"""Training on a folder of uncut takes. CMU's own index says what is in each of these."""

import json
import lzma
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights import api
from marionette_fights.backend.errors import MarionetteError
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.training.bodies.captured_bouts import LEAD_IN, stretches_of
from marionette_fights.backend.training.capture.folders import files_in, sorted_files
from marionette_fights.backend.training.capture.footage import footage_of
from marionette_fights.backend.training.capture.signals import peaks, smoothed
from marionette_fights.backend.training.clips.found import Found
from marionette_fights.backend.training.clips.suggesting import read_suggestions
from marionette_fights.backend.training.rigs.rig_motion import RigMotion
from marionette_fights.backend.world.body.bridge import pose_points
from marionette_fights.backend.world.geometry.rotations import about_axis
from marionette_fights.cli import blender

TAKES = {
    "combat": ("17_10", "14_02", "135_04", "135_07"),
    "locomotion": ("16_08", "16_17", "16_21", "16_22", "16_33", "16_35", "16_47", "127_04", "16_05"),
}
CREDIT = "Captured at CMU"


@pytest.fixture(scope="module")
def folder(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hunter")
    shutil.copy(shared("hunter/prisbrey_melee.glb"), folder)
    (folder / "takes").mkdir()
    for kind, names in TAKES.items():
        for name in names:
            packed = shared(f"capture/cmu/{kind}/{name}.bvh.xz").read_bytes()
            (folder / "takes" / f"{name}.BVH").write_bytes(lzma.decompress(packed))
    (folder / "takes" / "._16_21.bvh").write_bytes(b"what macOS leaves")
    (folder / "credit.txt").write_text(f"{CREDIT}\r\n")
    return folder


@pytest.fixture(scope="module")
def files(folder):
    paths = files_in(folder)
    return dict(zip((path.stem for path in paths), blender.read_rigs(paths), strict=True))


@pytest.fixture(scope="module")
def footage(files, folder, cast):
    return footage_of(cast[1].skeleton, sorted_files(files, folder).takes)


def kinds(footage, take):
    return [each.kind for each in footage.found if each.take == take]


@pytest.mark.parametrize(
    ("take", "kind"),
    [("16_08", "stop"), ("16_33", "stop"), ("127_04", "start"), ("16_17", "turn"), ("14_02", "stance")],
)
def test_what_a_take_is_known_for_is_found(footage, take, kind):
    assert kind in kinds(footage, take)


def test_a_plain_walk_has_only_steps_and_a_jump_has_none(footage):
    assert kinds(footage, "16_21") == ["steps"] and set(kinds(footage, "16_05")) <= {"stand"}


def test_blows_are_told_apart(footage):
    assert kinds(footage, "135_04") == ["kick"] * 3 and set(kinds(footage, "135_07")) == {"round_kick"}
    boxing = kinds(footage, "14_02")
    assert boxing.count("jab") > boxing.count("cross") > 3 and "kick" not in boxing


def test_every_kick_is_mirrored_on_to_the_right_foot(footage):
    for found in footage.of_kind("kick", "round_kick"):
        left, right = footage.take_of(found).sole_heights[round(found.impact * 30)]
        assert left < 0.1 and right > 0.6


def test_a_mirror_image_changes_the_sides_over(footage):
    take = footage.takes["16_17"]
    names = take.skeleton.names
    left, right = take.points[:, names.index("hand.L")], take.mirrored.points[:, names.index("hand.R")]
    assert right == pytest.approx(left * [-1, 1, 1], abs=1e-4)
    assert take.mirrored.yaws[-1] - take.mirrored.yaws[0] == pytest.approx(take.yaws[0] - take.yaws[-1], abs=1e-4)


def test_a_retargeted_walk_stands_on_the_floor_and_goes_where_it_faces(footage):
    take = footage.takes["16_22"]
    assert np.abs(take.sole_heights[take.contacts]).mean() < 0.025 and take.contacts.any(1).all()
    sideways, _, forwards = take.velocity.mean(0)
    assert 1.2 < forwards < 2.0 and abs(sideways) < 0.2


def test_other_units_and_axes_give_the_same_take(files, footage, cast):
    rig, turn = files["16_22"], about_axis((1, 0, 0), np.pi / 2)
    clips = {
        name: np.concatenate([turn @ each[..., :3] @ turn.T, 100 * turn @ each[..., 3:]], -1)
        for name, each in rig.clips.items()
    }
    other = footage_of(cast[1].skeleton, {"16_22": replace(rig, heads=100 * rig.heads @ turn.T, clips=clips)})
    assert other.takes["16_22"].local_points == pytest.approx(footage.takes["16_22"].local_points, abs=0.005)


def test_a_gait_is_labelled_in_step_with_the_actors_feet(footage, dynamics):
    body = dynamics.bodies["hunter"].body
    walk = replace(footage, takes={"16_47": footage.takes["16_47"]})
    for stretch in stretches_of(body, walk):
        left, right = pose_points(body.skeleton, stretch.pose)[LEAD_IN:, body.skeleton.toes, 2].T
        leading = np.cos(2 * np.pi * np.array([now.progress for now in stretch.playing[LEAD_IN:]]))
        assert {now.action.name for now in stretch.playing} == {"walk"}
        assert np.corrcoef(left - right, leading)[0, 1] > 0.95


def test_no_take_is_both_learned_and_kept_back(footage):
    learned, kept_back = footage.parted()
    assert kept_back.found and not set(learned.takes) & set(kept_back.takes)
    assert len(learned.found) + len(kept_back.found) == len(footage.found)


@pytest.mark.parametrize(
    ("found", "words"),
    [
        (Found("16_2", "steps", 0, 1), "no take '16_2'"),
        (Found("16_21", "strut", 0, 1), "no kind 'strut'"),
        (Found("16_21", "steps", 0, 60), "it ends after its take"),
        (Found("16_21", "steps", 1, 0.5), "let it end later"),
        (Found("16_21", "jab", 0, 1), "needs an `impact`"),
    ],
)
def test_a_wrong_correction_is_named(files, cast, found, words):
    with pytest.raises(MarionetteError, match=f"found.0.: .*{words}"):
        footage_of(cast[1].skeleton, {"16_21": files["16_21"]}, [found])


def test_a_folder_without_a_rig_or_without_files_is_refused(files, tmp_path):
    with pytest.raises(MarionetteError, match="has takes, but no rig"):
        sorted_files({"16_21": files["16_21"]}, tmp_path)
    (tmp_path / "take.bvh.xz").write_bytes(b"")
    with pytest.raises(MarionetteError, match="unpacked"):
        files_in(tmp_path)


def test_a_file_for_each_clip_gives_the_rig_those_clips(files):
    rig = files["prisbrey_melee"]
    alone = {f"{name}.fbx": RigMotion(rig.bones, rig.heads, {"mixamo.com": rig.clips["Die1"]}) for name in ("A", "B")}
    found = sorted_files({**alone, "rig.glb": rig}, Path())
    assert found.rig_file == "rig.glb" and not found.takes and set(found.rig.clips) == {*rig.clips, "A", "B"}


def test_suggest_lists_the_finds_and_training_follows_their_correction(
    marionette, folder, files, tmp_path, monkeypatch
):
    monkeypatch.setattr(blender, "read_rigs", lambda paths: [files[path.stem] for path in paths])  # it has read them
    moves, pack = tmp_path / "moves.json", tmp_path / "pack"
    assert marionette("suggest", folder, "--body", "boxer", "-o", moves)[0] == 0
    listed = json.loads(moves.read_text())
    assert listed["version"] == 2 and {"jab", "steps", "round_kick"} <= {each["kind"] for each in listed["found"]}
    for each in listed["found"]:
        each["kind"] = " Skip" if each["kind"] == "round_kick" else each["kind"]
    moves.write_text(json.dumps(listed))
    assert len(read_suggestions(moves).found) == len(listed["found"])

    status, output, errors = marionette(
        "train", "--body", "boxer", folder, "--moves", moves, "-o", pack, "--minutes=0.02"
    )
    assert status == 0, errors
    assert "jab (attack)" in output and "round_kick" not in output and "takes that were kept back" in output
    assert load_pack(pack).bodies["boxer"].credit.endswith(CREDIT)
    fighter = {"body": "boxer", "weapon": None, "actions": [{"frame": 5, "action": "jab"}]}
    take = api.simulate({"frames": [1, 30], "fighters": [fighter]}, pack=pack, device="cpu")
    fist = take.bodies[0].scene_points[:, take.cast[0].skeleton.names.index("fist.L")]
    assert np.linalg.norm(fist[17, ::2] - fist[0, ::2]) > 0.4


@given(st.integers(2, 80), st.floats(-5, 5), st.floats(0.02, 0.5))
def test_smoothing_keeps_a_steady_motion_to_its_ends(count, speed, seconds):
    path = speed * np.arange(count)[:, None] * np.ones(3)
    assert smoothed(path, seconds) == pytest.approx(path, abs=1e-9)


@given(st.lists(st.floats(-1, 1), max_size=60))
def test_peaks_are_apart_and_highest(values):
    rows = peaks(np.array(values), 0.1)
    assert all(np.diff(rows) > 3) and all(values[row] == max(values[row - 3 : row + 4]) for row in rows)
