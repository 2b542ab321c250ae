"""An imported pack under keys, paths and rules. Its bodies and seeds are the shipped pack's, and its weights random."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny_release import Sizes, write_release

from marionette_fights.backend.loading import load_dynamics
from marionette_fights.backend.networks.pair.paper import caching
from marionette_fights.backend.networks.pair.paper.networks import GOALS, TOKENS
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.paper_import.importing import import_release
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.simulation.snapshots import Snapshots
from marionette_fights.backend.simulation.variations import simulate_variations
from marionette_fights.backend.world.choreography.choreography import NO_RULES
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.report.report import build_report
from marionette_fights.backend.world.state import POSE_COLUMNS
from marionette_fights.backend.world.take.take import Take
from marionette_fights.backend.world.terrain.terrain import Terrain


@pytest.fixture(scope="module")
def folder(take, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    import_release(
        write_release(folder / "download", take, Sizes(vocabularies=(168, 977), windows=(64, 64))), folder / "pack"
    )
    return folder / "pack"


@pytest.fixture(scope="module")
def imported(folder):
    return load_dynamics(load_pack(folder), torch.device("cpu"))


@pytest.fixture
def rows(imported, monkeypatch):
    """Plays a fight, and returns it with the rows that ActionGPT and PoseGPT were given on its steps."""
    call, given = caching.Cached.__call__, []
    monkeypatch.setattr(
        caching.Cached, "__call__", lambda own, rows, caches: (given.append(rows[0]), call(own, rows, caches))[1]
    )

    def play(lead_in=0, **fields):
        take = simulate(imported, replace(parse_choreography({"fps": 20, **fields}), rules=NO_RULES), Terrain.flat())
        return (
            take,
            np.array(given[::2][-len(take.state) - lead_in :]),
            np.array(given[1::2][-len(take.state) - lead_in :]),
        )

    return play


def test_legs_arms_and_the_weapon_hand_are_found_from_the_poses_alone(imported, cast):
    for found, known in zip(imported.cast, cast, strict=True):
        for limbs in ("legs", "arms"):
            ours, theirs = (
                [each.skeleton.names[limb.middle] for limb in getattr(each.skeleton, limbs)] for each in (found, known)
            )
            assert ours == theirs
    hunter = imported.cast[1].skeleton
    assert hunter.names[hunter.parents[32]].endswith(".R")


@pytest.fixture(scope="module")
def directed(imported, hills):
    hunter = {
        "actions": [{"frame": 10, "action": "dodge"}],
        "path": [{"frame": 200, "at": [3, 3]}, {"frame": 230, "at": [4, 4]}],
    }
    fight = {"frames": [1, 240], "hunter": hunter, "monster": {"actions": [{"frame": 5, "action": 150}]}}
    fight["hits"] = [{"frame": 130, "by": "hunter", "action": "attack"}]
    take = Take.from_bytes(simulate(imported, parse_choreography(fight), hills).to_bytes())
    return take, build_report(take)


def test_keys_paths_hits_and_rules_work(directed):
    take, report = directed
    assert (
        take.action_names(20) == ["action_150", "dodge"]
        and take.action_names(215)[1] == "run"
        and report.hits[0].landed
    )
    assert np.allclose(take.bodies[1].scene_points[229, 0, ::2], [4, -4], atol=1e-3)
    for body in ("monster", "hunter"):
        measures = {name: row[body] for name, row in report.measures.items()}
        assert measures["penetrating_frames"] == 0 and measures["bone_stretch"] < 1e-4
        assert measures["planted_share"] > 0.3


def test_planted_feet_hold(directed):
    assert max(directed[1].measures["planted_slide"].values()) < 0.05


def test_goals_are_the_next_keys_and_a_one_shot_rests_before_it_starts_again(rows):
    keys = [(0, "idle"), (70, "attack"), (101, "attack"), (132, "run")]
    _, action, pose = rows(frames=[0, 140], hunter={"actions": [{"frame": f, "action": a} for f, a in keys]})
    assert pose[:, TOKENS][:, 1].tolist() == [1] * 70 + ([493] * 26 + [1] * 5) * 2 + [379] * 9
    assert np.array_equal(action[1:, TOKENS], pose[:-1, TOKENS])
    goals = action[:, GOALS][:, 1]
    assert goals[[5, 20, 70, 80, 99, 120, 135]].tolist() == [1, 493, 493, 379, 493, 379, 379]
    assert np.array_equal(action[:, GOALS][:, 0], action[:, TOKENS][:, 0]), "the monster has no keys"


def test_without_rules_a_take_has_posegpts_own_pose_and_root(imported, rows):
    """Its last step is worked out again with no cache, from a seed, the 8 steps of lead-in and its own."""
    take, _, pose = rows(frames=[0, 12], lead_in=8)
    networks, errors, columns = imported.pair.networks, [], np.r_[POSE_COLUMNS, 0, 2, 162, 164]
    for seed in imported.pair.openings.numpy().copy():
        seed[:, TOKENS] = np.concatenate([seed[1:, TOKENS], [[body.actions.idle.id for body in imported.cast]]])
        outputs = networks.pose(torch.from_numpy(np.concatenate([seed, pose])[None])).detach().numpy()
        errors.append(np.abs(networks.restored(networks.posed(outputs))[0] - take.state[-1])[columns].max())
    assert min(errors) < 1e-5 < max(errors)


def test_turning_the_scene_turns_the_fight(rows):
    def played(monster, hunter):
        return rows(frames=[0, 20], monster={"start": {"at": monster}}, hunter={"start": {"at": hunter}})[0]

    one, other = played([0, 4], [0, -4]), played([4, 0], [-4, 0])
    assert np.array_equal(one.actions, other.actions) and np.allclose(
        one.state[:, :264], other.state[:, :264], atol=1e-4
    )


def test_edits_locks_and_variations(imported, hills):
    def fight(frame, **more):
        return parse_choreography(
            {"frames": [0, 130], "fps": 20, "hunter": {"actions": [{"frame": frame, "action": "heavy"}]}, **more}
        )

    snapshots = Snapshots()
    base, full = simulate(imported, fight(110), hills, snapshots=snapshots), simulate(imported, fight(100), hills)
    assert np.array_equal(simulate(imported, fight(100), hills, base=base, snapshots=snapshots).state, full.state)
    assert np.array_equal(base.state[:41], full.state[:41]) and not np.array_equal(base.state[:100], full.state[:100])
    locked = fight(100, locks=[{"frames": [50, 70], "take": "a"}])
    for take in simulate_variations(imported, locked, hills, [1, 2], sources={"a": base}):
        assert np.array_equal(take.bodies[1].scene_points[50:71], base.bodies[1].scene_points[50:71])


def test_a_renamed_action_keeps_its_number_and_can_become_an_attack(marionette, folder, tmp_path):
    pack = shutil.copytree(folder, tmp_path / "pack")
    for name, words in (("run", "already has"), ("action_9", "already has"), ("12", "no name"), ("a/b", "no name")):
        assert words in marionette("pack", "rename", pack, "hunter", 20, name)[2]
    assert marionette("pack", "rename", pack, "monster", 150, "Big Bite", "--role", "attack", "--seconds", 1)[0] == 0
    assert marionette("pack", "import", folder.with_name("download"), "-o", pack)[0] == 0
    actions = load_pack(pack).cast[0].actions
    assert (
        actions.find(150) is actions.find("action_150") is actions.find("big_bite")
        and actions.find(150).seconds == 1.25
    )
    (tmp_path / "a.json").write_text(
        '{"frames": [1, 130], "hits": [{"frame": 120, "by": "monster", "action": "big_bite"}]}'
    )
    status, _, errors = marionette("simulate", tmp_path / "a.json", "-o", tmp_path / "a.npz", "--pack", pack)
    assert status == 0 and "non-commercial" in errors and "landed" in marionette("report", tmp_path / "a.npz")[1]
