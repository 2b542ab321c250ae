import json
import re

import numpy as np
import pytest

from marionette_fights import api

FIGHT = {"frames": [1, 60], "monster": {"actions": [{"frame": 10, "action": "roar"}]}}


@pytest.fixture(scope="module")
def simulator():
    return api.Simulator(device="cpu")


def test_a_file_gives_the_commands_take_from_any_folder(simulator, marionette, root, tmp_path):
    (tmp_path / "ground.png").write_bytes((root / "scenes" / "hills.png").read_bytes())
    fight = {**FIGHT, "terrain": {"file": "ground.png", "size": [60, 60], "height": 3}}
    (tmp_path / "fight.json").write_text(json.dumps(fight))
    assert (
        marionette("simulate", tmp_path / "fight.json", "-o", tmp_path / "a.npz", "--seed", 4, "--device", "cpu")[0]
        == 0
    )
    api.save_take(simulator.simulate(str(tmp_path / "fight.json"), seed=4), str(tmp_path / "b.npz"))
    ours, theirs = (api.load_take(tmp_path / name) for name in ("b.npz", "a.npz"))
    assert not ours.terrain.is_flat and ours.choreography.seed == 4 and np.array_equal(ours.state, theirs.state)
    assert api.report(ours) == api.report(theirs)


def test_an_edit_keeps_the_rows_before_it_and_equals_a_full_run(simulator):
    base, edited = simulator.simulate(FIGHT), {**FIGHT, "hunter": {"actions": [{"frame": 50, "action": "roll"}]}}
    shares = []
    partial = simulator.simulate(edited, base=base, progress=lambda stage, share: shares.append(stage))
    assert partial.action_names(52)[1] == "roll" and 0 < shares.count("Simulating") < 20
    assert np.array_equal(partial.state, api.simulate(edited, device="cpu").state)


def test_variations_on_terrain_that_is_given(simulator):
    ground = api.Terrain.from_heights(np.full((2, 2), 5.0), (80, 80))
    takes = simulator.variations({**FIGHT, "terrain": {"file": "missing.png"}}, range(2), terrain=ground)
    assert [take.choreography.seed for take in takes] == [0, 1] and np.allclose(takes[1].origins[:, 1], 5)
    assert simulator.variations(FIGHT, []) == []
    assert "roar" in [action.name for action in simulator.actions["monster"]]


@pytest.mark.parametrize(
    ("fight", "options", "cause"),
    [
        ("missing.json", {}, "missing.json"),
        ([1, 60], {}, "not a list"),
        (FIGHT, {"seed": -1}, "seed"),
        ({**FIGHT, "hunter": {"actions": [{"frame": 1, "action": "slsh"}]}}, {}, "did you mean 'slash'"),
    ],
)
def test_mistakes_name_their_cause(simulator, fight, options, cause):
    with pytest.raises(api.MarionetteError, match=re.escape(cause)):
        simulator.simulate(fight, **options)


def test_a_take_names_no_folder_of_this_computer(simulator, root, tmp_path):
    terrain = {"file": str(root / "scenes" / "hills.png"), "size": [96, 96], "height": 4.5}
    api.save_take(simulator.simulate({"frames": [1, 5], "terrain": terrain}), tmp_path / "a.npz")
    locked = {"frames": [1, 5], "terrain": terrain, "locks": [{"frames": [1, 2], "take": str(tmp_path / "a.npz")}]}
    api.save_take(simulator.simulate(locked), tmp_path / "b.npz")
    stored = api.load_take(tmp_path / "b.npz").choreography
    assert (stored.terrain.file, stored.locks[0].take) == ("hills.png", "a.npz")
