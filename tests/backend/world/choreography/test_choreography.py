import json
from fractions import Fraction
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.errors import ChoreographyError, TerrainError
from marionette_fights.backend.world.choreography.choreography import PathKey
from marionette_fights.backend.world.choreography.file import load_choreography, parse_choreography
from marionette_fights.backend.world.choreography.paths import path_positions
from marionette_fights.backend.world.choreography.schema import SCHEMA
from marionette_fights.backend.world.planner.commands import Command
from marionette_fights.backend.world.planner.planner import plan
from marionette_fights.backend.world.terrain.terrain import Terrain

FULL = {
    "version": 1,
    "fps": 30,
    "frames": [1, 600],
    "seed": 7,
    "temperature": 0.9,
    "terrain": {"file": "gully.obj", "up": "Z"},
    "hunter": {
        "start": {"at": [0, -8], "heading": 180},
        "actions": [{"frame": 90, "action": "roll", "speed": 1.5}, {"frame": 150, "action": "free"}],
        "path": [{"frame": 200, "at": [2, -3]}, {"frame": 260, "at": [6, 0, 1], "heading": 90, "release": True}],
    },
    "monster": {"start": {"at": [0, 4]}, "actions": [{"frame": 60, "action": 9}]},
    "hits": [{"frame": 320, "by": "hunter", "action": "slash", "part": "belly", "reaction": "flinch"}],
    "rules": {"feet": False},
    "separation_cap": 6,
}
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["at", "frame", "path", "file"]), inner)
    ),
    max_leaves=6,
)


def commands(cast, body, **fields):
    planned = plan(parse_choreography({"frames": [1, 300], **fields}), cast, Terrain.flat())
    return [row[body] for row in planned.commands]


def test_round_trip_and_published_schema(root):
    for choreography in (parse_choreography(FULL), load_choreography(root / "scenes" / "ambush.json")):
        jsonschema.validate(choreography.to_json(), SCHEMA)
        assert parse_choreography(json.loads(json.dumps(choreography.to_json()))) == choreography


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_editors(tmp_path, encoding):
    (tmp_path / "a.json").write_text(json.dumps(FULL, indent=1), encoding=encoding, newline="\r\n")
    assert load_choreography(tmp_path / "a.json") == parse_choreography(FULL)


@given(st.sampled_from([np.int16, np.uint64, np.float32, np.float64, Fraction]), st.sampled_from([tuple, np.array]))
def test_a_scripts_own_numbers_and_sequences_give_the_same_file(number, sequence):
    def fight(number, sequence, flag, file):
        key = {"frame": number(5), "at": sequence([number(2), number(3)]), "release": flag(True)}
        frames = sequence([number(1), number(9)])
        return {"version": number(1), "frames": frames, "terrain": {"file": file("a")}, "hunter": {"path": (key,)}}

    found = parse_choreography(fight(number, sequence, np.bool_, Path))
    assert json.loads(json.dumps(found.to_json())) == parse_choreography(fight(int, list, bool, str)).to_json()


@pytest.mark.parametrize(
    ("seed", "shown"), [(np.float32(0.5), "0.5"), (np.bool_(True), "true"), ([np.int8(1)], r"\[1\]"), ({1}, '".1."')]
)
def test_a_scripts_wrong_value_is_shown(seed, shown):
    with pytest.raises(ChoreographyError, match=f"seed: found {shown}; write a whole number"):
        parse_choreography({"frames": [1, 9], "seed": seed})


def test_letter_case_and_numbers_in_quotes_do_not_matter():
    typed = {"Frames": ["1", "90"], "FPS": "23,98", "rules": {"Feet": "False"}}
    typed["Hits"] = [{"frame": "40", "By": " Hunter", "action": "slash", "reaction": "MISS"}]
    clean = {"frames": [1, 90], "fps": 23.98, "rules": {"feet": False}}
    clean["hits"] = [{"frame": 40, "by": "hunter", "action": "slash", "reaction": "miss"}]
    assert parse_choreography(typed) == parse_choreography(clean)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"frames": [1, 9],\n}', "line 2"),
        ('{"frames": [1, 9],\n}', "no comma may follow"),
        ('// mine\n{"frames": [1, 9]}', "line 1.*no comments"),
        ('{"frames": [1, 9], "fps": 23,98}', "decimal point"),
        ("{\u201cframes\u201d: [1, 9]}", "straight double quotes"),
        ('{"terrain": {"file": "C:\\maps"}}', "path with /"),
        (" ", "empty"),
        ("[]", "found"),
        ('{"frames": [1, "1,200"]}', 'found "1,200"; write a whole number'),
        ('{"frames": [1, 9], "seed": 1, "Seed": 2}', "2 times"),
        ("{}", "'frames' is missing"),
        ('{"frames": [9, 1]}', "comes before"),
        ('{"frames": [1, 900000]}', "30 minutes"),
        ('{"frames": [1, 9], "seed": 1, "seed": 2}', "2 times"),
        ('{"frames": [1, 9], "fps": NaN}', "fps: found NaN"),
        ('{"frames": [1, 9], "seed": true}', "whole number"),
        ('{"frames": [1, 9], "version": 4, "new": 1}', "newer"),
        ('{"frames": [1, 9], "locks": [{"frames": [1, 2]}]}', "'take' is missing"),
        ('{"frames": [1, 9], "rerolls": [{"frames": [3, 2], "seed": 1}]}', "comes before the first"),
        ('{"frames": [1, 9], "hunter": {"action": []}}', "did you mean 'actions'"),
        ('{"frames": [1, 9], "hunter": {"path": [{"frame": 2, "at": [1]}]}}', r"hunter.path\[0\].at"),
        (
            '{"frames": [1, 9], "hunter": {"path": [{"frame": 2, "at": [1, 1]}, {"frame": 2, "at": [2, 2]}]}}',
            "keep one",
        ),
    ],
)
def test_mistakes_are_named(tmp_path, text, words):
    (tmp_path / "a.json").write_text(text, encoding="utf-8")
    with pytest.raises(ChoreographyError, match=words):
        load_choreography(tmp_path / "a.json")


@given(st.sampled_from(sorted(SCHEMA["properties"])), values)
def test_any_value_is_valid_or_refused(name, value):
    try:
        jsonschema.validate(parse_choreography({**FULL, name: value}).to_json(), SCHEMA)
    except ChoreographyError as error:
        assert name in str(error) or "frames" in str(error)


@given(st.lists(st.tuples(st.integers(1, 40), st.integers(-5, 5), st.integers(-5, 5)), min_size=1, max_size=6))
def test_a_path_passes_through_its_keys_and_holds_between_equal_ones(rows):
    frames = np.cumsum([row[0] for row in rows])
    keys = [PathKey(int(frame), row[1:]) for frame, row in zip(frames, rows, strict=True)]
    assert np.allclose(path_positions(keys, frames), [(x, -y) for _, x, y in rows], atol=1e-9)
    held = path_positions([*keys, PathKey(500, keys[-1].at)], np.arange(frames[-1], 500))
    assert np.ptp(held, axis=0).max() < 1e-9


def test_a_key_takes_the_last_step_at_or_before_its_frame(cast):
    planned = commands(cast, 1, hunter={"actions": [{"frame": 12, "action": "Roll"}, {"frame": 91, "action": "guard"}]})
    assert [step for step, command in enumerate(planned) if command.action.start] == [7, 60]
    assert planned[:7] == [Command()] * 7
    assert [planned[step].action.held for step in (20, 40, -1)] == [True, False, True]


def test_keys_before_the_range_are_already_under_way(cast):
    assert commands(cast, 0, monster={"actions": [{"frame": -59, "action": "roar"}]})[0].action.start.progress == 0.5
    assert commands(cast, 0, monster={"actions": [{"frame": -500, "action": "roar"}]})[0] == Command()


def test_the_planner_looks_three_seconds_ahead_at_most(cast):
    for fields in ({"hunter": {"path": [{"frame": 241, "at": [5, 5]}]}}, {"hits": [{**FULL["hits"][0], "frame": 241}]}):
        planned = commands(cast, 1, **fields)
        assert next(step for step, command in enumerate(planned) if command.heading is not None) == 100


@pytest.mark.parametrize(
    ("fields", "error", "words"),
    [
        ({"hunter": {"actions": [{"frame": 5, "action": "slsh"}]}}, ChoreographyError, "frame 5.*did you mean 'slash'"),
        ({"monster": {"actions": [{"frame": 5, "action": 99}]}}, ChoreographyError, "choose one of: idle"),
        ({"hits": [{"frame": 5, "by": "hunter", "action": "roll"}]}, ChoreographyError, "no attack"),
        ({"hits": [{"frame": 5, "by": "hunter", "action": "stab", "part": "wing"}]}, ChoreographyError, "no joint"),
        ({"hunter": {"start": {"at": [500, 0]}}}, TerrainError, "no ground at .500.0, 0.0.; move"),
        ({"hunter": {"path": [{"frame": 8, "at": [0, 500]}]}}, TerrainError, "frame 8"),
    ],
)
def test_impossible_keys_are_named(cast, hills, fields, error, words):
    with pytest.raises(error, match=words):
        plan(parse_choreography({"frames": [1, 9], **fields}), cast, hills)


def test_a_fly_key_needs_a_height_and_version_3():
    def with_path(*keys):
        return parse_choreography({"frames": [1, 90], "monster": {"path": list(keys)}})

    walking = with_path({"frame": 1, "at": [0, 9], "fly": False})
    assert walking.to_json()["version"] == 1 and "fly" not in walking.to_json()["monster"]["path"][0]
    flying = with_path({"frame": 1, "at": [0, 9]}, {"frame": 60, "at": [0, -5, 6], "fly": True})
    assert [key.fly for key in flying.monster.path] == [False, True]
    assert flying.to_json()["version"] == 3 and parse_choreography(flying.to_json()) == flying
    with pytest.raises(ChoreographyError, match="monster, path key on frame 60: it flies, but has no height"):
        with_path({"frame": 60, "at": [0, -5], "fly": True})
