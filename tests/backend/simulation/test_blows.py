"""Contacts and what follows them, with the shipped bodies."""

import numpy as np
import pytest

from marionette_fights.backend.benchmark import blows, bodies
from marionette_fights.backend.progress import silent
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.world.choreography.choreography import Hit
from marionette_fights.backend.world.choreography.file import load_choreography
from marionette_fights.backend.world.planner.reach import out_of_reach
from marionette_fights.backend.world.report.report import build_report
from marionette_fights.backend.world.terrain.formats.loading import load_terrain
from marionette_fights.backend.world.terrain.terrain import Terrain

IDLE = [{"frame": 0, "action": "idle"}]


@pytest.fixture(scope="module")
def strike(play):
    def played(*hits, on="hunter", apart=4, last=130, terrain=None, keys=IDLE):
        fighters = [
            {"name": "a", "body": "hunter", "start": {"at": [0, -apart]}, "actions": IDLE},
            {"name": "b", "body": on, "start": {"at": [0, 0]}, "actions": keys},
        ]
        keyed = [{"frame": 60, "by": "a", "action": "stab", **hit} for hit in hits]
        return play(terrain, frames=[0, last], fighters=fighters, hits=keyed)

    return played


def test_random_keyed_blows_land_cleanly_or_are_reported(dynamics):
    found = blows.keyed_blows(dynamics, 8, silent)
    assert found["clean"] >= 0.75 and found["unreported"] == 0


@pytest.mark.parametrize("degrees", [0, 90, 225])
def test_the_hips_give_way_with_the_blow(dynamics, degrees):
    take = blows.struck_from(dynamics, "hunter", degrees, reaction="stagger")
    moved = (take.bodies[1].scene_points[96, 1] - take.bodies[1].scene_points[90, 1])[::2]
    blow = np.array(next(each for each in take.contacts if each.outcome == "stagger").direction)[::2]
    assert moved @ blow > 0.87 * np.linalg.norm(moved) * np.linalg.norm(blow) > 0.02


def test_a_knock_back_flies_at_g_and_lands_where_it_was_keyed(dynamics):
    found = blows.knock_back(dynamics, "hunter")
    assert found["miss"] < 0.2 and 0.8 < found["gravity"] < 1.2 and found["seconds"] > 0.4


def test_a_knock_back_stops_at_a_wall_and_goes_over_an_edge(strike):
    _, z = np.meshgrid(*[np.linspace(-12, 12, 97)] * 2)
    wall, edge = (
        strike({"knock_back": 5}, terrain=Terrain.from_heights(rise * (z < -2.5), (24, 24))).bodies[1].scene_points
        for rise in (3.0, -3.0)
    )
    assert wall[:, 0, 2].min() > -2.5 and wall[-1, 0, 1] == pytest.approx(0, abs=1e-3)
    assert edge[-1, 0, 1] == pytest.approx(-3, abs=1e-3) and np.diff(edge[:, 1, 1]).min() > -0.45


def test_a_parry_meets_the_blade_and_throws_the_attacker_back(strike):
    take = strike({"action": "slash", "reaction": "parry"})
    assert take.contacts[0].outcome == "parried" and take.contacts[0].part.startswith("weapon")
    assert build_report(take).hits[0].landed and take.action_names(64) == ["stagger", "parry"]


def test_a_keyed_reaction_does_not_play_if_the_blow_missed(strike):
    take = strike({"reaction": "knock_down"}, apart=40, last=80)
    assert not take.contacts and "knock_down" not in {take.action_names(frame)[1] for frame in take.frames}
    assert [problem.kind for problem in build_report(take).problems if problem.body == "b"] == []


def test_a_reaction_that_loses_to_a_key_is_reported_with_that_key(strike):
    take = strike({"reaction": "stagger"}, keys=[*IDLE, {"frame": 62, "action": "roll_back"}], last=80)
    assert ("lost_key", "b") in {(problem.kind, problem.body) for problem in build_report(take).problems}


def test_hit_stop_freezes_the_fight_and_a_combo_lands_twice(strike):
    take = strike({"action": "slash", "stop": 4}, {"frame": 86, "action": "backhand"}, on="monster", last=100)
    assert all(hit.landed for hit in build_report(take).hits)
    for played in take.bodies:
        assert (
            np.ptp(played.scene_points[60:65], axis=0).max() < 1e-3 < np.ptp(played.scene_points[64:67], axis=0).max()
        )


def test_a_part_out_of_reach_is_known_before_simulating(dynamics):
    cast = dynamics.bodies["wolf"].body, dynamics.bodies["monster"].body
    assert "cannot reach monster's head; aim at" in out_of_reach(Hit(1, "wolf", "bite", "head"), cast)
    assert out_of_reach(Hit(1, "wolf", "bite", "shin.L"), cast) is None


def test_in_a_hunt_everyone_attacks_and_reactions_follow_contacts(dynamics):
    found = bodies.group(dynamics, "hunt", 1, 25)
    assert found["fewest_attacks"] >= 1 and found["reactions"] > 0 and found["reactions_caused"] > 0.85


def test_the_demo_lands_every_hit(dynamics, root):
    fight = load_choreography(root / "scenes" / "showdown.json")
    take = simulate(dynamics, fight, load_terrain(fight.terrain, root / "scenes"))
    assert len(take.cast) == 3 and all(hit.landed for hit in build_report(take).hits)
    assert {"parried", "guarded", "knock_down", "death"} <= {contact.outcome for contact in take.contacts}


def test_a_part_that_is_just_out_of_reach_leans_into_the_hit(dynamics, root):
    """The example's uppercut has to reach the snout of a monster that stands tall."""
    take = simulate(dynamics, load_choreography(root / "scenes" / "duel.json"), Terrain.flat())
    assert all(hit.as_keyed for hit in build_report(take).hits)
