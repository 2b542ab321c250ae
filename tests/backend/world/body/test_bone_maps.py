"""Which bones are found on rigs of each convention, however they stand."""

import numpy as np
import pytest
from rig_conventions import CONVENTIONS, JOINTS, bones_of, place_of

from marionette_fights.backend.errors import MarionetteError
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.world.body.naming.bone_names import part_of, side_of
from marionette_fights.backend.world.body.rigs.bone_maps import Rig, guess_map
from marionette_fights.backend.world.body.rigs.rig_tidying import tidied
from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.geometry.rotations import about_axis, yaw_matrix

MONSTER, HUNTER = (body.skeleton for body in load_pack().cast)


def rig_of(bones):
    names, heads = tuple(bones), axes.to_state([place for _, place in bones.values()])
    parents = tuple(names.index(parent) if parent else -1 for parent, _ in bones.values())
    return Rig(names, parents, heads, heads + np.array([0, 0.05, 0]))


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_limbs_and_head_are_found_at_any_facing_and_size(convention):
    bones, random = bones_of(convention), np.random.default_rng(0)
    turns = [np.eye(3), *(yaw_matrix(random.uniform(0, 6.3)) * 10 ** random.uniform(-2, 2) for _ in range(4))]
    if convention not in ("nameless", "feet_and_hands_on_ik"):
        turns.append(about_axis([1, 0, 0], np.pi / 2))
    for turn in turns:
        rig = tidied([rig_of(bones).turned(turn)])
        found = guess_map(HUNTER, rig)
        assert {joint: bones[found[joint]][1] for joint in JOINTS} == {joint: place_of(joint) for joint in JOINTS}
        assert not any("ik" in found[joint].lower() for joint in JOINTS)
        lines = {joint: rig.line(rig.names.index(bone)) for joint, bone in found.items()}
        assert all(lines["hips"][-1] in lines[joint] for joint in found if joint != "root")
        assert not any(lines[joint][-1] in lines["thigh.L"] for joint in found if joint.startswith(("spine", "chest")))


@pytest.mark.parametrize("convention", [each for each in CONVENTIONS if each != "feet_and_hands_on_ik"])
def test_the_toes_say_where_the_front_is_whatever_the_sides_are_called(convention):
    mirrored = {name: (parent, (-x, y, z)) for name, (parent, (x, y, z)) in bones_of(convention).items()}
    for yaw in (0.0, 2.0, np.pi):
        found = guess_map(HUNTER, tidied([rig_of(mirrored).turned(yaw_matrix(yaw))]))
        assert {joint: mirrored[found[joint]][1] for joint in JOINTS} == {joint: place_of(joint) for joint in JOINTS}


@pytest.mark.parametrize("convention", ["mixamo", "vroid", "biped", "nameless"])
@pytest.mark.parametrize("lacking", [("hand",), ("foot",), ("hand", "foot")])
def test_a_limb_without_its_last_bone_is_given_one(convention, lacking):
    ends = [*lacking, *({"hand": "finger", "foot": "toe"}[each] for each in lacking)]
    gone = {place_of(f"{part}.{side}") for part in ends for side in "LR"}
    rig = tidied([rig_of({name: bone for name, bone in bones_of(convention).items() if bone[1] not in gone})])
    found = guess_map(HUNTER, rig)
    for joint in JOINTS:
        off = np.linalg.norm(rig.heads[rig.names.index(found[joint])] - axes.to_state(place_of(joint)))
        assert off < (0.07 if joint.startswith(lacking) else 1e-9), joint


def test_bones_that_move_the_mesh_win_over_their_twins():
    bones = bones_of("mmd")
    twins = {
        f"{name}D": (parent if "足" not in parent and "ひざ" not in parent else f"{parent}D", place)
        for name, (parent, place) in bones.items()
        if name[1:] in ("足", "ひざ", "足首")
    }
    rig = rig_of(bones | twins)
    fleshy = frozenset(
        name for name in rig.names if f"{name}D" not in twins and "\uff29" not in name and "つま" not in name
    )
    assert guess_map(HUNTER, tidied([Rig(rig.names, rig.parents, rig.heads, rig.tails, fleshy)]))["shin.L"] == "左ひざD"


def test_a_creature_without_arms_still_has_its_spine_and_head():
    kept = {joint: name for joint, name in enumerate(MONSTER.names) if not MONSTER.ancestry[joint, [24, 39]].any()}
    rig = Rig(tuple(f"b{joint}" for joint in range(54)), MONSTER.parents, MONSTER.rest, MONSTER.rest).only(kept)
    found = {joint: MONSTER.names[int(bone[1:])] for joint, bone in guess_map(MONSTER, rig).items()}
    assert all(found[joint] == joint for joint in ("hips", "chest", "head", "tail_1", "thigh.L", "hock.R"))
    assert "hand.L" not in found


def test_any_tree_of_bones_is_mapped_or_refused():
    random = np.random.default_rng(1)
    for count in (1, 2, 3, 5, *random.integers(6, 40, 150)):
        parents = (-1, *(int(random.integers(max(bone - 3, -1), bone)) for bone in range(1, count)))
        heads = random.integers(-2, 3, (count, 3)) * random.choice([0.0, 0.3, 1.0], 3, p=[0.1, 0.4, 0.5])
        words = random.choice(["thigh.L", "shin.L", "foot.L", "thigh.R", "shin.R", "foot.R", "head", "ik", "x"], count)
        rig = Rig(tuple(f"{bone}:{word}" for bone, word in enumerate(words)), parents, heads, heads[::-1])
        try:
            assert {"hips", "thigh.L", "foot.R"} <= guess_map(HUNTER, tidied([rig])).keys()
        except MarionetteError as error:
            assert "no pair of legs" in str(error)


@pytest.mark.parametrize(
    ("name", "side", "part"),
    [
        ("mixamorig:LeftUpLeg", 1, "thigh"),
        ("Neo_RightLeg", -1, "shin"),
        ("leftforearm", 1, "forearm"),
        ("DEF-hand.R", -1, "hand"),
        ("LThigh", 1, "thigh"),
        ("ik_foot_l", 1, None),
        ("thigh_twist_01_r", -1, None),
        ("Spine", 0, None),
    ],
)
def test_what_a_name_says(name, side, part):
    assert (side_of(name), part_of(name)) == (side, part)
