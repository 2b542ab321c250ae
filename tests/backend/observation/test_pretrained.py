"""The stills and video painters, through diffusers' own pipelines, and how their models are found."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import torch
from tiny_models import stable_diffusion, wan_vace

from marionette_fights.backend.errors import ModelError
from marionette_fights.backend.observation import models, video
from marionette_fights.backend.observation.paint_job import PaintJob
from marionette_fights.backend.observation.style import Models, Style
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.painting.painters import load_painter, paint, painter_needs
from marionette_fights.backend.world.shots.shot import Shot
from marionette_fights.backend.world.take.take import save_take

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
def test_the_control_frame_the_prompt_and_the_seed_each_change_the_picture(folders, take, name, family):
    painter, shot = load_painter(name, load_pack(), CPU, folders[family]), Shot.of_take(take, [20, 150])
    moved = replace(shot, views={20: shot.views[150]})
    first = pictures(painter, shot, [20])[20]
    assert first.shape == (30, 50, 3) and np.array_equal(first, pictures(painter, shot, [20])[20])
    changes = [(moved, {}), (shot, {"prompt": "fog"}), (shot, {"seed": 1})]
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


def test_a_model_comes_by_hub_name_once_and_then_needs_no_network(folders, take, tmp_path):
    root, sha, fetched = Path(folders["1.5"].video), "a" * 40, []
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*.*")}
    files["transformer/diffusion_pytorch_model.bin"] = b"a pickle, which must stay where it is"

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            listing = {
                "id": "a/b",
                "sha": sha,
                "siblings": [{"rfilename": n, "size": len(d)} for n, d in files.items()],
            }
            name = self.path.partition(f"/{sha}/")[2]
            data = json.dumps(listing).encode() if self.path.startswith("/api/models/a/b?") else files.get(name)
            self.send_response(404 if data is None else 200)
            self.send_header("X-Error-Code", "RepoNotFound") if data is None else None
            for header, value in (("X-Repo-Commit", sha), ("ETag", hashlib.sha1(data or b"").hexdigest())):
                self.send_header(header, value)
            self.send_header("Content-Length", str(len(data or b"")))
            self.end_headers()
            if self.command == "GET":
                fetched.append(name)
                self.wfile.write(data or b"")

        do_HEAD = do_GET

    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    clean = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    ours = {
        "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        "HF_HOME": str(tmp_path / "hub"),
        "NO_PROXY": "127.0.0.1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    save_take(take, tmp_path / "take.npz")

    def run(model, frame):
        command = [sys.executable, "-m", "marionette_fights", "paint", tmp_path / "take.npz", "-o", tmp_path / "out"]
        options = f"--painter=video --video-model={model} --frames={frame} --steps=1 --size=32x32 --device=cpu".split()
        return subprocess.run([*command, *options], env={**clean, **ours}, capture_output=True, text=True, check=False)

    try:
        first, unknown = run("a/b", 20), run("a/c", 20)
    finally:
        server.shutdown()
        server.server_close()
    assert first.returncode == 0 and first.stderr.index("to download; about") < first.stderr.index("Downloading"), (
        first.stderr
    )
    assert not any(name.endswith(".bin") for name in fetched)
    assert unknown.returncode == 2 and "the hub has no model a/c" in unknown.stderr
    again, unreachable = run("a/b", 40), run("a/c", 20)
    assert "nothing to download" in again.stderr and (tmp_path / "out" / "frame_0040.png").exists()
    assert unreachable.returncode == 2 and "check the network" in unreachable.stderr
