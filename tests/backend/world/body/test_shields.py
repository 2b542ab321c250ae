"""Shields, and the kinds of weapon, as a choreography gives them to a fighter."""

import numpy as np
import pytest

from marionette_fights.backend.errors import ChoreographyError
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.world.body.performers.weapons import kind_of, span_of
from marionette_fights.backend.world.body.skeleton import Skeleton
from marionette_fights.backend.world.choreography.file import parse_choreography
from marionette_fights.backend.world.measures.surface import cones_of
from marionette_fights.backend.world.solver.figure import figure_of


def fighter(**fields):
    choreography = parse_choreography({"frames": [1, 9], "fighters": [{"body": "hunter", **fields}]})
    return load_pack().cast_of(choreography)[0]


@pytest.mark.parametrize("fields", [{}, {"weapon": None}, {"scale": 2}])
def test_a_shield_is_on_the_left_forearm_and_a_third_as_wide_as_its_bearer_is_tall(fields):
    skeleton = fighter(shield=True, **fields).skeleton
    rods = [shape for shape in skeleton.shapes if shape.is_shield]
    assert skeleton.names[skeleton.shield_joint] == "forearm.L"
    assert {rod.joint for rod in rods} == {skeleton.shield_joint}
    longest = max(np.linalg.norm(np.subtract(rod.end, rod.start)) + 2 * rod.radii[0] for rod in rods)
    assert longest == pytest.approx(skeleton.height / 3, rel=0.05)


def test_a_shield_is_light_for_the_solver_and_for_the_measures():
    plain, shielded = fighter().skeleton, fighter(shield=True).skeleton
    forearms = [figure_of(each).balls for each in (plain, shielded)]
    before, after = (balls["mass"][balls["joint"] == shielded.shield_joint].sum() for balls in forearms)
    assert 0.02 < after - before < 0.05
    assert 1.02 < cones_of(shielded).masses.sum() / cones_of(plain).masses.sum() < 1.05


def test_a_shield_is_stored_and_makes_another_fighter():
    plain, shielded = fighter(), fighter(shield=True)
    assert shielded.fit and not shielded.plays_like(plain)
    assert Skeleton.from_json(shielded.skeleton.to_json()).shapes == shielded.skeleton.shapes


@pytest.mark.parametrize(("kind", "metres"), [("greatsword", 1.55), ("spear", 2.2)])
def test_a_kind_has_its_usual_length_and_takes_both_hands_unless_one_has_a_shield(kind, metres):
    armed = fighter(weapon={"kind": kind})
    assert sum(span_of(armed.skeleton)) == pytest.approx(metres, abs=0.1)
    assert armed.two_handed and kind_of(armed.skeleton) == kind
    assert not fighter(weapon={"kind": kind}, shield=True).two_handed


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"weapon": {"two_handed": True}, "shield": True}, "both hands and carry a shield"),
        ({"body": "wolf", "shield": True}, "wolf, which carries no shield"),
        ({"body": "monster", "shield": True}, "monster, which carries no shield"),
        ({"shield": {"file": "kite.glb"}}, "has not been read"),
        ({"shield": {"fitted": "bm90IGEgcmln"}}, "fitted shield is damaged"),
    ],
)
def test_a_mistake_is_named(fields, message):
    with pytest.raises(ChoreographyError, match=message):
        fighter(**fields)
