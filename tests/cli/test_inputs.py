"""No command replaces a file that it reads, under any name."""

import json
import shutil

import pytest

from marionette_fights.backend.pack import DEFAULT_PACK
from marionette_fights.backend.world.take.take import save_take


@pytest.fixture
def folder(root, take, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_take(take, tmp_path / "take.npz")
    shutil.copy(root / "scenes" / "hills.png", tmp_path)
    (tmp_path / "pack").mkdir()
    shutil.copy(DEFAULT_PACK / "pack.json", tmp_path / "pack")
    locks = [{"frames": [12, 14], "take": "take.npz"}]
    (tmp_path / "a.json").write_text(json.dumps({"frames": [11, 20], "terrain": {"file": "hills.png"}, "locks": locks}))
    (tmp_path / "hills.prj").write_text("a projection")
    (tmp_path / "rig.gltf").write_text('{"buffers": [{"uri": "the%20rig.bin"}]}')
    (tmp_path / "the rig.bin").write_text("its buffer")
    return tmp_path


def refused(marionette, folder, *arguments):
    def files():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = files()
    status, _, errors = marionette(*arguments)
    return status == 2 and "an input; choose another name" in errors and files() == before


@pytest.mark.parametrize("output", ["a.json", "new/../a.json", "hills.png", "hills.prj", "take.npz", "pack/pack.json"])
def test_simulate_keeps_all_that_the_choreography_names(marionette, folder, output):
    assert refused(marionette, folder, "simulate", "a.json", "--pack=pack", "-o", output)


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
@pytest.mark.parametrize(
    ("source", "arguments"),
    [
        ("a.json", "simulate a.json -o out.npz"),
        ("take.npz", "export take.npz -o out.glb"),
        ("take.npz", "report take.npz --html out.html"),
        ("take.npz", "paint take.npz -o out.mp4"),
        ("take.npz", "sheet take.npz --stills=1 -o out.png"),
        ("the rig.bin", "suggest rig.gltf -o out.json"),
    ],
)
def test_a_link_to_the_input_is_the_input(marionette, folder, link, source, arguments):
    getattr(folder / arguments.split()[-1], link)(folder / source)
    assert refused(marionette, folder, *arguments.split())


@pytest.mark.parametrize(
    ("source", "name", "arguments"),
    [
        ("take.npz", "b.events.json", "export b.events.json -o b.bvh --events --frames=11-12"),
        ("a.json", "report.json", "demo --fight report.json -o ."),
        (
            "hills.png",
            "f/frame_0011.png",
            "paint take.npz -o f --frames=11 --painter=depth --reference f/frame_0011.png",
        ),
        ("take.npz", "b.mp4.work/take.npz", "paint b.mp4.work/take.npz -o b.mp4 --frames=11"),
    ],
)
def test_files_that_a_command_names_by_itself_count_too(marionette, folder, source, name, arguments):
    (folder / name).parent.mkdir(exist_ok=True)
    shutil.copy(source, name)
    assert refused(marionette, folder, *arguments.split())
