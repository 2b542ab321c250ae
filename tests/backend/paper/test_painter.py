"""The paper's painter on the tiny transformer, with a tiny VAE and text encoder of the real classes."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny_models import wan_parts, wan_vace

from marionette_fights.backend.errors import ModelError
from marionette_fights.backend.observation.control import bone_ids, depth_first
from marionette_fights.backend.observation.paint_job import PaintJob
from marionette_fights.backend.observation.raster import FIRST_BONE
from marionette_fights.backend.observation.style import Models, Style
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.painting.painters import load_painter, paint
from marionette_fights.backend.paper import painter as paper
from marionette_fights.backend.paper_import.importing import import_release
from marionette_fights.backend.world.shots.shot import Shot, following
from marionette_fights.backend.world.take.take import save_take

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def folders(published, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    import_release(published, folder / "pack")
    return folder / "pack", wan_parts(folder / "wan")


@pytest.fixture(scope="module")
def painter(folders):
    return load_painter("paper", load_pack(folders[0]), CPU, Models(online=False, paper=str(folders[1])))


@pytest.fixture(scope="module")
def shot(take):
    return Shot.of_take(take, cameras=following(take, 2.0, shoulder=True))


def pictures(painter, shot, frames, painted=None, **style):
    work = PaintJob(shot, frames, Style(**{"steps": 2, "size": (64, 32), **style}), (painted or {}).get)
    return dict(paint(painter, work))


def test_the_control_the_start_the_prompt_and_the_seed_each_change_the_picture(painter, shot):
    start = np.random.default_rng(0).integers(256, size=(20, 30, 3), dtype=np.uint8)
    first = pictures(painter, shot, [20], reference=start, size=(70, 40))[20]
    assert first.shape == (40, 70, 3) and np.array_equal(
        first, pictures(painter, shot, [20], reference=start, size=(70, 40))[20]
    )
    moved = replace(shot, views={20: shot.views[150]})
    for shown, style in (
        (moved, {}),
        (shot, {"prompt": "fog"}),
        (shot, {"seed": 1}),
        (shot, {"reference": None}),
    ):
        assert not np.array_equal(
            first, pictures(painter, shown, [20], **{"reference": start, "size": (70, 40), **style})[20]
        )


def test_chunks_relay_their_last_picture_and_neither_drop_nor_repeat_a_frame(painter, shot, monkeypatch):
    monkeypatch.setattr(paper, "CHUNK_FRAMES", 9)
    frames, vae, encoded = range(30, 49), painter._parts.vae, []
    encode, decode = vae.encode, vae.decode
    whole = pictures(painter, shot, frames)
    rest = pictures(painter, shot, frames[8:], {37: whole[37]})
    assert list(whole) == list(frames) and all(np.array_equal(rest[frame], whole[frame]) for frame in frames[8:])

    # With the decoder's result swapped for the control video, each picture shows which frame's control it had.
    monkeypatch.setattr(vae, "encode", lambda pixels: (encoded.append(pixels.clone()), encode(pixels))[1])
    monkeypatch.setattr(vae, "decode", lambda latents: type(decode(latents))(encoded[-2]))
    echoed = pictures(painter, shot, frames)
    controls, starts = encoded[::2], encoded[1::2]
    assert [each.shape[2] for each in controls] == [9, 9, 5] and not any(each[:, :, 1:].any() for each in starts)
    assert all(torch.allclose(a[:, :, 0], b[:, :, 0], atol=1e-6) for a, b in zip(controls[1:], starts[1:], strict=True))
    assert all(np.array_equal(echoed[frame], pictures(painter, shot, [frame])[frame]) for frame in (30, 37, 38, 48))
    assert len({each.tobytes() for each in echoed.values()}) == len(frames) and echoed[30][..., 1].max() >= 105


def test_bfloat16_as_on_a_graphics_card_gives_about_the_same_picture(painter, folders, shot, monkeypatch):
    monkeypatch.setattr(paper.PaperPainter, "dtype", staticmethod(lambda device: torch.bfloat16))
    halved = load_painter("paper", load_pack(folders[0]), CPU, Models(online=False, paper=str(folders[1])))
    one, other, reseeded = (
        pictures(each, shot, [20], seed=seed)[20].astype(int)
        for each, seed in ((painter, 0), (halved, 0), (painter, 1))
    )
    assert 0 < np.abs(one - other).mean() < 0.3 * np.abs(one - reseeded).mean()


def test_the_releases_bodies_get_the_bone_ids_of_its_training_frames(cast):
    ours = tuple(body.skeleton for body in cast)
    theirs = (replace(ours[0], names=("root", "Hip", "L_LegU0", "L_Scapula", *ours[0].names[4:])), ours[1])
    assert np.array_equal(paper.trained_ids(ours), bone_ids(ours, tubes=True))
    changed = paper.trained_ids(theirs) != bone_ids(theirs, tubes=True)
    assert (changed[: FIRST_BONE[1]].sum(), changed[FIRST_BONE[1] :].sum()) == (38, 18)
    monster = paper.trained_ids(theirs)[FIRST_BONE[0] + np.array(depth_first(ours[0], 1))] - 105
    assert monster[[14, 15, 16, 21, 22, 23, 52]].tolist() == [14, 21, 28, 33, 40, 47, 76]


def test_the_command_and_its_refusals(marionette, folders, take, tmp_path):
    save_take(take, tmp_path / "take.npz")
    command = [
        "paint",
        tmp_path / "take.npz",
        "--painter=paper",
        "--frames=20-22",
        "--size=64x32",
        "--steps=1",
        "--offline",
    ]
    status, _, errors = marionette(
        *command, "-o", tmp_path / "a.mp4", "--pack", folders[0], "--paper-model", folders[1]
    )
    assert status == 0 and "non-commercial" in errors and "memory" in errors and (tmp_path / "a.mp4").stat().st_size
    assert "AlayaLab/Marionette" in marionette(*command, "-o", tmp_path / "b.mp4", "--paper-model", folders[1])[2]
    assert "has not been downloaded" in marionette(*command, "-o", tmp_path / "b.mp4", "--pack", folders[0])[2]
    with pytest.raises(ModelError, match="needs 48 latent channels"):
        load_painter("paper", load_pack(folders[0]), CPU, Models(paper=str(wan_vace(tmp_path / "vace"))))
