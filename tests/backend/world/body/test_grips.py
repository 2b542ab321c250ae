"""Points on the skin, and the lean of a trunk."""

import numpy as np
import pytest

from marionette_fights.backend.world.body.bridge import Pose, pose_points
from marionette_fights.backend.world.body.grips.anchors import Bones, on_skin, skin_of
from marionette_fights.backend.world.body.grips.leaning import Lean
from marionette_fights.backend.world.body.grips.trunks import along_spine, chest_of, stoop_for, stooping
from marionette_fights.backend.world.body.performers.skins import shortest_way
from marionette_fights.backend.world.body.skeleton import HIPS
from marionette_fights.backend.world.geometry.rotations import unit
from marionette_fights.backend.world.grabs.reaching import leaned, own_points, reaching


def bent(skeleton, random, spread):
    rotations = unit(np.array([1.0, 0, 0, 0]) + random.normal(0, spread, (len(skeleton.names), 4)))
    return Pose(random.normal(0, 3, 3), skeleton.rest[HIPS].copy(), rotations)


@pytest.mark.parametrize("name", ["hunter", "monster", "wolf"])
def test_an_anchor_stays_on_the_skin_in_any_pose(dynamics, name):
    body, random = dynamics.bodies[name].body, np.random.default_rng(1)
    skeleton, skin = body.skeleton, skin_of(body)
    for _ in range(8):
        bone, inside = along_spine(skeleton, HIPS, chest_of(skeleton), random.random())
        anchor = on_skin(body, skeleton.torso, inside, random.normal(size=3), bone)
        bones = Bones.of(skeleton, bent(skeleton, random, 0.2))
        triangles = skin.posed(skeleton.rest, *bones)[skin.triangles]
        assert np.linalg.norm(shortest_way(anchor.on(bones)[None], triangles)) < 1e-4


def test_a_lean_moves_the_head_and_leaves_the_ankles(dynamics):
    skeleton, random = dynamics.bodies["hunter"].body.skeleton, np.random.default_rng(2)
    ankles, head = skeleton.leg_joints[2], skeleton.names.index("head")
    for _ in range(20):
        pose = bent(skeleton, random, 0.02)
        lean = Lean(random.uniform(0.15, 0.3), *random.uniform(-0.1, 0.1, 1), *random.uniform(-0.4, 0.4, 4))
        moves = np.linalg.norm(
            pose_points(skeleton, leaned(skeleton, pose, lean)) - pose_points(skeleton, pose), axis=1
        )
        assert moves[ankles].max() < 1e-6 and moves[head] > 0.1


def test_a_wrist_goes_to_any_place_within_reach_and_nothing_else_moves(dynamics):
    skeleton, random = dynamics.bodies["hunter"].body.skeleton, np.random.default_rng(3)
    for arm in skeleton.arms * 10:
        pose = bent(skeleton, random, 0.2)
        before, span = own_points(skeleton, pose), skeleton.lengths[[arm.middle, arm.end]].sum()
        wrist = before[arm.upper] + random.uniform(0.4, 0.95) * span * unit(random.normal(size=3))
        after = own_points(skeleton, reaching(skeleton, pose, arm, wrist, 1.0))
        others = skeleton.ancestry[:, arm.middle] == 0
        assert np.allclose(after[arm.end], wrist) and np.allclose(after[others], before[others])


@pytest.mark.parametrize("name", ["hunter", "monster", "wolf"])
def test_the_stoop_that_is_planned_puts_the_head_where_the_lean_does(dynamics, name):
    skeleton = dynamics.bodies[name].body.skeleton
    head, rest = skeleton.names.index("head"), bent(skeleton, np.random.default_rng(0), 0.0)
    stoop, place = stoop_for(skeleton, head, 0.75 * skeleton.rest[head, 1])
    assert 0 < stoop < 1 and place[1] <= 0.75 * skeleton.rest[head, 1]
    assert np.allclose(own_points(skeleton, leaned(skeleton, rest, stooping(skeleton, stoop)))[head], place)
