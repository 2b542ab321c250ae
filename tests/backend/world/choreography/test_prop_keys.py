"""Props, carries and a hit's `with` in a choreography's file."""

import pytest

from marionette_fights.backend.errors import ChoreographyError
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.choreography.props import MAX_PROPS

STOOL = {"name": "Stool", "size": [0.35, 0.35, 0.45], "at": [1.5, -1, 0.225]}
CARRY = {"frames": [70, 165], "prop": "stool "}
THROW = {"frame": 180, "by": "Ada", "action": "Throw", "with": "STOOL"}


def parsed(props=(STOOL,), carries=(CARRY,), hits=(THROW,), theirs=()):
    fighters = [{"name": "Ada", "body": "hunter", "carries": carries}, {"body": "hunter", "carries": theirs}]
    return parse_choreography({"frames": [1, 400], "props": props, "fighters": fighters, "hits": hits})


def test_names_are_spelled_as_the_prop_does_and_the_keys_are_written_back():
    keys = parsed(props=[{**STOOL, "rotation": [0, 0, 0, 1]}], carries=[{**CARRY, "hand": "Left"}])
    carry = keys.tracks[0].carries[0]
    assert (carry.prop, carry.hand, keys.hits[0].prop, keys.hits[0].is_throw) == ("Stool", "left", "Stool", True)
    assert keys.to_json()["version"] == 3 and keys.to_json()["hits"][0]["with"] == "Stool"
    assert parse_choreography(keys.to_json()) == keys


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"props": [STOOL, {**STOOL, "name": "stool"}]}, "two props are called"),
        ({"props": [{**STOOL, "name": f"{n}"} for n in range(MAX_PROPS + 1)]}, f"{MAX_PROPS} at most"),
        ({"props": [{**STOOL, "size": None}]}, "give it a `size` or a `file`"),
        ({"props": [{**STOOL, "size": [1, 0, 1]}]}, r"props\[0\].size\[1\]"),
        ({"props": [{**STOOL, "rotation": [0, 0, 0, 0]}]}, "quaternion"),
        ({"props": [{**STOOL, "name": " "}]}, "is no name"),
        ({"carries": [{**CARRY, "prop": "Stol"}]}, "no prop 'Stol'.*Stool"),
        ({"carries": [{**CARRY, "frames": [70, 70]}]}, "let go after picking up"),
        ({"carries": []}, "Ada has not picked up 'Stool'"),
        ({"theirs": [{**CARRY, "frames": [100, 200]}]}, "Ada has 'Stool' until frame 165"),
        ({"hits": [{**THROW, "with": None}]}, "it throws nothing"),
        ({"hits": [{**THROW, "frame": 300}]}, "has let go of 'Stool' on frame 165"),
        ({"hits": [{**THROW, "action": "swing"}]}, "has let go of 'Stool' on frame 165"),
        ({"hits": [{**THROW, "frame": 120}, THROW]}, "has thrown 'Stool' for frame 120"),
        ({"hits": [{**THROW, "action": "shoot"}]}, "remove its `with`"),
        ({"hits": [{**THROW, "reaction": "parry"}]}, "cannot be parried"),
    ],
)
def test_contradictions_are_refused(fields, words):
    with pytest.raises(ChoreographyError, match=words):
        parsed(**fields)
