"""The stills and video painters, through diffusers' own pipelines, and the memory that they take."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny_models import safety_checker, stable_diffusion, wan_vace

from marionette_fights.backend.errors import MarionetteError, ModelError
from marionette_fights.backend.observation import models, video
from marionette_fights.backend.observation.paint_job import PaintJob
from marionette_fights.backend.observation.style import Models, Style, describe_needs, painter_digest
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.painting.painters import load_painter, paint, painter_needs
from marionette_fights.backend.progress import silent
from marionette_fights.backend.server.feed import Feed
from marionette_fights.backend.server.painter_pool import PainterPool
from marionette_fights.backend.server.protocol import PaintRequest
from marionette_fights.backend.world.shots.shot import Shot

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    made = [*stable_diffusion(folder / "sd"), wan_vace(folder / "wan"), *stable_diffusion(folder / "xl", xl=True)]
    base, control, wan, xl, xl_control = map(str, made)
    return {"1.5": Models(base, control, wan, online=False), "XL": Models(xl, xl_control, online=False)}


def pictures(painter, shot, frames, painted=None, **style):
    work = PaintJob(shot, frames, Style(**{"steps": 2, "size": (50, 30), **style}), (painted or {}).get)
    return dict(paint(painter, work))


@pytest.mark.parametrize(("name", "family"), [("stills", "1.5"), ("stills", "XL"), ("video", "1.5")])
def test_the_control_frame_and_every_setting_change_the_picture(folders, take, name, family):
    painter, shot = load_painter(name, load_pack(), CPU, folders[family]), Shot.of_take(take, [20, 150])
    moved = replace(shot, views={20: shot.views[150]})
    first = pictures(painter, shot, [20])[20]
    assert first.shape == (30, 50, 3) and np.array_equal(first, pictures(painter, shot, [20])[20])
    changes = [(moved, {}), (shot, {"prompt": "fog"}), (shot, {"seed": 1})]
    changes += [(shot, {"guidance": 0}), (shot, {"control_strength": 0})]
    for shown, style in changes + [(shot, {"reference": first})] * (name == "video"):
        assert not np.array_equal(first, pictures(painter, shown, [20], **style)[20]), style


def test_video_chunks_neither_drop_nor_repeat_a_frame_and_resume(folders, take, monkeypatch):
    monkeypatch.setattr(video, "CHUNK_FRAMES", 13)
    painter, shot, frames = (
        load_painter("video", load_pack(), CPU, folders["1.5"]),
        Shot.of_take(take),
        range(30, 54),
    )
    whole = pictures(painter, shot, frames, size=(48, 32))
    assert list(whole) == list(frames)
    rest = pictures(painter, shot, frames[13:], {frame: whole[frame] for frame in frames[:13]}, size=(48, 32))
    assert all(np.array_equal(picture, whole[frame]) for frame, picture in rest.items())
    assert not np.array_equal(pictures(painter, shot, frames[13:], size=(48, 32))[43], whole[43])

    # The real pipeline still runs, but its result is swapped for its input, which shows where each frame went.
    real, calls = type(painter._pipeline).__call__, []

    def echo(pipeline, **given):
        result = real(pipeline, **given)
        assert len(result.frames[0]) == len(given["video"]) and len(given["video"]) % 4 == 1
        calls.append([int(np.array(mask).max()) for mask in given["mask"]])
        return type(result)(np.array(given["video"])[None] / 255)

    monkeypatch.setattr(type(painter._pipeline), "__call__", echo)
    depth = pictures(load_painter("depth", load_pack(), CPU), shot, frames, size=(48, 32))
    echoed = pictures(painter, shot, frames, size=(48, 32))
    assert len({each.tobytes() for each in depth.values()}) == len(frames)
    assert all(np.array_equal(echoed[frame], depth[frame]) for frame in frames)
    assert calls == [[255] * 13, [0] * 5 + [255] * 8, [0] * 5 + [255] * 4]


def test_a_model_that_cannot_be_used_says_why(folders, tmp_path, monkeypatch):
    usual = folders["1.5"]
    for name, chosen, words in (
        ("video", replace(usual, video=str(tmp_path / "gone")), "no model folder"),
        ("video", replace(usual, video=str(tmp_path)), "has no model_index.json"),
        ("video", replace(usual, video="nobody/nothing"), "going online is off"),
        ("video", replace(usual, video=usual.stills), "not a Wan VACE model"),
        ("stills", replace(usual, stills=usual.video), "choose a Stable Diffusion"),
        ("stills", replace(usual, controlnet=folders["XL"].controlnet), "another family"),
    ):
        with pytest.raises(ModelError, match=words):
            load_painter(name, load_pack(), CPU, chosen)
    needs = painter_needs("video", usual, CPU)
    monkeypatch.setattr(models, "free_memory", lambda: needs.memory_bytes - 1)
    with pytest.raises(ModelError, match=r"needs about .* of memory, .* close other programs"):
        load_painter("video", load_pack(), CPU, usual)


@pytest.mark.parametrize(("free", "offload"), [(30e9, ""), (14e9, "model"), (6e9, "layers")])
def test_a_model_is_offloaded_when_the_card_is_small(monkeypatch, free, offload):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (free, free))
    sizes = {"text_encoder/model.safetensors": 22_000_000_000, "transformer/model.safetensors": 8_000_000_000}
    needs = models.needs_of([models.ModelFiles("a/b", sizes, tuple(sizes))], torch.device("cuda"), torch.bfloat16)
    assert (needs.offload, needs.download_bytes) == (offload, 30e9)


def test_without_guidance_the_negative_prompt_is_unused_and_wan_otherwise_has_one(folders, take):
    painter, shot = load_painter("video", load_pack(), CPU, folders["1.5"]), Shot.of_take(take, [20])

    def picture(**style):
        return pictures(painter, shot, [20], **style)[20]

    assert np.array_equal(picture(guidance=1), picture(guidance=0, negative_prompt="fog"))
    assert np.array_equal(usual := picture(), picture(negative_prompt=video.NEGATIVE_PROMPT))
    assert not np.array_equal(usual, picture(negative_prompt=" "))


def test_settings_that_are_left_alone_keep_the_keys_of_earlier_pictures(tmp_path):
    def digest(painter, **settings):
        return painter_digest(Style(painter, **settings), Models(), tmp_path).hex()[:12]

    # As release b6ea584 computes them.
    released = {"embedded": "1e74590b868e", "stills": "d57f447bf9b1", "video": "a6107ce12769", "paper": "24b6a11d3a4e"}
    assert {painter: digest(painter, control_strength=1) for painter in released} == released
    assert list(Style().to_json()) == ["painter", "look", "prompt", "negative_prompt", "seed", "steps", "size"]
    assert digest("embedded", guidance=2, control_strength=0.5) == released["embedded"]
    assert digest("paper", control_strength=0.5) == released["paper"] != digest("paper", guidance=0)
    assert digest("stills", control_strength=0.6) == digest("stills", control_strength=float(np.float32(0.6)))
    assert digest("stills", control_strength=0.6) != released["stills"]
    style = Style("video", guidance=0, control_strength=0.5)
    assert Style.from_json(json.loads(json.dumps(style.to_json()))) == style


@pytest.mark.parametrize("value", [-1, 31, float("nan"), "2", True])
@pytest.mark.parametrize("name", ["guidance", "control_strength"])
def test_an_impossible_amount_is_refused(name, value):
    with pytest.raises(MarionetteError, match=f"the {name.replace('_', ' ')} must be a number from 0 to"):
        Style("stills", **{name: value})


def test_a_safety_checker_marks_its_frame_and_the_range_goes_on(folders, take, caplog):
    painter, shot = load_painter("stills", load_pack(), CPU, folders["1.5"]), Shot.of_take(take, [20, 21, 22])
    unchecked = pictures(painter, shot, [20, 22], size=(96, 56))
    checker, extractor = safety_checker()
    painter._pipeline.register_modules(safety_checker=checker, feature_extractor=extractor)
    thresholds = iter([2.0, -2.0, 2.0])  # no cosine is above the first, and every one is above the second

    def set_threshold(module, inputs):
        module.concept_embeds_weights.fill_(next(thresholds))

    checker.register_forward_pre_hook(set_threshold)
    checked = pictures(painter, shot, [20, 21, 22], size=(96, 56))
    assert all(np.array_equal(checked[frame], unchecked[frame]) for frame in (20, 22))
    inside = checked[21][2:-2, 2:-2]
    assert checked[21][0, 0].tolist() == [255, 0, 255] and np.median(inside) == 0 and inside.any()
    assert "safety checker blanked frame 21" in caplog.text


def test_wan_decodes_in_tiles_even_with_memory_to_spare(folders, take):
    painter, widths = load_painter("video", load_pack(), CPU, folders["1.5"]), []
    painter._pipeline.vae.decoder.register_forward_hook(lambda module, inputs, tile: widths.append(tile.shape[-1]))
    assert pictures(painter, Shot.of_take(take, [20]), [20], size=(320, 16), steps=1)[20].shape == (16, 320, 3)
    assert widths == [256, 128]


def test_the_estimate_grows_with_the_picture_and_a_20_gb_card_offloads_wan(monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (free, free))
    counts = {"text_encoder": 5_681_000_000, "transformer": 2_154_000_000, "vae": 127_000_000}
    counts = {f"{part}/model.safetensors": count for part, count in counts.items()}
    files, card = [models.ModelFiles("a/b", dict.fromkeys(counts, 1), parameters=counts)], torch.device("cuda")
    free = 20e9
    assert video.VideoPainter.needs(files, card).offload == "model"
    free = 24e9
    usual, large = (video.VideoPainter.needs(files, card, pixels) for pixels in (None, 1280 * 720))
    assert (usual.offload, large.offload) == ("", "model")
    # The transformer's own tensors peak at 3.3 GB and 7.5 GB at these sizes.
    assert usual.memory_bytes > 16.2e9 + 3.3e9 and large.memory_bytes - usual.memory_bytes > 7.5e9 - 3.3e9
    assert describe_needs(vars(usual), (1280, 720)) == describe_needs(vars(large)) != describe_needs(vars(usual))


def test_a_loaded_model_keeps_its_estimate_and_a_picture_too_large_is_refused_at_once(folders, take, monkeypatch):
    pool, free = PainterPool(load_pack(), CPU, folders["1.5"]), 10**9
    monkeypatch.setattr(models, "free_memory", lambda: free)
    before = json.loads(pool.needs("video", silent))
    pool.load("video", silent)
    free = before["memory_bytes"]  # the loaded model has taken some
    assert json.loads(pool.needs("video", silent)) == {**before, "loaded": True}
    with pytest.raises(ModelError, match="choose a smaller picture"):
        pool.paint(PaintRequest(Shot.of_take(take, [20]), [20], Style("video", size=(1280, 720))), silent, Feed())
