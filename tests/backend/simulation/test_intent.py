"""Fighters with intent: ways of fighting, defence, styles, what blows do to them, their manners, and who wins."""

from dataclasses import replace

import numpy as np
import pytest

from marionette_fights.backend.benchmark import intent
from marionette_fights.backend.benchmark.targets import DUEL_TARGETS, LIMP, SAMENESS
from marionette_fights.backend.errors import ChoreographyError
from marionette_fights.backend.progress import silent
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.simulation.snapshots import Snapshots
from marionette_fights.backend.world.body.performers.outfit import is_clip
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.choreography.story import MannerKey, Outcome
from marionette_fights.backend.world.measures.intent import defended, in_exchanges, plays_of, sameness
from marionette_fights.backend.world.report.outcome_problems import outcome_problems
from marionette_fights.backend.world.take.take import CONDITIONS, Take
from marionette_fights.backend.world.terrain.terrain import Terrain

HURT, TIRED, WOUNDED, PART = range(len(CONDITIONS))
IDLE = [{"frame": 1, "action": "idle"}]


def hunter(name, at, **fields):
    return {"name": name, "body": "hunter", "start": {"at": at}, **fields}


def joint(take, body, name):
    return take.bodies[body].scene_points[:, take.cast[body].skeleton.names.index(name)]


def attacks(take, body):
    return [play.action for play in plays_of(take, body) if play.action.role == "attack"]


def test_duels_are_exchanges_of_blows_and_defences(dynamics):
    """The ways are pooled, since the forty contacts of one say little. The bench has each by itself."""
    found = [intent.duels(dynamics, way, 2, 45, silent) for way in intent.OUTFITS]
    assert all(figures["contacts_per_minute"] > 12 and figures["defended"] > 0.3 for figures in found), found
    for name, target in DUEL_TARGETS.items():
        assert target.is_met(np.mean([figures[name] for figures in found if name in figures])), (name, found)


@pytest.mark.parametrize(("way", "part"), [("fists", ("fist.", "toe.")), ("spear", ("weapon_tip", "toe."))])
def test_each_way_has_its_own_learned_attacks(dynamics, way, part):
    take = simulate(dynamics, intent.duel((way, way), 25, 0), Terrain.flat())
    chosen = attacks(take, 0) + attacks(take, 1)
    assert len(chosen) > 3 and all(way in each.ways and each.impact.part.startswith(part) for each in chosen)
    assert not any(map(is_clip, chosen))


def test_an_armed_fighter_can_be_keyed_to_punch_and_kick(play):
    hits = [{"frame": 60 * (1 + at), "by": "Ada", "action": name} for at, name in enumerate(("jab", "kick"))]
    take = play(frames=[1, 130], fighters=[hunter("Ada", [0, 0]), hunter("Bo", [0, 2], actions=IDLE)], hits=hits)
    landed = [take.choreography.frame_at(each.step) for each in take.contacts if each.by == 0]
    assert {60, 120} <= set(np.round(landed))


@pytest.mark.parametrize("way", ["fists", "sword", "spear"])
def test_no_two_plays_are_alike(dynamics, way):
    for name, degrees in intent.samenesses(dynamics, way).items():
        assert SAMENESS.is_met(degrees), (name, degrees)


def test_at_a_temperature_of_0_the_plays_are_alike(play):
    keys = [{"frame": frame, "action": "slash"} for frame in (30, 120, 210)]
    take = play(frames=[0, 260], temperature=0, fighters=[hunter("Ada", [0, 0], actions=keys)])
    assert sameness(take, 0, take.cast[0].actions.find("slash")).max() < 1


def test_the_measures_of_a_duel_can_fail(play):
    slashes = [{"frame": frame, "action": "slash"} for frame in (30, 120)]
    take = play(frames=[1, 170], fighters=[hunter("Ada", [0, 0], actions=slashes), hunter("Bo", [0, 2], actions=IDLE)])
    assert len(defended(take)) and not defended(take).any()
    assert len(in_exchanges(take)) >= 2 and not in_exchanges(take).any()


def test_a_target_begins_to_answer_a_keyed_blow_too_late(play):
    hit = {"frame": 90, "by": "Ada", "action": "heavy", "reaction": "stagger"}
    calm = [{"frame": 1, "aggression": 0}]
    fighters = [hunter("Ada", [0, 0], manners=calm), hunter("Bo", [0, 3], manners=calm)]
    take = play(frames=[1, 110], fighters=fighters, hits=[hit])
    assert [take.action_names(frame)[1] == "guard" for frame in (80, 88)] == [False, True]
    assert [each.outcome for each in take.contacts if each.outcome != "brushed"] == ["stagger"]


def test_a_bystander_steps_clear_of_a_monster_that_topples(play):
    def nearest(**keys):
        rex = {"name": "Rex", "body": "monster", "team": "a", "start": {"at": [0, 0], "heading": 0}}
        rex["actions"] = [*IDLE, {"frame": 20, "action": "death"}]
        take = play(frames=[1, 110], fighters=[rex, hunter("Ada", at, team="a", **keys)])
        trunk = take.bodies[0].scene_points[:, take.cast[0].skeleton.torso, ::2]
        return np.linalg.norm(trunk - take.bodies[1].scene_points[:, :1, ::2], axis=2)[30:].min(), take

    at = [40, 0]
    head = joint(nearest()[1], 0, "head")[-1]
    at = [1.15 * head[0], -1.15 * head[2]]
    assert nearest()[0] > nearest(actions=IDLE)[0] + 0.15


def test_blows_add_up_until_a_fighter_goes_down(play):
    hits = [{"frame": 70 * number, "by": "Ada", "action": "stab", "part": "chest"} for number in range(1, 9)]
    calm = [{"frame": 1, "aggression": 0}]
    take = play(
        frames=[1, 570], fighters=[hunter("Ada", [0, 0], manners=calm), hunter("Bo", [0, 3], manners=calm)], hits=hits
    )
    outcomes = [each.outcome for each in take.contacts if each.by == 0 and each.outcome != "brushed"]
    assert outcomes[0] == "flinch" and "knock_down" in outcomes[3:]
    assert take.conditions[:, 1, HURT].max() > 0.8 and take.conditions[-1, 0, TIRED] > 0.05


def test_a_cut_leg_stays_lame(play):
    hit = {"frame": 60, "by": "Ada", "action": "slash", "part": "shin.L", "reaction": "flinch"}
    take = play(frames=[1, 100], fighters=[hunter("Ada", [0, 0]), hunter("Bo", [0, 3], actions=IDLE)], hits=[hit])
    _, _, wounded, part = take.conditions[-1, 1]
    assert wounded > 0.1 and take.cast[1].skeleton.names[int(part)] == "shin.L"


@pytest.mark.parametrize("name", ["hunter", "monster", "raptor", "wolf"])
def test_a_wounded_leg_bears_less_in_every_gait(dynamics, name):
    for gait, ratio in intent.limps(dynamics, dynamics.bodies[name].body).items():
        assert LIMP.is_met(ratio), (gait, ratio)


@pytest.mark.parametrize(
    ("manner", "least", "most"), [("tired", -0.4, -0.05), ("wounded", -0.4, -0.05), ("proud", 0, 0.1)]
)
def test_a_manner_shows_from_its_key_over_any_action(play, manner, least, most):
    def head(*manners):
        fighter = hunter("Ada", [0, 0], actions=[{"frame": 1, "action": "guard"}], manners=list(manners))
        return joint(play(frames=[1, 120], fighters=[fighter]), 0, "head")[:, 1]

    rise = head({"frame": 70, manner: 1}) - head()
    assert not rise[:35].any() and least < rise[-1] < most


def test_aggression_sets_how_often_a_fighter_attacks(play):
    def count(aggression):
        ada = hunter("Ada", [0, 0], manners=[{"frame": 1, "aggression": aggression}])
        return len(attacks(play(frames=[1, 1200], fighters=[ada, hunter("Bo", [0, 3], actions=IDLE)]), 0))

    assert 0 == count(0) < count(0.15) < count(1) * 0.75


@pytest.mark.parametrize("seed", range(8))
def test_the_keyed_side_wins_on_time(dynamics, seed):
    take = simulate(dynamics, intent.fight_with_outcome(list(dynamics.bodies), seed), Terrain.flat())
    assert abs(intent.seconds_late(take)) <= intent.ON_TIME and not outcome_problems(take)


def test_an_outcome_that_the_keys_forbid_is_listed(play):
    path = [{"frame": 1, "at": [0, 60]}, {"frame": 150, "at": [0, 70]}]
    fighters = [hunter("Ada", [0, 0]), {"name": "Bo", "body": "hunter", "path": path}]
    [problem] = outcome_problems(play(frames=[1, 150], fighters=fighters, outcome={"winner": "ada", "frame": 60}))
    assert (problem.kind, problem.body, problem.frames) == ("missed_outcome", "Bo", (60, 120))


def test_if_the_finishing_blow_misses_the_next_one_that_lands_kills(play):
    fighters = [hunter("Ada", [0, 0]), hunter("Bo", [0, 6], manners=[{"frame": 1, "aggression": 0}])]
    take = play(frames=[1, 600], fighters=fighters, outcome={"winner": "Ada", "frame": 3})
    [kill] = [each for each in take.contacts if each.outcome == "death"]
    last = plays_of(take, 1)[-1]
    assert kill.step > 20 and last.action.role == "death" and 0 < last.first - kill.step <= 2


def test_a_keyed_death_is_not_dealt_twice(play):
    hit = {"frame": 60, "by": "Ada", "action": "stab", "reaction": "death"}
    fighters = [hunter("Ada", [0, 0]), hunter("Bo", [0, 3])]
    take = play(frames=[1, 200], fighters=fighters, hits=[hit], outcome={"winner": "Ada", "frame": 180})
    assert not [play for play in plays_of(take, 0) if play.action.role == "attack" and play.first > 60]


@pytest.mark.parametrize(
    ("fields", "manner", "words"),
    [
        ({"outcome": {"winner": "Eve", "frame": 5}}, {"tired": 1}, "no team or fighter 'Eve'"),
        ({}, {"wounded": 1, "part": "shin"}, "no joint 'shin'"),
        ({}, {"part": "shin.L", "tired": 1}, "a `part` but no `wounded`"),
        ({}, {}, "it keys nothing"),
        ({}, {"proud": 2}, "proud"),
    ],
)
def test_a_wrong_key_is_named(play, fields, manner, words):
    fighters = [hunter("Ada", [0, 0], manners=[{"frame": 1, **manner}]), hunter("Bo", [0, 3])]
    with pytest.raises(ChoreographyError, match=words):
        play(frames=[1, 10], fighters=fighters, **fields)


@pytest.mark.parametrize("way", ["fists", "shield"])
def test_a_partial_run_equals_a_full_one_after_a_manner_or_an_outcome(dynamics, way):
    snapshots, flat, first = Snapshots(), Terrain.flat(), intent.duel((way, "sword"), 22, 3)
    base = simulate(dynamics, first, flat, snapshots=snapshots)
    for edited in (
        first.with_track(0, manners=(MannerKey(400, tired=1.0),)),
        replace(first, outcome=Outcome("A", 640)),
    ):
        partial, full = (
            simulate(dynamics, edited, flat, base=base, snapshots=snapshots),
            simulate(dynamics, edited, flat),
        )
        assert np.array_equal(partial.state[:180], base.state[:180]) and not np.array_equal(full.state, base.state)
        for name in ("state", "conditions", "styles"):
            assert np.array_equal(getattr(partial, name), getattr(full, name))


def test_conditions_and_styles_are_stored_and_a_run_goes_on_from_them(dynamics):
    fight = intent.duel(("sword", "sword"), 20, 1)
    base = Take.from_bytes(simulate(dynamics, fight, Terrain.flat()).to_bytes())
    longer = simulate(dynamics, replace(fight, frames=(0, 603)), Terrain.flat(), base=base)
    assert base.conditions[-2, :, HURT].max() > 0.05 and np.abs(base.styles[..., 2:]).max() > 0.5
    assert longer.conditions[len(base.state) - 1] == pytest.approx(base.conditions[-1], abs=0.01)


def test_the_monster_charges(play):
    take = play(frames=[1, 150], fighters=[{"body": "monster", "actions": [{"frame": 1, "action": "charge"}]}])
    assert np.linalg.norm(np.diff(take.bodies[0].scene_points[-31::30, 0], axis=0)) > 4


@pytest.mark.parametrize("body", ["monster", "raptor", "wolf"])
def test_a_beast_flinches_to_the_side_that_it_is_struck_to(play, body):
    def thrown(x):
        beast = {"name": "Rex", "body": body, "start": {"at": [0, 0], "heading": 0}, "actions": IDLE}
        beast["headings"] = [{"frame": 1, "heading": 0}, {"frame": 80, "heading": 0}]
        hit = {"frame": 50, "by": "Ada", "action": "stab", "reaction": "flinch"}
        take = play(frames=[1, 70], fighters=[beast, hunter("Ada", [x, 0])], hits=[hit])
        head = joint(take, 0, "head")[:, 0] - joint(take, 0, "hips")[:, 0]
        return head[57] - head[48]

    assert thrown(3.5) < -0.05 and thrown(-3.5) > 0.05


def test_the_story_survives_its_file():
    story = {"manners": [{"frame": 4, "wounded": 0.7, "part": "shin.L"}], "shield": True, "weapon": {"kind": "spear"}}
    fighters = [hunter("Ada", [0, 0], team=7, **story), hunter("Bo", [0, 3])]
    fight = parse_choreography({"frames": [1, 9], "fighters": fighters, "outcome": {"winner": 7, "frame": 8}})
    assert fight.to_json()["version"] == 3 and parse_choreography(fight.to_json()) == fight
