import shutil
from dataclasses import replace

import pytest
import torch

from marionette_fights.backend.devices import pick_device
from marionette_fights.backend.dynamics.config import PRESETS, TransformerConfig
from marionette_fights.backend.dynamics.networks import Dynamics
from marionette_fights.backend.dynamics.simulate import simulate
from marionette_fights.backend.dynamics.transformer import Cache, Transformer
from marionette_fights.backend.errors import MarionetteError, PackError
from marionette_fights.backend.pack import DEFAULT_PACK, Pack, load_pack, save_pack
from marionette_fights.backend.world.choreography import Choreography
from marionette_fights.backend.world.terrain import Terrain

CPU = torch.device("cpu")


@torch.no_grad()
def test_cached_steps_equal_encoding_the_window():
    torch.manual_seed(0)
    config = TransformerConfig(layers=2, width=32, heads=4, window=8)
    network, tokens, cache = Transformer(config), torch.randn(2, 20, 32), Cache(config, 2, CPU)
    for step in range(20):
        first = 0 if step < 8 else step // 4 * 4 - 4
        assert torch.allclose(
            network(tokens[:, step, None], cache)[:, 0], network(tokens[:, first : step + 1])[:, -1], atol=1e-5
        )


def test_the_paper_preset_is_saved_loaded_and_runs(cast, tmp_path):
    save_pack(Pack(tmp_path, cast, PRESETS["paper"]))
    Dynamics(PRESETS["paper"], cast).save(tmp_path)
    loaded = Dynamics.load(load_pack(tmp_path), CPU)
    sizes = [(len(n.transformer.blocks), *n.transformer.positions.shape) for n in (loaded.action_gpt, loaded.pose_gpt)]
    assert sizes == [(4, 512, 256), (8, 512, 512)]
    assert simulate(loaded, Choreography((1, 7)), Terrain.flat()).state.shape == (5, 276)


@pytest.mark.parametrize(("network", "columns"), [("action_gpt", slice(0, 3)), ("pose_gpt", slice(3, 162))])
def test_the_motion_comes_from_the_weights(dynamics, network, columns):
    changed = Dynamics.load(load_pack(), CPU)
    with torch.no_grad():
        getattr(changed, network).transformer.norm.weight.neg_()
    states = [simulate(each, Choreography((1, 40)), Terrain.flat()).state[:, columns] for each in (dynamics, changed)]
    assert abs(states[0] - states[1]).max() > 0.01


def test_output_that_is_not_finite_is_refused():
    broken = Dynamics.load(load_pack(), CPU)
    broken.pose_gpt.pose_head.bias.data[0] = float("nan")
    with pytest.raises(PackError, match="not finite"):
        simulate(broken, Choreography((1, 4)), Terrain.flat())


@pytest.mark.parametrize("name", ["pack.json", "dynamics.safetensors"])
def test_a_damaged_pack_is_refused(tmp_path, name):
    folder = shutil.copytree(DEFAULT_PACK, tmp_path / "pack")
    (folder / name).write_bytes((folder / name).read_bytes()[:500])
    with pytest.raises(PackError, match=f"{name} is damaged"):
        Dynamics.load(load_pack(folder), CPU)


def test_an_unknown_device_lists_the_real_ones():
    with pytest.raises(MarionetteError, match=r"choose one of: auto, .*cpu"):
        pick_device("cuda:99")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_agrees_with_the_cpu(dynamics):
    choreography = replace(Choreography((1, 7)), temperature=0)
    states = [
        simulate(d, choreography, Terrain.flat()).state
        for d in (dynamics, Dynamics.load(load_pack(), pick_device("cuda")))
    ]
    assert abs(states[0] - states[1]).max() < 1e-2
