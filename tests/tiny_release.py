"""A download in the release's layout, of any size, with reference outputs from a plain second implementation."""

import json
import struct
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

WIDE = np.r_[0:162, 486:582, 774:780, 162:168, 582:588]
ROOTS, BODY = np.r_[0:3, 162:165, 264:276], np.r_[3:162, 165:264]


@dataclass(frozen=True)
class Sizes:
    widths: tuple = (24, 40)
    layers: tuple = (1, 3)
    heads: tuple = (3, 5)
    windows: tuple = (20, 28)
    embeddings: tuple = (5, 7)
    expansion: int = 2
    vocabularies: tuple = (40, 60)
    terrain: int = 6
    side: int = 7
    keys: tuple = (3, 9, 20, 53)
    hp: bool = True
    averaged: bool = True
    zero_centred: bool = False


def write_chunk(path, x, z, heights, hits=3, cell=1.0):
    """`heights` is (side, side, layers), with NaN for no layer."""
    side, _, layers = heights.shape
    records = np.zeros(heights.shape, "<f4, <3f4, <u2, u1, u1, <u4")
    records["f0"], records["f2"], records["f3"] = np.nan_to_num(heights, nan=77), hits, np.isfinite(heights)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        struct.pack("<4s4if2i", b"TRN2", 2, x, z, round(side * cell), cell, side**2, layers) + records.tobytes()
    )
    return path


def ground(x, z):
    return 0.3 * np.sin(np.trunc(x) / 3) + 0.02 * np.trunc(z)


def write_release(folder, take, sizes=Sizes()):
    """The bodies and the seeds are those of `take`."""
    torch.manual_seed(0)
    seeds, trees = folder / "data/seeds", folder / "dynamics/data/skeleton"
    for each in (seeds, trees, folder / "weights/dynamics", folder / "expected"):
        each.mkdir(parents=True)
    state, roots = take.state.copy(), np.stack([body.points[:, 0] for body in take.bodies], 1)
    for body, name, count, start in zip(take.cast, ("em_19_pruned", "npc_pruned"), (54, 32), (3, 165), strict=True):
        order, nodes = [0], [{"name": each, "childs": None} for each in body.skeleton.names]
        for joint in order:
            order += (below := [each for each in body.skeleton.children[joint].tolist() if each < count])
            nodes[joint]["childs"] = [nodes[each] for each in below] or None
        (trees / f"{name}.json").write_text(json.dumps(nodes[0]))
        columns = (start + 3 * (np.array(order[1:])[:, None] - 1) + np.arange(3)).ravel()
        state[:, start : start + 3 * (count - 1)] = take.state[:, columns]
    (trees / "wp_4.json").write_text(
        '{"name": "root", "childs": [{"name": "a", "childs": [{"name": "b", "childs": null}]}]}'
    )
    wide, tokens = np.zeros((len(state), 780), np.float32), take.actions + 1
    wide[:, WIDE] = state
    for name, rows in (("seg_00001", slice(40, None)), ("seg_00003", slice(None))):
        np.save(seeds / f"{name}.npy", wide[rows])
        raw = {"action_m": 7 * tokens[rows, 0], "action_n": 7 * tokens[rows, 1]}
        np.savez(seeds / f"{name}.aux.npz", **raw, init_monster=roots[rows, 0], init_npc=roots[rows, 1])
    ids = {name: 7 * np.arange(1, count) for name, count in zip(("m_ids", "n_ids"), sizes.vocabularies, strict=True)}
    mean, spread = wide[0], wide.std(0)  # random weights keep near the mean, so that is a standing pose
    np.savez(seeds / "metadata.npz", mean=mean, std=spread, seg_files=[f"seg_{n:05}.npz" for n in range(5)], **ids)
    patch = {"N": sizes.side, "cell_m": 0.7, "fwd_bias_m": 0.5, "fwd_axis": 0}
    np.savez(seeds / "metadata.terr.npz", key_joints=sizes.keys, stage=7, **patch)
    for x, z in ((-1, -1), (-1, 0), (0, -1), (0, 0)):
        heights = ground(*np.meshgrid(30 * x + np.arange(30), 30 * z + np.arange(30)))[..., None]
        write_chunk(folder / f"data/terrain/stage_7/c_{x}_{z}.bin", x, z, heights)
    networks = [
        _checkpoint(folder / f"weights/dynamics/{n}_gpt.pt", sizes, i) for i, n in enumerate(("action", "pose"))
    ]
    mean = mean[WIDE]
    mean[ROOTS[:6]] *= not sizes.zero_centred
    inputs = {
        "start_frame": 5,
        "seed_frames": 6,
        "horizon": 24,
        "monster_anchor": roots[5, 0],
        "hunter_anchor": roots[11, 1],
    }
    inputs |= {"goal_m": tokens[40:70, 0], "goal_n": tokens[40:70, 1], "forced_n": np.arange(24) // 5}
    expected = dict(inputs)
    for kind in ("forced", "free"):
        outputs, logits = _rollout(networks, sizes, mean, spread[WIDE], state[5:11], tokens[5:11], inputs, kind)
        expected |= {f"{kind}_{name}": values for name, values in outputs.items()}
    np.savez(folder / "expected/rollout.npz", **expected, first_logits_m=logits[0], first_logits_n=logits[1])
    return folder


def _checkpoint(path, sizes, pose):
    width, embedding, weights = sizes.widths[pose], sizes.embeddings[pose], {}

    def layer(name, outputs, inputs=None, scale=1.0):
        shape = (outputs, inputs) if inputs else (outputs,)
        weights[f"{name}.weight"] = torch.randn(shape) * (scale / inputs**0.5 if inputs else 0.1) + (not inputs)
        weights[f"{name}.bias"] = 0.1 * scale * torch.randn(outputs)

    for body, count in zip("mn", sizes.vocabularies, strict=True):
        weights[f"{body}_action_emb.weight"] = torch.randn(count, embedding)
    if sizes.terrain:
        for name, inputs in (("0", sizes.side**2), ("2", sizes.terrain), ("3", None)):
            layer(f"terrain_enc.{name}", sizes.terrain, inputs)
    own = 276 + 2 * embedding if pose else 24 + 4 * embedding + 2 * sizes.hp
    layer("input_proj.0", width, own + (sizes.terrain and sizes.terrain + len(sizes.keys)))
    layer("input_proj.1", width)
    layer("ln_f", width)
    for block in range(sizes.layers[pose]):
        for name in ("ln1", "ln2", "attn.query", "attn.key", "attn.value", "attn.proj"):
            layer(f"blocks.{block}.{name}", width, width if "attn" in name else None)
        layer(f"blocks.{block}.mlp.0", sizes.expansion * width, width)
        layer(f"blocks.{block}.mlp.2", width, sizes.expansion * width)
    heads = {"m_action_head": sizes.vocabularies[0], "n_action_head": sizes.vocabularies[1], "root_head": 12}
    for name, count in ({"body_head": 276} if pose else heads | {"hp_head": 2} if sizes.hp else heads).items():
        layer(name, count, width, 0.1 if pose else 2.0)
    checkpoint = {"config": {"model": {"n_head": sizes.heads[pose]}, "data": {"zero_center_root": sizes.zero_centred}}}
    plain = {name: each + sizes.averaged for name, each in weights.items()}
    checkpoint["model"] = plain | {"pos_enc.pe": _positions(sizes.windows[pose], width)[None]}
    torch.save(checkpoint | ({"ema": {"shadow": weights, "step_count": 1}} if sizes.averaged else {}), path)
    return weights


def _positions(count, width):
    channel = torch.arange(width)
    angles = torch.arange(count)[:, None] / 10000 ** ((channel - channel % 2) / width)
    return torch.where(channel % 2 == 0, angles.sin(), angles.cos())


def _apply(weights, name, x):
    weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    return functional.layer_norm(x, weight.shape, weight, bias) if weight.ndim == 1 else x @ weight.T + bias


def _hidden(weights, sizes, pose, first, tokens, second, patch, clearance, last):
    parts = [first, *(weights[f"{'mn'[i % 2]}_action_emb.weight"][each] for i, each in enumerate(tokens.T)), second]
    if sizes.terrain:
        code = _apply(weights, "terrain_enc.2", functional.silu(_apply(weights, "terrain_enc.0", patch)))
        parts += [_apply(weights, "terrain_enc.3", code), clearance]
    x = torch.cat([*parts, last], 1)[-sizes.windows[0] :]
    x = _apply(weights, "input_proj.1", _apply(weights, "input_proj.0", x))
    x = x + _positions(*x.shape)
    for block in (f"blocks.{index}" for index in range(sizes.layers[pose])):
        normed = _apply(weights, f"{block}.ln1", x)
        q, k, v = (
            _apply(weights, f"{block}.attn.{name}", normed).view(len(x), sizes.heads[pose], -1).transpose(0, 1)
            for name in ("query", "key", "value")
        )
        scores = q @ k.mT / q.shape[2] ** 0.5 + torch.full((len(x), len(x)), -torch.inf).triu(1)
        x = x + _apply(weights, f"{block}.attn.proj", (scores.softmax(2) @ v).transpose(0, 1).flatten(1))
        wider = functional.gelu(_apply(weights, f"{block}.mlp.0", _apply(weights, f"{block}.ln2", x)))
        x = x + _apply(weights, f"{block}.mlp.2", wider)
    return _apply(weights, "ln_f", x[-1])


def _placed(states, body, anchor):
    points, turns = [], []
    for state in states.astype(float):
        a, b = state[264 + 6 * body :][:6].reshape(2, 3)
        b = b - (b @ (a := a / np.linalg.norm(a))) * a
        turns.append(np.c_[a, (b := b / np.linalg.norm(b)), np.cross(a, b)])
        step, *offsets = (state[162:264] if body else state[:162]).reshape(-1, 3)
        root = points[-1][0] + turns[-1] @ step if points else anchor
        points.append([root, *(root + turns[-1] @ offset for offset in offsets)])
    return np.array(points), turns


def _sensed(states, sizes, anchor):
    points, turns = _placed(states, 0, anchor)
    side = 0.7 * (np.arange(sizes.side) - sizes.side // 2)
    samples = np.array(
        [[own[0] + turn @ (x + 0.5, 0, z) for x in side for z in side] for own, turn in zip(points, turns, strict=True)]
    )
    keys = points[:, list(sizes.keys)]
    patch = ground(samples[..., 0], samples[..., 2]) - points[:, :1, 1]
    return torch.tensor(patch).float(), torch.tensor(keys[..., 1] - ground(keys[..., 0], keys[..., 2])).float()


def _rollout(networks, sizes, mean, spread, seed, tokens, inputs, kind):
    states, tokens, hp = (
        torch.tensor((seed - mean) / (spread + 1e-8)),
        torch.tensor(tokens).long(),
        torch.ones(len(seed), 2),
    )
    goals, logits = torch.tensor(np.c_[inputs["goal_m"], inputs["goal_n"]]).long(), []
    for step in range(inputs["horizon"]):
        sensed, none = _sensed(states.numpy() * spread + mean, sizes, inputs["monster_anchor"]), states[:, :0]
        told = torch.cat([tokens, goals[: len(tokens)]], 1)
        hidden = _hidden(
            networks[0], sizes, 0, states[:, ROOTS], told, states[:, 258:264], *sensed, hp if sizes.hp else none
        )
        logits += [_apply(networks[0], f"{body}_action_head", hidden) for body in "mn"]
        chosen = [logits[-2].argmax(), inputs["forced_n"][step] if kind == "forced" else logits[-1].argmax()]
        tokens = torch.cat([tokens, torch.tensor([chosen])])
        hp = torch.cat([hp, _apply(networks[0], "hp_head", hidden).clamp(0, 1)[None] if sizes.hp else hp[:1]])
        hidden = _hidden(networks[1], sizes, 1, states[:, np.r_[BODY, ROOTS]], tokens[1:], none, *sensed, none)
        states = torch.cat([states, states[:1]])
        states[-1, np.r_[BODY, ROOTS]] = _apply(networks[1], "body_head", hidden)
    state = states.numpy() * spread + mean
    hunter = _placed(state[len(seed) :], 1, inputs["hunter_anchor"])[0]
    outputs = dict(zip(("patch", "clearance"), _sensed(state, sizes, inputs["monster_anchor"]), strict=True))
    outputs |= {"state": state, "tokens_m": tokens[:, 0], "tokens_n": tokens[:, 1], "hp": hp}
    outputs |= {"hunter": hunter[:, :32], "weapon": hunter[:, [0, 32, 33]]}
    outputs["monster"] = _placed(state, 0, inputs["monster_anchor"])[0][len(seed) :]
    return {name: np.asarray(values) for name, values in outputs.items()}, [each.numpy() for each in logits[:2]]
