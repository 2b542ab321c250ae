"""Reading the paper's release: against its authors' outputs, at other sizes, and when it is incomplete."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from tiny_release import Sizes, write_release

from marionette_fights.backend.pack import DEFAULT_PACK, load_pack
from marionette_fights.backend.paper.download import Release
from marionette_fights.backend.paper.seeds import read_seeds, recorded_goals, tokens_of


@pytest.fixture
def download(published, tmp_path):
    folder = shutil.copytree(published, tmp_path / "download", copy_function=shutil.copyfile)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)
    return folder


def test_everything_matches_the_authors_outputs(marionette, published):
    status, output, errors = marionette("pack", "verify", published)
    assert status == 0 and "non-commercial" in errors and "34 of 34" in output, output


def test_goals_are_read_from_a_recording_as_the_authors_do(published):
    expected, [segment] = np.load(published / "expected/rollout.npz"), read_seeds(Release(published)).segments
    goals = recorded_goals(segment.tokens[expected["start_frame"] :][: len(expected["goal_m"])])
    assert np.array_equal(goals.T, [expected["goal_m"], expected["goal_n"]])
    assert tokens_of(np.array([0, 5, 6, 9, 4000]), [5, 9]).tolist() == [0, 1, 0, 2, 2]


@pytest.mark.parametrize(
    ("file", "name", "change"),
    [
        ("rollout", "forced_state", 1e-4),
        ("rollout", "free_tokens_n", 1),
        ("terrain_queries", "collider", np.nan),
        ("control_frame", "hunter", 0.05),
        ("denoise", "latents", 0.01),
    ],
)
def test_a_mismatch_exits_1(marionette, download, file, name, change):
    arrays = dict(np.load(download / f"expected/{file}.npz"))
    arrays[name][-9:] += change
    shutil.rmtree(download / "expected")
    (download / "expected").mkdir()
    np.savez(download / f"expected/{file}.npz", **arrays)
    status, output, _ = marionette("pack", "verify", download)
    assert status == 1 and "MISMATCH" in output and output.count("Not compared") == 3


@pytest.mark.parametrize(
    "sizes", [Sizes(), Sizes(terrain=0, hp=False, averaged=False, zero_centred=True, windows=(40, 40), expansion=4)]
)
def test_sizes_and_options_come_from_the_files(marionette, take, tmp_path, sizes):
    folder = write_release(tmp_path / "download", take, sizes)
    status, output, _ = marionette("pack", "verify", folder)
    assert status == 0 and output.count("cached") == 2, output
    status, _, errors = marionette("pack", "import", folder, "-o", tmp_path / "pack")
    assert status == 0 and "observation/diffusion_pytorch_model.safetensors" in errors and "AlayaLab" in errors
    assert tuple(len(body.actions) for body in load_pack(tmp_path / "pack").cast) == sizes.vocabularies
    assert (
        marionette("simulate", tmp_path / "pack/example.json", "-o", tmp_path / "a.npz", "--pack", tmp_path / "pack")[0]
        == 0
    )


@pytest.mark.parametrize(
    ("name", "origin"),
    [
        ("weights/dynamics/pose_gpt.pt", "huggingface.co/AlayaLab/Marionette"),
        ("weights/observation/config.json", "Wan2.2-Fun-5B-Control"),
        ("data/seeds/metadata.npz", "code release"),
        ("data/seeds/seg_00000.aux.npz", "code release"),
        ("data/seeds/seg_00000.npy", "code release"),
        ("dynamics/data/skeleton/npc_pruned.json", "code release"),
    ],
)
@pytest.mark.parametrize("cut_short", [False, True])
def test_an_incomplete_download_names_the_file_and_its_origin(marionette, download, name, origin, cut_short):
    data = (download / name).read_bytes()
    (download / name).write_bytes(data[: len(data) // 2]) if cut_short else (download / name).unlink()
    status, _, errors = marionette("pack", "import", download, "-o", download.with_name("pack"))
    assert status == 2 and name in errors.splitlines()[-1] and origin in errors.splitlines()[-1]
    assert list(download.parent.iterdir()) == [download]


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_checkpoint_cannot_run_code(marionette, download, tmp_path):
    torch.save({"model": {}, "config": Trap(tmp_path / "ran")}, download / "weights/dynamics/action_gpt.pt")
    status, _, errors = marionette("pack", "import", download, "-o", tmp_path / "pack")
    assert status == 2 and "not safe" in errors and not (tmp_path / "ran").exists()


def test_importing_asks_on_a_terminal_and_never_replaces_a_trained_pack(marionette, published, tmp_path, monkeypatch):
    trained = shutil.copytree(DEFAULT_PACK, tmp_path / "trained")
    assert "trained pack" in marionette("pack", "import", published, "-o", trained)[2] and not load_pack(trained).senses
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda *_, **__: False)
    assert "not accepted" in marionette("pack", "import", published, "-o", tmp_path / "pack")[2]
    assert not (tmp_path / "pack").exists()
