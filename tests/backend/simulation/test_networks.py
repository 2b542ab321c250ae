import copy
from dataclasses import replace
from itertools import pairwise

import pytest
import torch
from safetensors.torch import load_file

from marionette_fights.backend.devices import pick_device
from marionette_fights.backend.errors import MarionetteError, PackError
from marionette_fights.backend.loading import load_dynamics
from marionette_fights.backend.networks.bodies.player import CompiledBody
from marionette_fights.backend.networks.pair.cached_model import NetworkInputs
from marionette_fights.backend.networks.pair.config import PRESETS, TransformerConfig
from marionette_fights.backend.networks.pair.features import marked_patch
from marionette_fights.backend.networks.pair.networks import PairNetworks
from marionette_fights.backend.networks.pair.transformer import Cache, Transformer
from marionette_fights.backend.pack import Pack, load_pack, save_pack
from marionette_fights.backend.simulation.rollout import Rollout
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.simulation.variations import simulate_variations
from marionette_fights.backend.training.simulator.record import record_fights
from marionette_fights.backend.world.choreography.choreography import Choreography
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.report.report import problem_report
from marionette_fights.backend.world.terrain.terrain import Terrain

CPU = torch.device("cpu")
NEEDS_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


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


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_CUDA)])
@pytest.mark.parametrize(("preset", "stored"), [("compact", torch.half), ("paper", torch.half), ("paper", torch.float)])
def test_the_fused_cached_step_equals_the_uncached_networks(dynamics, replayed, preset, stored, device):
    """Two fights at once, and past the point where the compact preset's window slides."""
    torch.manual_seed(0)
    networks = (
        load_dynamics(load_pack(), CPU).pair
        if preset == "compact"
        else PairNetworks(PRESETS[preset], dynamics.cast).to(stored).float()
    ).to(device)
    recorded, window = record_fights(replayed, 1), networks.config.pose.window
    every = recorded.map(lambda each: torch.stack([each[0, 100:122], each[0, 300:322]]).float().to(device))
    rows = {
        name: each.cpu().numpy().astype(float)
        for name, each in vars(every).items()
        if name in NetworkInputs.__annotations__
    }
    rows["patch"] = marked_patch(rows["patch"])
    with torch.inference_mode():
        batch, caches = (
            networks.inference_model().batch(2),
            list(zip(*(networks.inference_model().new_caches() for _ in range(2)), strict=True)),
        )
        for step in range(21):
            seen, now = (NetworkInputs(**{name: each[:, at] for name, each in rows.items()}) for at in (step, step + 1))
            fused = [
                *batch.decide(seen, caches[0]),
                batch.move(now.clock),
                *batch.pose(seen, now.clock, now.motion, now.patch, caches[1]),
            ]
            first = 0 if step < window else (step // (window // 2) - 1) * (window // 2)
            before, after = (
                every.map(lambda each, at=at, span=(first, step): each[:, span[0] + at : span[1] + at + 1])
                for at in (0, 1)
            )
            summary = networks.action_gpt(before)
            plain = [
                *networks.action_gpt.logits(summary),
                networks.action_gpt.root_motion(summary, before, after.clock),
            ]
            plain += networks.pose_gpt(before, after.clock, after.motion, after.patch)
            for ours, theirs in zip(fused, plain, strict=True):
                assert abs(ours - theirs[:, -1].cpu().numpy()).max() < 1e-4


def test_a_variation_is_bit_for_bit_the_fight_that_its_seed_gives_alone(dynamics, hills):
    fight = parse_choreography({"frames": [1, 130], "hits": [{"frame": 120, "by": "hunter", "action": "slash"}]})
    together = simulate_variations(dynamics, fight, hills, [3, 4])
    assert [take.choreography for take in together] == [replace(fight, seed=seed) for seed in (3, 4)]
    assert all(problem_report(take).hits[0].landed for take in together)
    alone = simulate(dynamics, replace(fight, seed=4), hills)
    assert together[0].state.tobytes() != together[1].state.tobytes() == alone.state.tobytes()
    assert together[1].bodies[1].scene_points.tobytes() == alone.bodies[1].scene_points.tobytes()


def test_a_job_can_be_cancelled_on_every_step_of_a_rehearsal(dynamics, monkeypatch):
    events, advance = [], Rollout.advance
    monkeypatch.setattr(Rollout, "advance", lambda *given: (events.append("step"), advance(*given))[1])
    fight = parse_choreography({"frames": [1, 100], "hits": [{"frame": 90, "by": "hunter", "action": "slash"}]})
    simulate(dynamics, fight, Terrain.flat(), lambda stage, share: events.append(stage))
    assert ("step", "step") not in pairwise(events[events.index("Simulating") :]) and "Finishing" in events


def test_the_paper_preset_is_saved_loaded_and_runs(cast, tmp_path):
    save_pack(Pack(tmp_path, cast, PRESETS["paper"]))
    PairNetworks(PRESETS["paper"], cast).save(tmp_path)
    loaded = load_dynamics(load_pack(tmp_path), CPU)
    pair = loaded.pair
    sizes = [(len(n.transformer.blocks), *n.transformer.positions.shape) for n in (pair.action_gpt, pair.pose_gpt)]
    assert sizes == [(4, 512, 256), (8, 512, 512)]
    assert simulate(loaded, Choreography((1, 7)), Terrain.flat()).state.shape == (5, 276)


@pytest.mark.parametrize(("network", "columns"), [("action_gpt", slice(0, 3)), ("pose_gpt", slice(3, 162))])
def test_the_motion_comes_from_the_weights(dynamics, network, columns):
    changed, dynamics = load_dynamics(load_pack(), CPU).pair_alone(), dynamics.pair_alone()
    with torch.no_grad():
        getattr(changed.pair, network).transformer.norm.weight.neg_()
    states = [simulate(each, Choreography((1, 40)), Terrain.flat()).state[:, columns] for each in (dynamics, changed)]
    assert abs(states[0] - states[1]).max() > 0.01


def with_weights(dynamics, name, change):
    """The hunter's own networks, with one of their tensors changed."""
    weights = {key: each.float().numpy() for key, each in load_file(load_pack().weights_of("hunter")).items()}
    changed, own = copy.copy(dynamics), dynamics.bodies["hunter"]
    hunter = CompiledBody(own.body, own.config, weights | {name: change(weights[name])})
    changed.bodies = dynamics.bodies | {"hunter": hunter}
    return changed


@pytest.mark.parametrize("name", ["action.root_out.weight", "pose.head.weight"])
def test_a_bodys_motion_comes_from_its_own_weights(dynamics, name):
    one, other = (
        simulate(each, Choreography((1, 40)), Terrain.flat()).bodies[1].points
        for each in (dynamics, with_weights(dynamics, name, lambda weight: -weight))
    )
    assert abs(one - other).max() > 0.05
    with pytest.raises(PackError, match="not finite"):
        simulate(
            with_weights(dynamics, name, lambda weight: weight * float("nan")), Choreography((1, 4)), Terrain.flat()
        )


def test_output_that_is_not_finite_is_refused():
    broken = load_dynamics(load_pack(), CPU).pair_alone()
    broken.pair.pose_gpt.pose_head.bias.data[0] = float("nan")
    with pytest.raises(PackError, match="not finite"):
        simulate(broken, Choreography((1, 4)), Terrain.flat())


def test_an_unknown_device_lists_the_real_ones():
    with pytest.raises(MarionetteError, match=r"choose one of: auto, .*cpu"):
        pick_device("cuda:99")


@NEEDS_CUDA
def test_cuda_agrees_with_the_cpu(dynamics):
    choreography = replace(Choreography((1, 7)), temperature=0)
    states = [
        simulate(d, choreography, Terrain.flat()).state
        for d in (dynamics.pair_alone(), load_dynamics(load_pack(), "cuda").pair_alone())
    ]
    assert abs(states[0] - states[1]).max() < 1e-2
