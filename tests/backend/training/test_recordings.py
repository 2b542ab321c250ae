"""Training on takes, and on bare recordings."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.benchmark.relearning import keyed_errors
from marionette_fights.backend.errors import MarionetteError
from marionette_fights.backend.networks.dynamics import Dynamics
from marionette_fights.backend.networks.pair.config import DynamicsConfig, TransformerConfig
from marionette_fights.backend.networks.pair.networks import PairNetworks
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.training.pair.learning import action_loss, pose_loss, windows
from marionette_fights.backend.training.pair.recordings.observed_bodies import observed_skeleton
from marionette_fights.backend.training.pair.recordings.recordings import read_recordings
from marionette_fights.backend.training.simulator.record import record_pieces
from marionette_fights.backend.training.simulator.simulator import FREE, KEYED, PINNED
from marionette_fights.backend.world.body.bridge import fit_pose, fit_rigid, pose_points
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.take.take import save_take
from marionette_fights.backend.world.terrain.terrain import Terrain


def keys(*pairs):
    return {"actions": [{"frame": frame, "action": action} for frame, action in pairs]}


@pytest.fixture(scope="module")
def recorded(dynamics, cast):
    """By the pair's networks, which a pack from takes has too."""
    steps = int(20 * cast[1].actions.find("slash").seconds)
    hunter = keys(
        (0, "idle"), (10, "slash"), (10 + steps, "idle"), (100 - steps, "slash"), (100, "walk"), (190, "idle")
    )
    monster = keys((0, "idle"), (10, "bite"), (60, "idle"))
    starts = {"hunter": {**hunter, "start": {"at": [0, -12]}}, "monster": {**monster, "start": {"at": [0, 8]}}}
    return simulate(
        dynamics.pair_alone(), parse_choreography({"frames": [0, 200], "fps": 20, **starts}), Terrain.flat()
    )


def bare(take, path, **changes):
    meta = {"version": 1}
    for body, count in zip(take.cast, (54, 32), strict=True):
        listed = [{"id": each.id, "name": each.name, "role": each.role} for each in body.actions if each.name != "bite"]
        meta[body.name] = {
            "joints": body.skeleton.names[:count],
            "parents": body.skeleton.parents[:count],
            "actions": listed,
        }
    np.savez(
        path,
        **{"state": take.state, "origins": take.origins, "actions": take.actions, "meta": json.dumps(meta), **changes},
    )
    return path


def test_new_networks_learn_keyed_actions_from_a_take_alone(recorded, dynamics, tmp_path):
    torch.manual_seed(0)
    save_take(recorded, tmp_path / "a.npz")
    found, size = read_recordings([tmp_path], 4), TransformerConfig(1, 64, 2, 4, 2)
    student, record = PairNetworks(DynamicsConfig(size, size), found.cast), record_pieces(found.cast, found.fights, 4)
    student.pose_gpt.mean.copy_(record.pose.mean((0, 1)))
    student.pose_gpt.spread.copy_(record.pose.std((0, 1)).clamp(min=0.05))
    untrained, optimiser = (
        keyed_errors(dynamics.pair_alone(), Dynamics.of_pair(student)),
        torch.optim.AdamW(student.parameters()),
    )
    for step in range(400):
        optimiser.param_groups[0]["lr"] = 0.012 * min(step / 20, 1 - step / 400)
        batch = windows(record, 4, student.device)
        optimiser.zero_grad()
        (pose_loss(student, *batch) + action_loss(student, *batch)).backward()
        optimiser.step()
    monster, hunter = keyed_errors(dynamics.pair_alone(), Dynamics.of_pair(student.eval()))
    assert set(hunter) == {"idle", "slash", "walk"} and untrained[1]["slash"] > 0.1
    errors = monster["bite"], hunter["slash"], hunter["walk"]
    assert max(errors) < 0.05, errors


def test_keys_and_paths_are_not_learned_as_choices(play, tmp_path):
    path = [{"frame": 100, "at": [0, 0]}, {"frame": 110, "at": [1, 0]}]
    save_take(play(frames=[0, 120], fps=20, hunter={**keys((10, "roll")), "path": path}), tmp_path / "a.npz")
    [fight] = read_recordings([tmp_path / "a.npz"], 16).fights
    assert (
        fight.directed[[5, 15, 105], 1].tolist() == [FREE, KEYED, PINNED]
        and (fight.directed[:, 0] == FREE).mean() > 0.95
    )


def test_a_bare_recording_gives_lengths_cycles_speeds_and_impacts(recorded, cast, tmp_path):
    found = read_recordings([bare(recorded, tmp_path / "a.npz")], 16)
    (monster, hunter), known = (body.actions for body in found.cast), cast[1].actions
    assert monster.find(cast[0].actions.find("bite").id).name.startswith("action_")
    for name in ("slash", "walk"):
        assert hunter.find(name).seconds == pytest.approx(known.find(name).seconds, abs=0.15)
    assert hunter.find("walk").speed == pytest.approx(known.find("walk").speed, rel=0.15)
    ours, theirs = (each.find("slash").impact for each in (hunter, known))
    assert ours.part == "weapon_tip" and ours.progress == pytest.approx(theirs.progress, abs=0.1)
    slip = np.array([row[1].progress for row in found.fights[0].playing[115:185]]) - recorded.progress[115:185, 1]
    assert abs(np.exp(2j * np.pi * slip).mean()) > 0.9, "the walk's phase keeps step with the true one"


@pytest.mark.parametrize("kind", ["whole", "bare"])
def test_the_command_makes_a_pack_that_plays_and_paints(marionette, recorded, tmp_path, kind):
    (folder := tmp_path / "takes").mkdir()
    bare(recorded, folder / "a.npz") if kind == "bare" else save_take(recorded, folder / "a.npz")
    status, output, _ = marionette("train", "--takes", folder, "-o", tmp_path / "pack", "--minutes", 0.02)
    assert status == 0 and ("monster roar" in output) == (kind == "whole") and "Joint error" in output
    assert {action.name for action in load_pack(tmp_path / "pack").cast[1].actions} == {"idle", "slash", "walk"}
    (tmp_path / "a.json").write_text('{"frames": [1, 30], "hits": [{"frame": 25, "by": "hunter", "action": "slash"}]}')
    assert marionette("simulate", tmp_path / "a.json", "-o", tmp_path / "a.npz", "--pack", tmp_path / "pack")[0] == 0
    assert (
        marionette("paint", tmp_path / "a.npz", "-o", tmp_path / "f", "--frames=1", "--pack", tmp_path / "pack")[0] == 0
    )


def test_takes_that_cannot_be_learned_from_are_named(marionette, recorded, play, tmp_path):
    def refusal(*files):
        status, _, errors = marionette("train", *files, "-o", tmp_path / "pack")
        assert status == 2 and not (tmp_path / "pack").exists()
        return errors

    assert "no take in" in refusal("--takes", tmp_path)
    save_take(recorded, whole := tmp_path / "whole.npz")
    save_take(play(frames=[0, 5]), tmp_path / "short.npz")
    larger = replace(
        recorded.cast[0], skeleton=replace(recorded.cast[0].skeleton, rest=2 * recorded.cast[0].skeleton.rest)
    )
    save_take(replace(recorded, cast=(larger, recorded.cast[1])), tmp_path / "other.npz")
    assert "short.npz lasts" in refusal(whole, tmp_path / "short.npz")
    assert "another monster" in refusal(whole, tmp_path / "other.npz")
    assert "one kind" in refusal(whole, bare(recorded, tmp_path / "bare.npz"))
    assert "T x 276" in refusal(bare(recorded, tmp_path / "bare.npz", state=recorded.state[:, 1:]))
    assert '"idle"' in refusal(bare(recorded, tmp_path / "bare.npz", actions=recorded.actions + 500))


@given(st.integers(0, 2**32 - 1), st.sampled_from([0, 1]))
def test_any_joint_tree_becomes_a_skeleton_that_armatures_can_play(seed, body):
    """Some of its bones have no length, and some of its forks lie in one line."""
    random, joints = np.random.default_rng(seed), (54, 32)[body]
    parents = [-1, 0, *(j - 1 if random.random() < 0.75 else int(random.integers(1, j)) for j in range(2, joints))]
    poses = np.zeros((5, joints + 2 * body, 3))
    poses[:, 1, 1] = 1.5
    for joint, parent in enumerate([*parents, *[joints - 1, joints] * body][2:], 2):
        poses[:, joint] = poses[:, parent] + random.integers(-1, 2, 3) * random.uniform(0.1, 0.2, (5, 1))
    try:
        skeleton = observed_skeleton(body, ["bone"] * joints, parents, poses)
    except MarionetteError as error:
        assert "no pair of legs" in str(error)
        return
    assert len(set(skeleton.names)) == poses.shape[1] and skeleton.lengths[2:].min() > 0.005 and skeleton.leg_length > 0
    rigid = fit_rigid(skeleton, poses + random.normal(0, 0.01, poses.shape))
    assert np.allclose(pose_points(skeleton, fit_pose(skeleton, rigid, np.eye(3))), rigid, atol=1e-6)
