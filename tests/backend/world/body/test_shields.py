"""Shields, and the kinds of weapon, as a choreography gives them to a fighter."""

from dataclasses import replace

import numpy as np
import pytest
from fall_sets import BOX_FACES

from marionette_fights.backend.errors import ChoreographyError
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.world.body.body_mesh import build_mesh
from marionette_fights.backend.world.body.performers.shields import mount_of
from marionette_fights.backend.world.body.performers.weapons import fit_weapon, kind_of, span_of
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


def test_a_shields_mesh_is_a_round_plate_on_its_rods_that_faces_outwards():
    skeleton = fighter(shield=True).skeleton
    mesh = build_mesh(replace(skeleton, shapes=tuple(shape for shape in skeleton.shapes if shape.is_shield)))
    origin, own_axes = mount_of(skeleton)
    vertices, normals = (mesh.vertices - origin) @ own_axes, mesh.normals @ own_axes
    assert np.ptp(vertices, axis=0) == pytest.approx([0.55, 0.55, 0.055], abs=0.02)
    assert normals[vertices[:, 2].argmax(), 2] > 0.9 and (mesh.joints == skeleton.shield_joint).all()


@pytest.mark.parametrize(
    ("kind", "boxes"),
    [
        ("spear", [(-0.4, 0.85, 0.03), (0.85, 1.1, 0.12)]),
        ("spear", [(-0.6, 1.4, 0.035), (1.0, 1.25, 0.3)]),
        ("spear", [(-0.9, 0.9, 0.035)]),
        ("greatsword", [(-0.3, 0.05, 0.03), (0.05, 0.09, 0.2), (0.09, 1.6, 0.1)]),
        ("greatsword", [(-0.3, 1.2, 0.04), (0.85, 1.2, 0.6)]),
        ("sword", [(-0.1, 0.7, 0.03), (0.5, 0.75, 0.3)]),
    ],
    ids=["short spear", "halberd", "staff", "longer than its bearer", "great axe", "axe"],
)
def test_a_meshs_kind_follows_from_its_outline(kind, boxes):
    """Each box has its ends along the weapon, and its width."""
    points = [
        (x, y, z) for *ends, width in boxes for x in (-width / 2, width / 2) for y in (-0.015, 0.015) for z in ends
    ]
    triangles = np.concatenate([np.array(BOX_FACES) + 8 * place for place in range(len(boxes))])
    armed = fighter(weapon={"fitted": fit_weapon(np.array(points), triangles).to_text()})
    assert kind_of(armed.skeleton) == kind and armed.two_handed == (kind != "sword")
