import functools
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.skipif("BLENDER" not in os.environ, reason="set BLENDER to a Blender that can open a window")
long = pytest.mark.skipif("MARIONETTE_TEST_LONG" not in os.environ, reason="it takes minutes; set MARIONETTE_TEST_LONG")


def run_script(extension_zip, folder, script, *more, real_input=False):
    simulated = [] if real_input else ["--enable-event-simulate"]
    command = [os.environ["BLENDER"], *simulated, "-P", Path(__file__).with_name(script), "--"]
    (folder / "profile").mkdir()
    environment = {**os.environ, "BLENDER_USER_RESOURCES": str(folder / "profile")}
    ran = subprocess.run(
        [*command, extension_zip, folder, *more],
        env=environment,
        capture_output=True,
        text=True,
        timeout=500,
        check=False,
    )
    assert ran.returncode == 0 and "Traceback" not in ran.stdout + ran.stderr, ran.stdout + ran.stderr
    return json.loads((folder / "result.json").read_text())


@pytest.fixture
def in_window(extension_zip, tmp_path):
    return functools.partial(run_script, extension_zip, tmp_path)


@pytest.fixture(scope="module")
def in_lanes(extension_zip, shared, tmp_path_factory):
    """Four scenes are edited in one window, since starting one takes as long as a scene."""
    folder = tmp_path_factory.mktemp("lanes")
    return run_script(extension_zip, folder, "lanes_script.py", shared("hunter/kaykit_knight.glb"))


@long
def test_the_tutorial(in_window):
    """Its checks are in the script. The seconds that each note took are for the manual, not for a test to judge."""
    assert set(in_window("tutorial_script.py")["seconds"]) == {"blocking", "first_note", "second_note"}


@long
def test_a_fight_is_edited_with_the_mouse(in_window):
    """Its checks are in the script."""
    assert in_window("mouse_script.py", real_input=True)["workspaces"] == ["Fight"]


@long
def test_six_of_eight_lanes_are_in_view_and_they_scroll_and_a_lock_is_dragged(in_window):
    """The milliseconds are for the manual, not for a test to judge."""
    result = in_window("crowd_script.py")
    assert (result["shown"], result["scrolled"], result["lock"]) == ([1, 2, 3, 4, 5, 6], [2, 3, 4, 5, 6, 7], [300, 440])


def test_notes_are_dragged_in_the_lanes_and_the_viewport_and_their_settings_open(in_lanes):
    result = in_lanes["notes"]
    [pose], [pin], [jump], [slow] = (result[name] for name in ("poses", "pins", "jumps", "slow"))
    assert (pose["frame"], pin["frames"], slow["frames"], result["frame"]) == (25, [40, 73], [115, 140], 150)
    assert pin["at"][2] > 1.25 and jump["to"][:2] != [1.5, -2] and jump["to"][2] == 0


def test_a_throw_and_a_flight_are_dragged_in_the_lanes_and_the_viewport(in_lanes):
    [throw], path = in_lanes["off_ground"]["grabs"], in_lanes["off_ground"]["path"]
    assert throw["frames"] == [50, pytest.approx(102, abs=1)] and throw["to"][:2] != [4, -6] and throw["to"][2] == 0
    assert [key["frame"] for key in path] == pytest.approx([140, 190, 230, 275], abs=1)
    assert path[1]["fly"] and path[1]["at"][2] > 4.2 and path[2]["at"] == [0, -5, 5]


def test_lanes_leave_markers_their_names_and_their_drags(in_lanes):
    result = in_lanes["markers"]
    assert result["marker"] > 105 and result["keys"] == [40, 160] and result["lowest_lane"] >= 42


def test_key_presses_drive_the_hunter(in_window):
    result = in_window("drive_script.py")
    assert [name for name in result["keys"] if name not in ("idle", "free")] == [
        "strafe_left",
        "roll",
        "slash",
        "guard",
    ]
    assert result["replayed"] == result["keys"] and result["drift"] < 1e-3 and result["monster_actions"] > 2


def test_every_overlay_draws(in_window, shared, tmp_path):
    result = in_window("overlays_script.py", shared("terrain/recast_nav_test.obj"))
    plain = np.array(Image.open(tmp_path / "none.png").convert("RGB"), int)[150:750, 60:950]
    for name in result["switches"]:
        shown = np.array(Image.open(tmp_path / f"{name}.png").convert("RGB"), int)[150:750, 60:950]
        assert (np.abs(shown - plain).max(2) > 30).sum() > 100, name


def test_the_animators_path_in_a_real_window(in_window, shared, tmp_path):
    result = in_window("window_script.py", shared("terrain/recast_undulating.obj"))
    assert result["turns"] > 3 and result["kept"] and not result["torch"] and "died" in result["error"]
    assert (tmp_path / "fight.glb").read_bytes().startswith(b"glTF")

    painted, marked = (
        np.array(Image.open(tmp_path / name).convert("RGB"), int).T for name in ("4_painted.png", "5_penetrations.png")
    )
    grass = [((g > r + 10) & (g > b + 25)).sum() for r, g, b in (painted, marked)]
    magenta = [((r > 230) & (g < 120) & (b > 160)).sum() for r, g, b in (painted, marked)]
    assert grass[0] > grass[1] + 10_000 and magenta[1] > magenta[0] + 200


@long
def test_the_painting_lies_over_the_camera_view(in_window, tmp_path):
    assert in_window("paint_script.py")["stale"]
    whole, wiped, snow = (
        np.array(Image.open(tmp_path / f"{name}.png").convert("RGB"), int)[300:600, 200:1000]
        for name in ("3_camera", "4_wipe", "7_followed")
    )
    change = np.abs(whole - wiped).mean(2)
    assert change[:, :300].mean() < 1 and change[:, -200:].mean() > 10 and snow.mean() > whole.mean() + 40


def test_importing_the_papers_release(in_window, published):
    result = in_window("paper_script.py", published)
    assert result["turns"] > 3 and not result["errors"] and len(result["listed"]) == 977
    assert result["listed"][:7] == ["attack", "dodge", "heavy", "idle", "run", "uppercut", "action_0"]


def test_a_take_plays_on_the_users_rigs(in_window, shared):
    scene = Path(__file__).parents[3] / "scenes" / "ambush.json"
    rigs = shared("rigs/unreal_names_male.glb"), shared("monster/kaiju_trex_skin.glb")
    result = in_window("rigs_script.py", scene, *rigs, shared("rigs/unreal_names_mannequin.glb"))
    assert not result["errors"] and result["targets"] == result["imported"] and result["dialogs"] == [1.2, "backflip"]
    assert result["handed_over"] == ["hunter"]


def test_manners_and_the_outcome_are_dragged_and_their_panels_draw(in_lanes):
    result = in_lanes["story"]
    assert [key["frame"] for key in result["manners"]] == [pytest.approx(50, abs=1), 230]
    assert result["outcome"] == {"winner": "hunter", "frame": pytest.approx(315, abs=1)}
