"""Measures that are carried over from an earlier take are those that the new take has by itself."""

from dataclasses import replace

import numpy as np
import pytest

from marionette_fights.backend.world.choreography.choreography import Slow
from marionette_fights.backend.world.measures import reuse
from marionette_fights.backend.world.measures.summary import MeasuredTake
from marionette_fights.backend.world.report.report import problem_report
from marionette_fights.backend.world.terrain.terrain import Terrain


@pytest.fixture(scope="module")
def takes(play, hills):
    """Two fights at close quarters. The hunter dies in the second, and drops his sword."""
    starts = {"monster": {"start": {"at": [0, 3]}}, "frames": [1, 150]}
    keys = ([], [{"frame": 5, "action": "roll"}, {"frame": 50, "action": "death"}])
    return [play(hills, **starts, hunter={"start": {"at": [0, 0]}, "actions": each}) for each in keys]


def spliced(take, other, rows):
    """With the other's poses on those rows."""
    bodies = []
    for ours, theirs in zip(take.bodies, other.bodies, strict=True):
        points, pose = ours.scene_points.copy(), ours.scene_pose[np.arange(len(take.frames))]
        points[rows] = theirs.scene_points[rows]
        pose.put(rows, theirs.scene_pose[rows])
        bodies.append(replace(ours, scene_points=points, scene_pose=pose))
    return replace(take, bodies=tuple(bodies))


def assert_measured_alike(take, earlier):
    before = MeasuredTake(earlier)
    problem_report(earlier, before)
    reused, alone = MeasuredTake(take, before.frames), MeasuredTake(take)
    found, wanted = (problem_report(take, each).problems for each in (reused, alone))
    assert [(each.kind, each.frames) for each in found] == [(each.kind, each.frames) for each in wanted]
    for body in (0, 1):
        carried_over = reused.samples(body)
        for name, samples in vars(alone.samples(body)).items():
            assert np.allclose(getattr(carried_over, name), samples, atol=1e-4), name


@pytest.mark.parametrize("rows", [slice(0), slice(0, 9), slice(70, 71), slice(60, 100), slice(120, 150)])
def test_wherever_the_frames_differ(takes, rows):
    assert_measured_alike(spliced(*takes, rows), takes[0])


def test_after_another_fight_other_ground_or_slow_motion(takes):
    take, other = takes
    slowed = replace(take, choreography=replace(take.choreography, slow=(Slow((20, 40), 0.5),)))
    for earlier in (other, replace(take, terrain=Terrain.flat()), slowed):
        assert_measured_alike(take, earlier)
    assert_measured_alike(slowed, take)


def test_only_the_frames_that_differ_are_measured(takes):
    def lengths(motion, terrain):
        counts.append(len(motion.points))
        return motion.points[:, 0]

    counts, before = [], reuse.FrameMeasures(takes[0])
    before.of(1, lengths)
    reuse.FrameMeasures(spliced(*takes, slice(60, 70)), before).of(1, lengths)
    assert counts == [150, 10]
