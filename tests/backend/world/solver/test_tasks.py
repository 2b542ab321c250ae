"""Each task's rows against finite differences: a small change of the pose lowers an error as its Jacobian says."""

import numba
import numpy as np
import pytest

from marionette_fights.backend.world.body.bridge import Pose
from marionette_fights.backend.world.geometry.rotations import matrix_from, unit
from marionette_fights.backend.world.solver import cones
from marionette_fights.backend.world.solver.constraints import (
    FIRM,
    INTANGIBLE,
    LOOK,
    PIN,
    STRIKING,
    Look,
    Pin,
    feet_held_at,
)
from marionette_fights.backend.world.solver.jacobian import effect_of, jacobian_of
from marionette_fights.backend.world.solver.parts import own_pairs, parts_of
from marionette_fights.backend.world.solver.placing import place
from marionette_fights.backend.world.solver.solve import apply_corrections, rows_of
from marionette_fights.backend.world.solver.solver import Solver, arrays_of
from marionette_fights.backend.world.terrain.terrain import Terrain

STEP = 1e-6
JOINT, BASE, ERROR, EFFECT = range(4)


@numba.njit
def linearised(figure, floor, constraints, poses, change):
    placed = place(figure, poses.roots[0], poses.hips[0], poses.rotations[0])
    rows = rows_of(figure, floor, constraints, np.int64(0), placed, np.True_)
    jacobian = jacobian_of(figure, placed, rows)
    return [(row.joint, row.base, row.error, effect_of(jacobian, index, change)) for index, row in enumerate(rows)]


class Trial:
    """A hunter whose shapes are plain balls and capsules, since a squashed shape's way out is only approximate."""

    def __init__(self, skeleton, seed, bend):
        self.skeleton, self.random = skeleton, np.random.default_rng(seed)
        x, _ = np.meshgrid(*[np.linspace(-5, 5, 3)] * 2)
        self.solver = Solver(skeleton, Terrain.from_heights(0.2 * x, (10, 10)))
        balls, shapes = self.solver.figure.balls.copy(), self.solver.figure.cones.copy()
        balls["radii"] = balls["radii"].mean(1, keepdims=True)
        shapes[:, cones.SQUASH : cones.JOINT] = 1.0
        shapes[:, cones.RADII + 1] = shapes[:, cones.RADII]
        shapes[:, [cones.THICKEST, cones.BOUND]] += 0.2
        self.solver.figure = self.solver.figure._replace(balls=balls, cones=shapes)
        spins = self.random.normal(0, bend, (len(skeleton.names), 3))
        self.pose = self.changed(
            Pose(np.zeros(3), skeleton.rest[1].copy(), np.tile([1.0, 0, 0, 0], (34, 1))),
            spins * (np.arange(34) > 0)[:, None],
        )
        self.pose.rotations[0] = unit(np.array([1.0, 0, self.random.normal(), 0]))
        self.free = self.solver.unconstrained(1)
        self.points, self.cones = self.solver.points_and_cones(self.pose)

    def joint(self, name):
        return self.skeleton.names.index(name)

    def on_hinges(self, change):
        hinges = self.solver.figure.hinges
        return np.where(hinges.any(1, keepdims=True), hinges * (hinges * change).sum(1, keepdims=True), change)

    def changed(self, pose, change):
        pose = pose.widened()
        apply_corrections(self.on_hinges(change)[None], np.ones((1, len(change))), arrays_of(pose[None]))
        return pose

    def rows(self, constraints, change, share):
        poses = arrays_of(self.changed(self.pose, share * change)[None])
        return np.array(linearised(self.solver.figure, self.solver.floor, constraints, poses, self.on_hinges(change)))

    def ball_at(self, point, radius, firmness=1.0, marked=0.0):
        ball = np.zeros((1, 1, cones.CONE_SIZE))
        ball[..., : cones.MARKED + 1] = (
            *point,
            *point,
            radius,
            radius,
            1,
            1,
            1,
            0,
            1,
            0,
            0,
            0,
            radius,
            radius,
            firmness,
            marked,
        )
        return ball

    def firmness(self, chosen, value):
        firmness = self.free.firmness.copy()
        firmness[0, chosen] = value
        return firmness


def feet(trial):
    return trial.free._replace(feet=feet_held_at(trial.solver.footprints(trial.pose), FIRM)[None])


def pin(trial):
    return trial.free._replace(pins=np.array([Pin(0, trial.joint("fist.L"), (1, 1, 1), FIRM)], PIN))


def grip(trial):
    hand, other = trial.joint("hand.L"), trial.joint("hand.R")
    turn = place(trial.solver.figure, *vars(trial.pose).values()).turns[other]
    at = (trial.points[hand] - trial.points[other]) @ matrix_from(turn)
    return trial.free._replace(pins=np.array([Pin(0, hand, at, FIRM, base=other)], PIN))


def look(trial):
    head = trial.joint("head")
    gaze = matrix_from(place(trial.solver.figure, *vars(trial.pose).values()).turns[head])[:, 2]
    return trial.free._replace(looks=np.array([Look(0, head, 1e5 * gaze, base=0)], LOOK))


def flight(trial):
    return trial.free._replace(centre_heights=np.array([2.0]))


def ground(trial):
    trial.pose.hips[1] -= 0.5
    constraints = trial.solver.unconstrained(1)._replace(ground=True)
    constraints.feet["clearance"] = 0.05
    return constraints


def walls(trial):
    x = trial.points[1, 0] + 0.15
    return trial.free._replace(
        walls=np.array(
            [[[x, -9, -9], [x, -9, 9], [x, 9, 0]], [[x - 0.3, -9, -9], [x - 0.3, -9, 9], [x - 0.3, 9, 0]]], float
        )[None]
    )


def mark(trial):
    weapon = parts_of(trial.skeleton).weapon
    return trial.free._replace(
        firmness=trial.firmness(weapon, STRIKING), obstacles=trial.ball_at((2, 1, 2), 0.2, INTANGIBLE, 1.0)
    )


def other_body(trial):
    ball = trial.ball_at(trial.points[trial.joint("forearm.L")] + 0.1, 0.25)
    return trial.free._replace(firmness=trial.firmness(slice(None), 0.5), obstacles=ball)


def own_body(trial):
    trial.solver.figure.cones[:, cones.RADII : cones.SQUASH] += 0.08
    return trial.free._replace(firmness=trial.firmness(slice(None), 0.5), own_pairs=own_pairs(trial.skeleton))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("task", [feet, pin, grip, look, flight, ground, walls, mark, other_body, own_body])
def test_a_rows_jacobian_is_the_slope_of_its_error(cast, task, seed):
    trial = Trial(cast[1].skeleton, seed, bend=0.15)
    constraints = task(trial)
    change = trial.random.normal(size=(len(trial.skeleton.names), 3))
    if task is flight:  # only the hips' place answers for it
        change[1:] = 0.0
    before, now, after = (trial.rows(constraints, change, share) for share in (-STEP, 0.0, STEP))
    assert len(now) and np.array_equal(before[:, [JOINT, BASE]], after[:, [JOINT, BASE]])
    slopes = (before[:, ERROR] - after[:, ERROR]) / (2 * STEP)
    # A knee that is not yet too straight may go only half of the way there.
    is_easing_knee = (task is feet) & (now[:, BASE] > 0) & (now[:, ERROR] < 0)
    assert np.abs(slopes).max() > 0.01
    assert now[:, EFFECT] == pytest.approx(np.where(is_easing_knee, 2, 1) * slopes, abs=2e-3)


@pytest.mark.parametrize("seed", range(5))
def test_the_way_out_for_a_blade_in_flesh_lowers_its_depth(cast, seed):
    """That row leans towards the attacker on purpose, so it is not the depth's own slope."""
    trial = Trial(cast[1].skeleton, seed, bend=0.15)
    tip, hips = trial.points[-1], trial.points[1]
    flesh = trial.ball_at(tip + 0.2 * unit(tip - hips), 0.26)
    constraints = trial.free._replace(
        firmness=trial.firmness(parts_of(trial.skeleton).weapon, STRIKING), obstacles=flesh
    )
    shifts = np.zeros((3, len(trial.skeleton.names), 3))
    shifts[:, 0] = np.eye(3)
    way_out = np.array([trial.rows(constraints, shift, 0.0)[0, EFFECT] for shift in shifts])
    slopes = [
        np.subtract(*(trial.rows(constraints, shift, each)[0, ERROR] for each in (-STEP, STEP))) for shift in shifts
    ]
    assert np.linalg.norm(way_out) == pytest.approx(1) and way_out @ slopes / (2 * STEP) > 0.95
