"""What the teacher gives a body's networks to learn."""

import numpy as np
import pytest

from marionette_fights.backend.training.bodies import dataset, solving
from marionette_fights.backend.training.bodies.sparring import spar, taught_ways
from marionette_fights.backend.training.clips.replay import replay_body
from marionette_fights.backend.world.body.bridge import pose_points
from marionette_fights.backend.world.measures.support import Segments, unsupported
from marionette_fights.backend.world.measures.surface import Motion
from marionette_fights.backend.world.state import STEP_RATE
from marionette_fights.backend.world.terrain.terrain import Terrain


@pytest.mark.parametrize("name", ["hunter", "monster"])
def test_its_poses_are_balanced_on_the_same_footsteps(dynamics, monkeypatch, name):
    library, ground = replay_body(dynamics, name), Terrain.flat()
    skeleton = library.body.skeleton
    bout = spar(library, taught_ways(library), ground, ground, seed=0, steps=300)[0]
    balanced, contacts = dataset.wanted_poses(library, bout, ground)
    monkeypatch.setattr(solving, "balanced", lambda solver, bout, pose, standing: pose)
    plain, _ = dataset.wanted_poses(library, bout, ground)

    before, after = (Motion(skeleton, pose_points(skeleton, pose), pose, STEP_RATE) for pose in (plain, balanced))
    lacking = [np.nanmean(unsupported(Segments.of(each, ground))) for each in (before, after)]
    moved = np.linalg.norm(after.points - before.points, axis=2)[:, skeleton.toes][contacts > 0.5]
    assert lacking[1] < lacking[0] / 2 and moved.max() < 0.001
