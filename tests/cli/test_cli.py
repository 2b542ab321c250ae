import json
import shutil

import av
import numpy as np
import pytest
from PIL import Image

from marionette_fights.backend import system
from marionette_fights.backend.world.take.take import load_take, save_take


@pytest.fixture
def stored(take, tmp_path):
    save_take(take, tmp_path / "take.npz")
    return tmp_path / "take.npz"


def test_the_demo_writes_its_five_files(marionette, root, tmp_path):
    fight = {**json.loads((root / "scenes" / "ambush.json").read_text()), "frames": [1, 12]}
    (tmp_path / "short.json").write_text(json.dumps(fight))
    shutil.copy(root / "scenes" / fight["terrain"]["file"], tmp_path)
    folder = tmp_path / "猎人 é $(x)"
    status, _, progress = marionette("demo", "-o", folder, "--fight", tmp_path / "short.json")
    assert status == 0 and "Painting" in progress
    assert {path.name for path in folder.iterdir()} == {
        "fight.blend",
        "fight.glb",
        "take.npz",
        "report.json",
        "painted.mp4",
    }
    with av.open(str(folder / "painted.mp4")) as movie:
        assert (len(list(movie.decode(video=0))), movie.streams.video[0].average_rate) == (12, 30)
    assert json.loads(marionette("report", folder / "take.npz", "--json")[1]) == json.loads(
        (folder / "report.json").read_text()
    )


def test_actions_lists_the_promised_names(marionette):
    listing = json.loads(marionette("actions", "--json")[1])
    kinds = {body: {action["name"]: action["kind"] for action in actions} for body, actions in listing.items()}
    assert (
        kinds["hunter"].items()
        >= {**dict.fromkeys(["idle", "walk", "run", "guard"], "loop"), "roll": "once", "slash": "once"}.items()
    )
    assert kinds["monster"].keys() >= {"idle", "walk", "roar", "bite", "tail_sweep"}
    assert len(kinds["hunter"]) >= 30 and len(kinds["monster"]) >= 14


def test_simulate_takes_a_seed(marionette, tmp_path):
    (tmp_path / "a.json").write_text('{"frames": [1, 9], "seed": 1}')
    assert marionette("simulate", tmp_path / "a.json", "-o", tmp_path / "new" / "a.npz", "--seed", 5)[0] == 0
    assert load_take(tmp_path / "new" / "a.npz").choreography.seed == 5


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"frames": [1, 9], "hunter": {"actions": [{"frame": 2, "action": "rol"}]}}', "did you mean 'roll'?"),
        ('{"frames": [1, 9]', "line 1, column 18: not valid JSON"),
        ('{"frames": [1, 9], "terrain": {"file": "gone.obj"}}', "gone.obj: No such file or directory; check the path"),
    ],
)
def test_bad_input_exits_2_and_keeps_the_last_take(marionette, stored, tmp_path, text, words):
    before = stored.read_bytes()
    (tmp_path / "a.json").write_text(text)
    status, _, errors = marionette("simulate", tmp_path / "a.json", "-o", stored)
    assert status == 2 and words in errors and len(errors.splitlines()) == 1
    assert stored.read_bytes() == before and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("export", "-o", "a.doc"), ".glb"),
        (("paint", "-o", "a.avi"), ".mp4"),
        (("paint", "-o", "a.mp4", "--frames", "5-20"), "frames from 11 to 190"),
        (("paint", "-o", "a.mp4", "--frames", "30-20"), "such as"),
        (("paint", "-o", "a.mp4", "--painter", "embeded"), "did you mean 'embedded'"),
        (("paint", "-o", "a.mp4", "--guidance", "99"), "guidance must be a number from 0 to 30"),
        (("paint", "-o", "a.mp4", "--pack", "nowhere"), "cannot read the pack"),
    ],
)
def test_bad_options_leave_no_file(marionette, stored, monkeypatch, arguments, words):
    monkeypatch.chdir(stored.parent)
    status, _, errors = marionette(*arguments, stored)
    assert status == 2 and words in errors
    assert list(stored.parent.iterdir()) == [stored]


def test_a_slice_of_frames_equals_the_same_frames_of_a_longer_run(marionette, stored, tmp_path):
    for name, frames in (("long", "20-22"), ("slice", "22")):
        assert marionette("paint", stored, "-o", tmp_path / name, "--frames", frames)[0] == 0
    assert len(list((tmp_path / "long").iterdir())) == 3
    assert (tmp_path / "long" / "frame_0022.png").read_bytes() == (tmp_path / "slice" / "frame_0022.png").read_bytes()


def test_export_with_camera_terrain_and_events(marionette, stored, tmp_path):
    options = ["--camera", "--terrain", "--events", "--preset=godot", "--frames=20-30"]
    assert marionette("export", stored, "-o", tmp_path / "a.gltf", *options)[0] == 0
    assert len(json.loads((tmp_path / "a_camera.gltf").read_text())["cameras"]) == 1
    assert json.loads((tmp_path / "a.events.json").read_text())["clips"][0]["frames"] == [20, 30]


def test_a_contact_sheet_shows_different_moments(marionette, stored, tmp_path):
    assert marionette("sheet", stored, "-o", tmp_path / "a.png", "--stills", 2)[0] == 0
    left, right = np.split(np.array(Image.open(tmp_path / "a.png"), float), 2, axis=1)
    assert np.abs(left - right).mean() > 3


@pytest.mark.parametrize("command", ["demo", "doctor"])
def test_a_missing_system_library_is_named_with_its_install_command(marionette, monkeypatch, tmp_path, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(system.sys, "platform", "linux")
    monkeypatch.setitem(system.BLENDER_LIBRARIES, "libabsent.so.9", ("absent9",) * 3)
    status, *printed = marionette(command)
    assert status != 0 and all(words in "".join(printed) for words in ("libabsent.so.9", "sudo ", " absent9"))
