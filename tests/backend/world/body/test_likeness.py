"""When a take's body counts as the one that a choreography has now."""

import json

import pytest

from marionette_fights.backend.world.body.bodies import body_from_json
from marionette_fights.backend.world.choreography.file import parse_choreography


@pytest.mark.parametrize(("metres", "is_alike"), [(0.0, True), (1e-14, True), (1e-3, False)])
def test_another_computers_rounding_is_no_change_of_body(dynamics, metres, is_alike):
    fight = parse_choreography({"frames": [1, 2], "fighters": [{"name": "Ada", "body": "hunter", "shield": True}]})
    [body] = dynamics.cast_of(fight)
    described = json.loads(body.described)
    described["shapes"][-1]["end"][2] += metres
    assert body_from_json("Ada", described).plays_like(body) == is_alike
