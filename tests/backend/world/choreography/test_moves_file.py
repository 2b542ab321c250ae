"""The file of `marionette suggest`, which is checked as a choreography is."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.errors import MarionetteError
from marionette_fights.backend.training.clips.suggesting import Suggestion, Suggestions, read_suggestions

MOVES = Suggestions(1.5, ("toe.L",), (Suggestion("Bite", "b\u00e9te", "attack", 3, 0.8, "jaw", 0.25, 0.0),))


def edited(folder, **changes):
    data = json.loads(MOVES.to_text())
    data["moves"][0] |= changes
    (folder / "moves.json").write_text(json.dumps(data), "utf-16")
    return folder / "moves.json"


def test_typed_values_are_the_clean_ones(tmp_path):
    assert read_suggestions(edited(tmp_path)) == MOVES
    assert read_suggestions(edited(tmp_path, id=3.0, seconds="0,8", role=" Attack", name="be\u0301te ")) == MOVES


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"seconds": 0}, r"moves\[0\].seconds: found 0"),
        ({"impact": 2}, "impact: 2 is after its end"),
        ({"id": 1.5}, "id: found 1.5; write a whole number"),
        ({"name": ""}, "name: it is empty"),
        ({"clip": None}, "'clip' is missing"),
        ({"strike": "jaw"}, "did you mean 'strikes'"),
    ],
)
def test_mistakes_are_named(tmp_path, changes, words):
    with pytest.raises(MarionetteError, match=words):
        read_suggestions(edited(tmp_path, **changes))


@given(
    st.sampled_from(list(vars(MOVES.moves[0]))),
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | st.lists(st.integers(), max_size=2),
)
def test_any_value_is_usable_or_refused(tmp_path_factory, name, value):
    try:
        (move,) = read_suggestions(edited(tmp_path_factory.getbasetemp(), **{name: value})).moves
    except MarionetteError as error:
        assert "moves[0]" in str(error)
    else:
        assert type(move.id) is int and type(move.clip) is str and 0 <= (move.impact or 0) <= move.seconds
