"""The keys that beats become, and the fights that those play."""

import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.benchmark.hand_over.beat_lists import BEAT_LISTS
from marionette_fights.backend.benchmark.hand_over.beats import judge, split_list
from marionette_fights.backend.errors import ChoreographyError
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.simulation.simulate import simulate
from marionette_fights.backend.world.beats.draft import draft_fight
from marionette_fights.backend.world.beats.lines import lines_of_text
from marionette_fights.backend.world.choreography.choreography import ActionKey, Fighter, Start
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.planner.action_keys import keyed_cues
from marionette_fights.backend.world.planner.hits import wind_up
from marionette_fights.backend.world.terrain.terrain import Terrain

PACK = load_pack()
CAST = "Cast: Ada is a hunter, Rex is a monster\n"
SAFE_BEATS = [
    "Rex roars",
    "Ada backpedals",
    "Ada rolls left",
    "Ada slashes Rex",
    "Ada backhands Rex, who falls",
    "Rex bites Ada, who dodges",
    "Rex swipes Ada, who parries",
    "Rex stomps Ada, who blocks",
    "Rex tail sweeps Ada, who falls",
]


def drafted(text, **options):
    return draft_fight(lines_of_text(text), PACK.kinds, **options)


def test_grabs_throws_and_rides_are_keyed_and_take_hold(dynamics):
    draft = drafted(
        "Cast: Ada and Bo are hunters, Rex is a monster\nAda seizes Bo by the neck for 1 s\nThen Ada shoves Bo\n"
        "Bo gets up\nRex grabs Bo in its jaws, and throws him\nAda rode Rex for 2 seconds\nRex roars"
    )
    grabs = draft.choreography.grabs
    assert [(each.by, each.on, each.grip, each.throw, bool(each.to)) for each in grabs] == [
        ("Ada", "Bo", "throat", "shove", True),
        ("Rex", "Bo", "jaws", None, True),
        ("Ada", "Rex", "ride", None, False),
    ]
    assert [last - first for first, last in (each.frames for each in grabs)] == [30, 60, 60] and not draft.warnings
    assert grabs[2].frames[0] < draft.beats[-1].frame < grabs[2].frames[1], "a mount goes on under its rider"
    assert [each.fate for each in simulate(dynamics, draft.choreography, Terrain.flat()).grabs] == ["held"] * 3
    with pytest.raises(ChoreographyError, match="is in another grab until frame"):
        drafted(CAST + "0:05 Rex grabs Ada\n0:06 Rex grabs Ada")


@given(st.lists(st.sampled_from(SAFE_BEATS), min_size=1, max_size=8), st.sampled_from([23.976, 25, 30, 60]))
def test_untimed_beats_come_in_order_and_no_key_replaces_another(beats, fps):
    draft = drafted(CAST + "\n".join(beats), fps=fps, first_frame=-20)
    fight = parse_choreography(draft.choreography.to_json())
    cast = PACK.cast_of(fight)
    frames = [beat.frame for beat in draft.beats]
    assert len(frames) == len(beats) and frames == sorted(set(frames)) and frames[-1] < fight.frames[1]
    assert not [warning for warning in draft.warnings if warning.startswith("line")]
    for hit in fight.hits:
        begins, _ = wind_up(fight, cast, hit)
        cues = keyed_cues(fight, cast, cast[fight.names.index(hit.by)])
        assert [cue.action.name for step, cue in cues.items() if begins <= step <= fight.step_at(hit.frame)] == [
            hit.action
        ]


def test_a_tight_time_is_kept_and_warned_of():
    draft = drafted(CAST + "Rex roars\nAda rolls\n0:02 Rex bites Ada")
    assert draft.beats[0].frame < draft.beats[1].frame < draft.beats[2].frame == 61
    assert any(each.startswith("line 4: it cuts") and "roar of line 2" in each for each in draft.warnings)
    assert "may not get there in time" in drafted(CAST + "0:00.5 Rex bites Ada").warnings[0]
    assert "cannot reach" in drafted(CAST + "Rex stomps Ada on the head").warnings[0]


@pytest.mark.parametrize(
    ("beats", "message"),
    [
        ("0:05 Rex roars\n0:02 Ada rolls", "line 3.*before that of line 2"),
        ("0:01 Ada rolls\n0:01 Ada dies", "line 3.*on frame 31 too"),
        ("Ada rolls\nRex roars\n0:00 Ada dies", "line 4.*no room"),
        ("Ada stabs Rex, who dies\nRex roars", "line 3: Rex died on line 2"),
        ("Ada dies\nRex bites Ada", "line 3: Ada died on line 2"),
        ("Rex roars\nAda gets up", "line 3: Ada is not down"),
        ("Rex roars\n" * 600, "over 30 minutes"),
    ],
    ids=range(7),
)
def test_beats_that_cannot_follow_one_another_are_refused(beats, message):
    with pytest.raises(ChoreographyError, match=message):
        drafted(CAST + beats)


def test_existing_fighters_keep_their_places_and_only_those_named_get_keys():
    def first_hit(metres):
        fighters = [
            Fighter(name="Ada", body="hunter", team="blue", start=Start((0, 0)), actions=(ActionKey(3, "roll"),)),
            Fighter(name="Rex", body="monster", scale=1.5, start=Start((0, metres))),
            Fighter(name="Fang", body="wolf", start=Start((9, 9))),
        ]
        fight = drafted("Ada slashes Rex", fighters=fighters, first_frame=500).choreography
        assert [replace(each, actions=(), targets=()) for each in fight.fighters[1:]] == fighters[1:]
        assert fight.fighters[0].team == "blue" and not fight.fighters[2].actions
        assert min(key.frame for key in fight.fighters[0].actions) == 500
        return fight.hits[0].frame

    assert 500 < first_hit(5) < first_hit(30) - 90


@pytest.fixture(scope="module")
def played(dynamics):
    def play(number):
        text, expected = split_list(BEAT_LISTS[number])
        return simulate(dynamics, drafted(text).choreography, Terrain.flat()), expected

    return play


def test_a_fall_lasts_until_its_get_up(played):
    take, expected = played(9)
    assert judge(take, expected).failed == ()
    rises = next(key.frame for key in take.choreography.fighters[1].actions if key.action == "get_up")
    assert take.action_names(rises - 10) == ["back_step", "death"]


def test_the_example_plays_as_written_and_the_judge_can_tell(played):
    take, expected = played(0)
    verdict = judge(take, expected)
    assert verdict.failed == () and verdict.unwritten_blows == 0
    roar, bite, slash, stab = expected
    for wrong in (replace(slash, outcome="death"), replace(slash, part="head"), replace(bite, seconds=4)):
        assert judge(take, [wrong]).unreported == (wrong,)
    assert judge(take, [stab, roar]).failed == (roar,)


def test_drafting_and_cutting_need_nothing_that_blender_lacks():
    package = "marionette_fights.backend.world"
    script = f"import sys, {package}.beats.draft, {package}.cutting.planning; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in loaded and not {"numba", "torch", "scipy", "PIL"} & set(loaded)
