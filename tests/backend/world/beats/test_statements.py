"""Lines of a beat list that key manners and the outcome."""

import pytest

from marionette_fights.backend.errors import ChoreographyError
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.world.beats.draft import draft_fight
from marionette_fights.backend.world.beats.lines import lines_of_text
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.choreography.story import MannerKey, Outcome

CAST = "Cast: Ada is a hunter, Bo is a hunter\n"


def drafted(text):
    draft = draft_fight(lines_of_text(CAST + text), load_pack().kinds)
    assert parse_choreography(draft.choreography.to_json()).outcome == draft.choreography.outcome
    return draft


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("Ada is tired", {"tired": 0.7}),
        ("Then Ada is exhausted.", {"tired": 1.0}),
        ("Ada is a little proud", {"proud": 0.35}),
        ("Ada is no longer tired", {"tired": 0.0}),
        ("Ada gets angry", {"aggression": 0.85}),
        ("Ada is very cautious", {"aggression": 0.0}),
        ("Ada is no longer cautious", {"aggression": 0.5}),
        ("Ada is wounded in the left leg", {"wounded": 0.7, "part": "shin.L"}),
        ("Ada is badly wounded in her right arm", {"wounded": 1.0, "part": "forearm.R"}),
        ("Ada is wounded in the head", {"wounded": 0.7, "part": "head"}),
    ],
)
def test_a_line_says_how_a_fighter_is(line, fields):
    assert drafted(f"{line}\nBo rolls").choreography.fighters[0].manners == (MannerKey(1, **fields),)


def test_a_manner_begins_with_the_beat_before_it_or_at_its_own_time():
    draft = drafted("Bo slashes Ada\nAda is wounded\nAda is tired\nBo rolls\n0:20 Ada is proud")
    hit = draft.beats[0].frame
    assert draft.choreography.fighters[0].manners == (MannerKey(hit, wounded=0.7, tired=0.7), MannerKey(601, proud=0.7))
    assert draft.choreography.frames[1] == 601 and draft.understood[1] == (hit, "Ada: wounded 0.7, tired 0.7")


def test_a_victory_comes_with_the_death_or_after_the_beats_or_at_its_own_time():
    killed = drafted("Ada stabs Bo, who dies\nAda wins\nAda rolls")
    assert killed.choreography.outcome == Outcome("Ada", killed.beats[0].frame)
    open_ended = drafted("Ada slashes Bo\nBo wins the fight").choreography
    assert open_ended.hits[0].frame + 120 < open_ended.outcome.frame < open_ended.frames[1]
    alone = drafted("0:10 Bo wins").choreography
    assert alone.outcome == Outcome("Bo", 301) and not any(each.actions for each in alone.fighters)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ada is wounded in the leg", "write 'left leg' or 'right leg'"),
        ("Ada is wounded in the wing", "no part 'wing'"),
        ("Ada is tired of Bo", "not understood"),
        ("Ada is not tired", "what does not happen"),
        ("Ada limps", "write 'Ada is tired'"),
        ("Ada wins\nBo wins", "says who wins already"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(ChoreographyError, match=message):
        drafted(text)
