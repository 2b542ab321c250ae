"""Files that earlier releases wrote. They must go on opening, so they are never rewritten."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from marionette_fights.backend.loading import load_dynamics
from marionette_fights.backend.observation.embedded import EmbeddedPainter
from marionette_fights.backend.observation.style import Style
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.painting.painters import paint_frames
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.training.clips.suggesting import read_suggestions
from marionette_fights.backend.world.body.bodies import layout_of
from marionette_fights.backend.world.body.bridge import pose_points, world_points
from marionette_fights.backend.world.choreography.choreography import Choreography
from marionette_fights.backend.world.choreography.file import load_choreography, parse_choreography
from marionette_fights.backend.world.planner.fight_files import load_sources
from marionette_fights.backend.world.report.report import build_report
from marionette_fights.backend.world.take.take import load_take
from marionette_fights.backend.world.terrain.terrain import Terrain

HERE = Path(__file__).parent


def test_choreography_and_take_1():
    take = load_take(HERE / "take_1.npz")
    assert take.choreography == load_choreography(HERE / "choreography_1.json")
    assert take.action_names(4) == ["roar", "roll"]
    assert build_report(take).measures["bone_stretch"]["hunter"] == pytest.approx(0, abs=1e-5)
    for body, played in zip(take.cast, take.bodies, strict=True):
        assert np.allclose(pose_points(body.skeleton, played.scene_pose), played.scene_points)


def test_a_choreography_with_a_lock_and_a_take_with_network_outputs():
    choreography = load_choreography(HERE / "locked_1.json")
    [source] = load_sources(choreography, HERE).values()
    assert (choreography.locks[0].body, choreography.rerolls[0].seed) == ("monster", 7)
    assert choreography.monster.headings[0].heading == 20 and source.network_outputs.raw_pose.shape == (
        len(source.state),
        258,
    )


@pytest.mark.parametrize("name", ["pack_1", "imported_pack_1"])
def test_pack_1(name):
    """They have tiny untrained networks. The second is imported from a download that `tiny_release` wrote."""
    dynamics = load_dynamics(load_pack(HERE / name), torch.device("cpu"))
    assert simulate(dynamics, Choreography((1, 4)), Terrain.flat()).state.shape == (3, 276)


def test_released_actions_and_bones_keep_their_names_and_ids(cast):
    for released, body in zip(load_pack(HERE / "pack_1").cast, cast, strict=True):
        assert {(a.id, a.name) for a in released.actions} <= {(a.id, a.name) for a in body.actions}
        assert released.skeleton.names == body.skeleton.names


def test_painter_2():
    """It has a tiny network, trained for a few seconds, and one look, whose ground is blue."""
    painter, take = EmbeddedPainter(HERE / "painter_2", torch.device("cpu")), load_take(HERE / "take_1.npz")
    [picture] = paint_frames(painter, take, [1], style=Style(look="sample", size=(64, 36)))
    red, green, blue = np.median(picture[-4:], (0, 1))
    assert picture.shape == (36, 64, 3) and blue > 1.5 * max(red, green)


def test_painter_1():
    """Its UNet is tiny and untrained. The picture beside it is what the release painted with it."""
    painter, take = EmbeddedPainter(HERE / "painter_1", torch.device("cpu")), load_take(HERE / "take_1.npz")
    [picture] = paint_frames(painter, take, [1], style=Style(look="sample", size=(128, 72)))
    assert np.abs(picture - np.array(Image.open(HERE / "painter_1_frame.png"), float)).mean() < 1


def test_take_2():
    take = load_take(HERE / "take_2.npz")
    assert take.names == ("Ada", "Fang") and take.action_names(30) == ["slash", "flinch"]
    assert [(each.part, each.outcome) for each in take.contacts] == [("snout", "flinch")]
    assert build_report(take).hits[0].landed
    for body, played in zip(take.cast, take.bodies, strict=True):
        assert pose_points(body.skeleton, played.pose) == pytest.approx(played.points, abs=1e-5)
        assert np.allclose(pose_points(body.skeleton, played.scene_pose), played.scene_points)


@pytest.mark.parametrize("name", ["locked_1.json", "locked_2.json"])
def test_a_released_lock_plays_exactly(dynamics, name):
    choreography = load_choreography(HERE / name)
    sources = load_sources(choreography, HERE)
    take = simulate(dynamics, choreography, Terrain.flat(), sources=sources)
    [lock], [source] = choreography.locks, sources.values()
    held = [place for place, fighter in enumerate(take.names) if lock.holds(fighter)]
    assert held
    for place, frame in product(held, range(lock.frames[0], lock.frames[1] + 1)):
        ours, theirs = (each.bodies[place].scene_points[each.row_of(frame)] for each in (take, source))
        assert np.array_equal(ours, theirs)


def test_pack_2():
    """It has the pair of `pack_1`, and one body with tiny untrained networks of its own."""
    dynamics = load_dynamics(load_pack(HERE / "pack_2"), torch.device("cpu"))
    fight = parse_choreography({"frames": [1, 4], "fighters": [{"body": "dog"}]})
    assert simulate(dynamics, fight, Terrain.flat()).state.shape == (3, 126)


def test_take_3():
    """Its steps are stored as poses, and the state is derived from them."""
    take = load_take(HERE / "take_3.npz")
    assert take.names == ("Ada", "Fang") and take.action_names(30)[0] == "slash"
    assert {"rotations_fighter_0", "hips_fighter_0"} <= set(np.load(HERE / "take_3.npz").files)
    for index, (body, played) in enumerate(zip(take.cast, take.bodies, strict=True)):
        assert pose_points(body.skeleton, played.pose) == pytest.approx(played.points, abs=1e-5)
        rebuilt = world_points(take.state, take.origins[index], index, layout_of(take.cast))
        assert rebuilt == pytest.approx(played.points, abs=1e-4)


def test_choreography_3():
    choreography = load_choreography(HERE / "choreography_3.json")
    assert (choreography.weights, choreography.hits[0].to, choreography.hits[0].hold) == ((0.6, 1.0), (4, -2), 12)
    assert choreography.hits[0].speeds == (0.8, 1.5, 1)
    assert (choreography.props[0].mass, choreography.hits[1].prop, choreography.tracks[0].disarmed) == (3, "Stool", 90)
    assert choreography.to_json()["version"] == 3 and parse_choreography(choreography.to_json()) == choreography


def test_version_3_with_a_grab_a_flight_and_a_crowd():
    choreography, take = load_choreography(HERE / "battle_3.json"), load_take(HERE / "battle_3.npz")
    assert take.choreography == choreography and choreography.tracks[2].path[0].fly
    assert [(grab.grip, grab.has_held) for grab in take.grabs] == [("throat", True)]
    assert [extra.name for extra in take.extras] == ["Red 1", "Red 2"]
    spelled_out = np.load(HERE / "battle_3.npz")["scene_extra_0_2"]
    assert take.motion_of("Red 2").scene_points[:, : spelled_out.shape[1]] == pytest.approx(spelled_out, abs=1e-3)
    assert take.aloft[:, 2, 0].all()


def test_pack_3():
    """It is `pack_2` with a PoseGPT that reads a style and its last pose, and with three performances of a flinch."""
    dynamics = load_dynamics(load_pack(HERE / "pack_3"), torch.device("cpu"))
    dog = {"body": "dog", "actions": [{"frame": 1, "action": "flinch"}]}
    take = simulate(dynamics, parse_choreography({"frames": [1, 4], "fighters": [dog]}), Terrain.flat())
    assert take.state.shape == (3, 126) and len(take.cast[0].actions.find("flinch").marks) == 3


@pytest.mark.parametrize(("name", "found"), [("moves_1.json", []), ("moves_2.json", ["jab", "steps"])])
def test_moves(name, found):
    chosen = read_suggestions(HERE / name)
    assert [(move.name, move.impact) for move in chosen.moves] == [("idle", None), ("bite", 0.4)]
    assert [each.kind for each in chosen.found or ()] == found
