"""Input past a stated limit is refused in our own words."""

import json

import pytest

from marionette_fights.backend.archives import pack_arrays
from marionette_fights.backend.errors import MarionetteError
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.training.clips.suggesting import read_suggestions
from marionette_fights.backend.world.choreography.file import load_choreography, parse_choreography
from marionette_fights.backend.world.take.take import Take


@pytest.mark.parametrize("depth", [17, 900, 100_000])
@pytest.mark.parametrize("read", [load_choreography, read_suggestions])
def test_deep_nesting(tmp_path, read, depth):
    (tmp_path / "a.json").write_text('{"frames": ' + "[" * depth + "]" * depth + "}")
    with pytest.raises(MarionetteError, match="nest more than 16 deep"):
        read(tmp_path / "a.json")


def test_deep_nesting_in_a_take_a_pack_and_a_scripts_own_lists(tmp_path):
    (tmp_path / "pack.json").write_text(deep := "[" * 100_000)
    endless = []
    endless.append(endless)
    for read in (
        lambda: Take.from_bytes(pack_arrays({"meta": deep})),
        lambda: load_pack(tmp_path),
        lambda: parse_choreography({"frames": endless}),
    ):
        with pytest.raises(MarionetteError, match="nest more than 16 deep"):
            read()


def test_too_many_keys():
    keys = [{"frame": frame, "action": "idle"} for frame in range(250_000)]
    with pytest.raises(MarionetteError, match="over 250,000 keys"):
        parse_choreography({"frames": [1, 9], "hunter": {"actions": keys}})


def test_too_large_a_file(tmp_path):
    with (tmp_path / "a.json").open("w") as file:
        file.write(json.dumps({"frames": [1, 9]}))
        file.truncate(257 * 2**20)
    with pytest.raises(MarionetteError, match="over 256 MiB"):
        load_choreography(tmp_path / "a.json")
