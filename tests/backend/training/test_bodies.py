"""`marionette train --body`."""

import json
import shutil

import pytest

from marionette_fights import api
from marionette_fights.backend.pack import DEFAULT_PACK, load_pack, pack_files
from marionette_fights.backend.world.take.take import save_take


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in pack_files(folder)}


def test_a_new_body_fights_the_others_and_leaves_them_as_they_were(marionette, shared, tmp_path):
    pack, rig = tmp_path / "pack", shared("monster/quaternius_velociraptor.glb")
    status, output, errors = marionette("train", "--body", "Stalker", rig, "-o", pack, "--minutes", 0.02)
    assert status == 0 and output.startswith("stalker: ") and "(attack)" in output, errors
    before, after = contents(DEFAULT_PACK), contents(pack)
    changed = {name for name in after if after[name] != before.get(name)}
    assert changed == {"pack.json", "bodies/stalker.json", "bodies/stalker.safetensors"} and set(before) < set(after)
    manifests = [json.loads(each["pack.json"]) for each in (before, after)]
    assert manifests[1] == manifests[0] | {"bodies": [*manifests[0]["bodies"], "stalker"]}
    assert list(tmp_path.iterdir()) == [pack]

    attack = load_pack(pack).kinds["stalker"].actions.with_role("attack")[0].name
    fighters = [{"body": "stalker", "actions": [{"frame": 5, "action": attack}]}, {"body": "wolf"}]
    take = api.simulate({"frames": [1, 20], "fighters": fighters}, pack=pack, device="cpu")
    assert take.action_names(10)[0] == attack


def test_a_new_pair_in_a_pack_keeps_all_its_bodies(marionette, take, tmp_path):
    pack = shutil.copytree(DEFAULT_PACK, tmp_path / "pack")
    save_take(take, tmp_path / "take.npz")
    assert marionette("train", "--takes", tmp_path / "take.npz", "-o", pack, "--minutes", 0.01)[0] == 0
    assert sorted(load_pack(pack).bodies) == ["dragon", "hunter", "monster", "raptor", "wolf"]
    for fight in ({}, {"fighters": [{"body": "wolf"}, {"body": "raptor"}]}):
        assert len(api.simulate({"frames": [1, 3], **fight}, pack=pack, device="cpu").frames) == 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        *((("--body", name, "a.glb"), "is no name for a body") for name in ("", "../wolf", "2nd", "a b", "x" * 33)),
        (("--body", "wolf"), "--body NAME FILE once for each body"),
        (("--body", "wolf", "a.glb", "--body", "Wolf", "b.glb"), "--body NAME FILE once for each body"),
        (("--body", "a", "a.glb", "--body", "b", "b.glb", "--moves", "a.json"), "--moves describes one body"),
        (("--body", "wolf", "a.glb", "--hunter", "b.glb"), "leave out the pair's rigs"),
        (("--body", "wolf", "missing.glb"), "missing.glb"),
    ],
)
def test_a_mistake_is_named_and_the_pack_is_kept(marionette, root, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    pack = shutil.copytree(root / "tests" / "formats" / "pack_1", tmp_path / "pack")
    before = contents(pack)
    status, _, errors = marionette("train", *arguments, "-o", pack)
    assert status == 2 and words in errors
    assert contents(pack) == before and list(tmp_path.iterdir()) == [pack]
