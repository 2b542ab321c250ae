"""What the lines of a beat list are taken to mean, and which are refused."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.errors import ChoreographyError
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.world.beats.draft import draft_fight
from marionette_fights.backend.world.beats.lines import MAX_LINE, MAX_LINES, MAX_TEXT, lines_of_markers, lines_of_text
from marionette_fights.backend.world.beats.words import third_person

KINDS = load_pack().kinds
CAST = "Cast: Ada is a hunter, Rex is a monster\n"
BEATS = ["Rex roars", "0:06 Rex bites Ada, who dodges", "Ada slashes Rex's left shin, who staggers", "Ada stabs Rex"]


def drafted(text, **options):
    return draft_fight(lines_of_text(text), KINDS, **options)


def read(text):
    draft = drafted(text)
    return [draft.described(beat) for beat in draft.beats]


def refusal(text):
    with pytest.raises(ChoreographyError) as error:
        drafted(text)
    return str(error.value)


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("Rex roared at Ada.", "Rex: roar towards Ada"),
        ("then the monster is biting Ada again", "Rex: bite on Ada, flinch"),
        ("Rex bit Ada, who was knocked down", "Rex: bite on Ada, knock_down"),
        ("Rex hits Ada with a reverse tail sweep", "Rex: tail_sweep_reverse on Ada, flinch"),
        ("Rex tail-swept Ada but Ada parried it", "Rex: tail_sweep on Ada, parry"),
        ("Rex swipes left at Ada", "Rex: swipe_left on Ada, flinch"),
        ("Rex bites, Ada rolls", "Rex: bite on Ada, miss, roll_left"),
        ("Rex bites Ada, who rolls backwards", "Rex: bite on Ada, miss, roll_back"),
        ("Rex - bites - Ada", "Rex: bite on Ada, flinch"),
        ("Ada stabbed Rex' tail with her sword and missed", "Ada: stab on Rex, tail_3, miss"),
        ("Ada lands a heavy blow on Rex on thigh.R, who does not react", "Ada: heavy on Rex, thigh.R, none"),
        ("Ada guards for 2.5s", "Ada: guard, 2.5 s"),
        ("Ada backs away", "Ada: backpedal"),
        ("Ada is killed", "Ada: death"),
        ("Rex falls # at last", "Rex: topple"),
    ],
)
def test_a_line_means_what_it_says(line, meaning):
    assert read(CAST + line) == [meaning]


@pytest.mark.parametrize("kind", KINDS)
def test_every_action_and_every_part_can_be_named(kind):
    cast = f"Cast: One is a {kind}, Two is a {kind}\n"
    for action in (action for action in KINDS[kind].actions if action.role != "rise"):
        first, *others = action.name.split("_")
        for words in (action.name, " ".join([third_person(first), *others])):
            assert drafted(f"{cast}One {words}").beats[0].action.name == action.name
    attack, skeleton = KINDS[kind].actions.with_role("attack")[0].name, KINDS[kind].skeleton
    for joint in (skeleton.names[each] for each in skeleton.flesh):
        assert drafted(f"{cast}One {attack} Two on the {joint}").choreography.hits[0].part == joint


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("Rex doesn\u2019t bite Ada", "what does not happen"),
        ("Ada slashes Rex, who does not die", "what does not happen"),
        ("Ada is slashed", "begins with the fighter who acts"),
        ("Ada slashed by Rex", "begins with the fighter who acts"),
        ("Ada slashed", "whom the blow is on"),
        ("Rex bites her", "write the fighter's name"),
        ("Rxe roars", "did you mean 'Rex'"),
        ("Rxe rors", "did you mean 'Rex'"),
        ("Rex rors", "did you mean 'roar'"),
        ("Ada turns", "'turn left' or 'turn right'"),
        ("Ada slashes Rex on the shin", "'left shin' or 'right shin'"),
        ("Ada slashes Rex on the bely", "did you mean 'belly'"),
        ("Ada slashes Rex, who stagers", "did you mean 'staggers'"),
        ("Ada slashes Rex, who dodges", "has no dodge"),
        ("Ada slashes Rex, who is a wolf", "no answer"),
        ("Ada slashes Rex and staggers", "second beat"),
        ("Ada slashes Rex, and Ada staggers", "second beat"),
        ("Rex bites Ada. Rex roars.", "one beat a line"),
        ("Ada slashes Rex twice", "'twice'"),
        ("Ada slashes Rex?", "'?'"),
        ("Ada slashes Ada", "its own target"),
        ("Ada staggers Rex", "needs an attack"),
        ("Ada kills Rex", "needs an attack"),
        ("Ada parries Rex", "follows its blow"),
        ("Ada runs from Rex", "'from rex'"),
        ("Ada and Rex die", "one fighter who acts"),
        ("Rex bites Ada with his tail", "another action"),
        ("Rex grabs Ada by the collar", "Rex has no hands"),
        ("Rex tackles Ada", "jaws can only toss"),
        ("Rex rides Ada", "no hands"),
        ("Ada grabs Ada", "cannot hold itself"),
        ("Ada grabs Rex by the ear", "ear"),
        ("Ada throws the stool at Rex", "no props"),
        ("Ada picks up the stool", "no props"),
        ("Ada shoots Rex", "no shots"),
        ("Rex angrily roars", "no manners"),
        ("Rex roars for 2 seconds", "plays once"),
        ("Kill the wolf", "no fighter 'kill'"),
        ("5 Rex roars", "seconds or a frame"),
        ("0:05-0:08 Rex roars", "two times"),
        ("0:75 Rex roars", "is no time"),
        ("frame 0 Rex roars", "before the first"),
        ("01:00:00:00 Rex roars", "30 minutes"),
        ("Ada is a wolf", "a hunter already"),
        ("Bo is a hunterr", "did you mean 'hunter'"),
    ],
)
def test_a_line_is_refused_with_its_number_and_the_cause(line, words):
    message = refusal(f"{CAST}\n{line}\nRex roars")
    assert message.startswith("line 3") and words in message


def test_all_refused_lines_are_named_up_to_ten():
    assert re.findall(r"^line (\d+)", refusal(CAST + "Rex flies\nRex roars\nAda sings"), re.MULTILINE) == ["2", "4"]
    assert len(refusal(CAST + "Rex flies\n" * 500).splitlines()) == 11


@given(
    st.sampled_from(["", "- ", "\u2022\t", "* ", "{}. ", "({}) ", "{} ", "Beat {}: ", "- [ ] ", "\u00a0 "]),
    st.sampled_from([str, str.upper, str.lower, str.title]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n", " \n\t\n", ".\n"]),
    st.sampled_from(["", "\ufeff", "Rex Bites Back\n=====\n", "# Rex roars\n", "Scene 12\nSecond draft\n"]),
    st.sampled_from("'\u2019"),
    st.sampled_from([", who", " \u2014 who", "; who", " who"]),
)
def test_a_list_as_people_type_it_gives_the_same_keys(bullet, case, end, title, apostrophe, who):
    beats = [bullet.format(number) + case(beat) for number, beat in enumerate(BEATS, 1)]
    typed = title + end.join([CAST.strip(), *beats]).replace("'", apostrophe).replace(", who", who)
    assert drafted(typed).choreography == drafted(CAST + "\n".join(BEATS)).choreography


@given(st.sampled_from(BEATS), st.sampled_from(["not", "never", "slowly", "by", "almost", "Bo", "2", "?"]), st.data())
def test_no_added_word_is_passed_over(beat, word, data):
    words = beat.split()
    words.insert(data.draw(st.integers(0, len(words))), word)
    assert refusal(CAST + " ".join(words) + "\nRex roars").startswith("line 2")


WORDS = "Ada Rex the who , 's bites slashes dies gets up on left shin for 2 s is by and but misses with a 0:01 - : at"


@given(st.lists(st.lists(st.sampled_from(WORDS.split()), max_size=6).map(" ".join) | st.text(max_size=12), max_size=3))
def test_any_text_gives_beats_in_order_or_a_refusal(lines):
    try:
        frames = [beat.frame for beat in drafted(CAST + "\n".join(["Ada rolls", *lines])).beats]
    except ChoreographyError as error:
        assert "line " in str(error)
    else:
        assert frames and frames == sorted(frames)


@pytest.mark.parametrize(
    ("line", "frame"),
    [
        ("0:05 Rex roars", 220),
        ("[1:00.5] - Rex roars", 1552),
        ("2,5s: Rex roars", 160),
        ("3. At frame 130, Rex roars", 130),
        ("00:00:01:12 Rex roars", 136),
        ("Rex roars (0:02)", 148),
    ],
)
def test_a_time_counts_from_the_first_frame(line, frame):
    assert drafted(CAST + line, first_frame=100, fps=24).beats[0].frame == frame


@pytest.mark.parametrize(
    "cast",
    [
        "CAST: Mr Big and Zo\u00eb are Wolves; Ada (hunter)",
        "Cast:\n- Mr Big: wolf\n- Zo\u00eb the wolf\n- Ada = hunter",
        "Mr Big is a wolf\nZoe\u0308 is a wolf\nAda is a hunter.",
    ],
)
def test_the_forms_of_a_cast(cast):
    fighters = drafted(f"{cast}\nAda stabs mr big\nZO\u00cb bites the hunter").choreography.fighters
    found = [(each.name, each.body, each.team) for each in fighters]
    assert found == [("Mr Big", "wolf", "Mr Big"), ("Zo\u00eb", "wolf", "Mr Big"), ("Ada", "hunter", None)]


def test_without_a_cast_the_bodies_are_the_fighters_and_a_title_is_told_of():
    draft = drafted("A night in the woods\nHunter stabs the wolf")
    assert draft.choreography.names == ("hunter", "wolf") and len(draft.beats) == 1
    assert draft.warnings == ("line 1: 'A night in the woods' is taken as a title",)
    assert "begin it with #" in refusal("The wolf hwls\nThe wolf snarls")
    assert "who fights" in refusal("Ada slashes Rex")


def test_an_answer_on_its_own_line_joins_its_hit():
    assert read(CAST + "Rex bites Ada\nAda dodges") == ["Rex: bite on Ada, miss, roll_left"]
    assert read(CAST + "Rex bites Ada\nAda rolls left") == ["Rex: bite on Ada, flinch", "Ada: roll_left"]
    assert read(CAST + "0:05 Rex bites Ada\n0:09 Ada dies") == ["Rex: bite on Ada, flinch", "Ada: death"]


def test_markers_give_their_frames():
    fighters = drafted(CAST + "Ada stabs Rex").choreography.fighters
    markers = [("Ada stabs Rex", 200), ("F_05", 5), ("Rex dies", 204), ("Rex roars", 20)]
    draft = draft_fight(lines_of_markers(markers), KINDS, fighters)
    assert [(beat.frame, beat.reaction) for beat in draft.beats] == [(20, None), (200, "death")]
    with pytest.raises(ChoreographyError, match="the marker on frame 7, 'Intro'"):
        draft_fight(lines_of_markers([("Intro", 7), *markers]), KINDS, fighters)
    with pytest.raises(ChoreographyError, match="cannot tell"):
        draft_fight(lines_of_markers(markers), KINDS, [*fighters, replace(fighters[0], name="*ada")])


@pytest.mark.parametrize("text", ["\n" * (MAX_TEXT + 1), "Rex roars\n" * (MAX_LINES + 1), "a " * MAX_LINE], ids=len)
def test_a_list_past_a_limit_is_refused(text):
    assert "which is the limit" in refusal(text)
