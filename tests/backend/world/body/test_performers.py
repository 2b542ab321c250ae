"""Rigs, weapons and clips as a choreography carries them, without Blender."""

import json
from dataclasses import replace

import numpy as np
import pytest

from marionette_fights import api
from marionette_fights.backend.errors import ChoreographyError
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.world.body.performers.fitted import read_fitted
from marionette_fights.backend.world.body.performers.skins import scattered, shortest_way
from marionette_fights.backend.world.body.performers.weapons import span_of
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.solver.figure import figure_of


@pytest.fixture
def sample(root):
    """A generated hunter that was exported while it rolled, and then read as a rig with a clip."""
    return json.loads((root / "tests" / "formats" / "performers_2.json").read_bytes())


def cast_of(**fields):
    return load_pack().cast_of(parse_choreography({"frames": [1, 9], "fighters": [{"body": "hunter", **fields}]}))


def test_a_stored_choreography_plays_without_its_files(sample, tmp_path):
    simulator = api.Simulator(device="cpu")
    api.save_take(simulator.simulate(sample), tmp_path / "take.npz")
    take = api.load_take(tmp_path / "take.npz")
    assert take.choreography.to_json() == sample and take.cast[0].scale == pytest.approx(0.8, abs=0.01)
    hips = take.bodies[0].scene_points[:40, 1]
    assert take.action_names(15)[0] == "tumble" and hips[:, 1].min() < 0.4 and np.ptp(hips[:, 2]) > 2
    assert api.report(take).hits[0].landed
    sample["fighters"][0]["actions"].append({"frame": 50, "action": "guard"})
    assert np.array_equal(simulator.simulate(sample, base=take).state, api.simulate(sample, device="cpu").state)


def test_a_weapon_has_its_length_and_sets_the_range():
    [dagger], [sword], [spear] = (cast_of(weapon=weapon) for weapon in ({"length": 0.6}, {}, {"length": 2.2}))
    assert [sum(span_of(each.skeleton)) for each in (dagger, spear)] == pytest.approx([0.6, 2.2], abs=0.03)
    short, usual, long = (each.actions.find("stab").range for each in (dagger, sword, spear))
    assert short + 0.3 < usual < long - 0.3 and spear.two_handed and not dagger.two_handed


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"weapon": 2}, "or null"),
        ({"weapon": {"length": 0}}, "from 0.05 to 20"),
        ({"weapon": {"object": "Axe"}}, "no `file`"),
        ({"body": "wolf", "weapon": {"length": 1}}, "holds no weapon"),
        ({"fitted_rig": "bm90IGEgcmln"}, "fitted rig is damaged"),
        ({"clips": [{"name": "flip"}]}, "has no motion"),
        ({"clips": [{"name": "free"}]}, "cannot be called"),
        ({"clips": [{"name": "flip"}, {"name": "Flip"}]}, "the name or the id"),
        ({"clips": [{"name": "flip", "loop": True, "impact": 3}]}, "cannot loop"),
    ],
)
def test_a_mistake_is_named(fields, message):
    with pytest.raises(ChoreographyError, match=message):
        cast_of(**fields)


def test_a_rig_with_a_cartoons_head_weighs_as_its_body_does(sample):
    rig = read_fitted(sample["fighters"][0]["fitted_rig"], "the rig")
    head = rig.names.index("head")
    swollen = [replace(each, radii=(0.4, 0.4)) if each.joint == head else each for each in rig.shapes]
    [plain], [cartoon] = cast_of(), cast_of(fitted_rig=replace(rig, shapes=tuple(swollen)).to_text())
    shares = []
    for balls in (figure_of(each.skeleton).balls for each in (plain, cartoon)):
        shares.append(np.bincount(balls["joint"], balls["mass"], len(rig.names)))
    assert max(each.radii[0] for each in cartoon.skeleton.shapes) == 0.4
    assert np.abs(shares[0] - shares[1]).max() < 0.04


def test_a_rig_that_was_fitted_to_another_body_is_refused(sample):
    with pytest.raises(ChoreographyError, match="fitted to another body than the wolf"):
        cast_of(body="wolf", fitted_rig=sample["fighters"][0]["fitted_rig"])


def test_the_shortest_way_to_a_surface_is_that_to_a_dense_scatter_of_it():
    random = np.random.default_rng(0)
    for _ in range(5):
        corners, points = random.normal(size=(30, 3)), random.normal(size=(20, 3)) + np.array([4, 0, 0])
        places = scattered(corners, np.arange(30).reshape(10, 3), 40_000)[0]
        nearest = np.linalg.norm(np.vstack([places, corners])[:, None] - points, axis=-1).min()
        assert nearest - 0.02 < np.linalg.norm(shortest_way(points, corners.reshape(10, 3, 3))) <= nearest + 1e-9
