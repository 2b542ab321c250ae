"""What extras do, measured on the take."""

from dataclasses import replace

import numpy as np
import pytest

from marionette_fights.backend.errors import ChoreographyError
from marionette_fights.backend.simulation.battles import battle_of
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.world.body.skeleton import HIPS
from marionette_fights.backend.world.choreography.crowds import Leaver
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.geometry.axes import to_blender
from marionette_fights.backend.world.measures.crowds import blow_gaps, crowd_measures, motion_of
from marionette_fights.backend.world.measures.skin import ground_distance
from marionette_fights.backend.world.take.battle import OUTCOMES
from marionette_fights.backend.world.terrain.formats.loading import load_terrain
from marionette_fights.backend.world.terrain.source import TerrainSource
from marionette_fights.backend.world.terrain.terrain import Terrain
from marionette_fights.backend.world.terrain.village import village


def crowd(name="Red", y=4, **fields):
    return {"name": name, "body": "hunter", "count": 4, "area": [[-3, y - 1], [3, y + 1]], **fields}


def battle(dynamics, crowds, terrain=None, last=60, **fields):
    choreography = parse_choreography({"frames": [1, last], "crowds": crowds, **fields})
    return battle_of(dynamics, choreography, terrain or Terrain.flat())


def test_they_fight_on_planted_feet_and_keep_apart_and_out_of_what_they_avoid(skirmish):
    measures = crowd_measures(skirmish)
    assert list(measures) == ["Red", "Blue"]
    for own in measures.values():
        assert own["fought"] >= 0.8 and own["in_avoid"] == 0
        assert own["slide"] < 0.03 and own["overlapping_frames"] < 0.01


def test_the_measures_notice_extras_that_slide_overlap_and_trespass(skirmish):
    roots = skirmish.battle.roots.copy()
    roots[:, 0] = roots[:, 1]
    roots[:, 2, 0] += np.linspace(0, 20, len(roots))
    roots[:, 3] = 6, 0, 0
    red = crowd_measures(replace(skirmish, battle=replace(skirmish.battle, roots=roots)))["Red"]
    assert red["slide"] > 0.03 and red["overlapping_frames"] > 0.05 and red["in_avoid"] >= 1


def test_their_blows_touch(skirmish):
    gaps = blow_gaps(skirmish)
    assert len(gaps) > 15 and np.mean(gaps < 0.03) >= 0.9
    teams = skirmish.battle.crowds
    assert (teams[skirmish.battle.blows["by"]] != teams[skirmish.battle.blows["on"]]).all()


def test_they_go_round_the_wall(skirmish):
    x, y, _ = np.moveaxis(to_blender(skirmish.battle.roots), -1, 0)
    assert not ((x > -4.2) & (x < -0.8) & (np.abs(y) < 0.35)).any()
    assert (np.abs(y).min(0) < 2).mean() > 0.7


def test_the_dead_stay_down_on_the_ground_each_in_its_own_pose(skirmish):
    battle, last = skirmish.battle, len(skirmish.battle.roots) - 1
    deaths = battle.blows[(battle.blows["outcome"] == OUTCOMES.index("death")) & (battle.blows["step"] < last - 50)]
    assert len(deaths) >= 2
    poses = []
    for blow in deaths:
        lying = motion_of(skirmish, skirmish.extras[blow["on"]], np.array([blow["step"] + 50.0, last]))
        assert np.array_equal(*lying.points) and lying.points[0, HIPS, 1] < 0.3
        assert -0.05 < ground_distance(lying, skirmish.terrain)[0] < 0.02
        assert not ((battle.blows["by"] == blow["on"]) & (battle.blows["step"] > blow["step"])).any()
        poses.append(lying.pose.rotations[0, HIPS + 1 :])
    assert np.degrees(2 * np.arccos(np.abs((poses[0] * poses[1]).sum(1)).clip(0, 1))).mean() > 8


def test_they_differ_in_size_and_timing(skirmish):
    battle = skirmish.battle
    sets_off = (np.abs(battle.roots - battle.roots[0]).max(2) > 0.4).argmax(0)
    assert np.ptp(battle.sizes) > 0.08 and len(set(sets_off)) > 6 and len(set(battle.progress[0])) == len(battle)


def test_an_edit_of_the_named_fighters_keeps_the_battle_without_playing_it(dynamics, skirmish, skirmish_fields, walled):
    hit = {"frame": 325, "by": "Ada", "action": "slash", "stop": 3}
    crowds = [{**each, "name": each["name"] + "s"} for each in skirmish_fields["crowds"]]
    edited = parse_choreography({**skirmish_fields, "hits": [hit], "crowds": crowds})
    stages = set()
    take = simulate(dynamics, edited, walled, lambda stage, _: stages.add(stage), base=skirmish)
    assert take.battle is skirmish.battle and "Simulating crowds" not in stages and take.extras[0].name == "Reds 1"
    assert simulate(dynamics, edited, walled, base=take, known_battle=take.battle.key).battle is None


def test_a_battle_is_the_same_beside_any_named_fighters_and_follows_its_seed(dynamics):
    crowds = [crowd(), crowd("Blue", -4)]
    first = battle(dynamics, crowds, last=20)
    beside_others = battle(dynamics, crowds, last=20, fighters=[{"body": "wolf"}])
    assert np.array_equal(first.troops[0].turns, beside_others.troops[0].turns) and first.key == beside_others.key
    other_seed = battle(dynamics, crowds, last=20, seed=1)
    assert other_seed.key != first.key and not np.allclose(other_seed.roots, first.roots)


def test_an_extra_that_leaves_changes_nothing_before_then(dynamics, skirmish, walled):
    red, blue = skirmish.choreography.crowds
    edited = replace(skirmish.choreography, frames=(1, 61), crowds=(replace(red, leavers=(Leaver(3, 46),)), blue))
    without = battle_of(dynamics, edited, walled)
    assert without.numbers[:3].tolist() == [1, 2, 4]
    assert np.array_equal(without.roots[:31], np.delete(skirmish.battle.roots[:31], 2, axis=1))


def test_without_aggression_they_wait_until_its_next_key(dynamics):
    manners = [{"frame": 1, "aggression": 0}, {"frame": 46, "aggression": 0.8}]
    played = battle(dynamics, [crowd(y=9, manners=manners), crowd("Blue", -9, manners=manners[:1])], last=90)
    moved = np.abs(played.roots - played.roots[0]).max(2)
    assert moved[30].max() < 0.5 and moved[-1, :4].min() > 1.5 and moved[-1, 4:].max() < 0.5


def test_creatures_fight_on_hills(dynamics, hills):
    played = battle(
        dynamics,
        [crowd(body="wolf", count=4, area=[[-6, 3], [6, 5]]), crowd("Blue", -3, body="raptor", count=1)],
        hills,
        150,
    )
    assert set(played.crowds[played.blows["by"]]) == {0, 1}
    assert np.abs(hills.ground(played.roots, played.roots[..., 1]).height - played.roots[..., 1]).max() < 0.05


def test_the_501st_fighter_is_refused():
    parse_choreography({"frames": [1, 2], "crowds": [crowd(count=498)]})
    with pytest.raises(ChoreographyError, match=r"there are 501 fighters, 499 of them extras.* 500 at most; remove 1"):
        parse_choreography({"frames": [1, 2], "crowds": [crowd(count=400), crowd("Blue", count=99)]})


@pytest.mark.parametrize(
    ("crowds", "message"),
    [
        ([crowd(count=60)], r"Red: 60 extras do not fit its area, which has open ground for 2\d"),
        ([crowd(avoid=[{"at": [0, 4], "radius": 5}])], "Red: 4 extras do not fit.* for 0;"),
        ([crowd(count=20), crowd("Blue", count=20)], "Blue: 20 extras do not fit"),
        ([crowd(), crowd("Blue", 900)], "spread over 898 m"),
        ([crowd(body="hunterr")], "Red: the pack has no body 'hunterr'"),
        ([crowd(), crowd("RED")], "has the name of a fighter or another crowd"),
        ([crowd(weapon={"kind": "bow"})], "extras cannot shoot"),
        ([crowd(leavers=[{"number": 5, "frame": 1}])], "cannot have 5 among its `leavers`"),
    ],
)
def test_a_crowd_that_cannot_be_played_is_refused(dynamics, crowds, message):
    with pytest.raises(ChoreographyError, match=message):
        battle(dynamics, crowds)


def test_a_crowd_off_the_terrain_is_refused(dynamics, walled):
    with pytest.raises(ChoreographyError, match="open ground for 0"):
        battle(dynamics, [crowd(y=60)], walled)


def test_the_village_of_the_scenes_is_the_one_that_is_built(root):
    shipped, built = load_terrain(TerrainSource("village.obj"), root / "scenes"), village()
    assert np.allclose(shipped.vertices[shipped.triangles], built.vertices[built.triangles], atol=1e-4)
