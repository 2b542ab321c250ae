"""`unsupported`, on bodies whose answer is known."""

import math

import numpy as np
import pytest

from marionette_fights.backend.world.measures.support import Segments, unsupported
from marionette_fights.backend.world.measures.wrenches import Supports, distances_from_cones

FPS = 30
TIMES = np.arange(-20, 21) / FPS
UP = np.array([0.0, 1.0, 0.0])


def point_mass(acceleration, at=(0, 1, 0), gap=0.0, normal=UP):
    """The figure on the frame when a mass passes `at`, with one part over the origin."""
    centres = np.array(at) + 9.81 * np.array(acceleration) * TIMES[:, None] ** 2 / 2
    shape = (len(TIMES), 1, 3)
    places, gaps = np.zeros(shape), np.full(shape[:2], gap)
    return unsupported(Segments(np.ones(1), centres[:, None], places, np.broadcast_to(normal, shape), gaps, FPS))[20]


def test_standing_and_falling_are_supported_and_hovering_is_not():
    assert point_mass((0, 0, 0)) == pytest.approx(0, abs=2e-3)
    assert point_mass((0, -1, 0), gap=1.0) == pytest.approx(0, abs=2e-3)
    assert point_mass((0, 0, 0), gap=0.07) == pytest.approx(1)
    assert point_mass((0, -1.5, 0)) == pytest.approx(0.5, abs=2e-3)  # the ground cannot pull


def test_a_lean_is_supported_only_while_the_body_speeds_up_that_way():
    assert point_mass((0.5, 0, 0), at=(0.5, 1, 0)) < 0.01
    # The nearest wrench lies in the plane of tipping over the pad's edge, whose normal is (1, -0.45, 1).
    assert point_mass((0, 0, 0), at=(0.5, 1, 0)) == pytest.approx(0.45 / math.hypot(1, 0.45, 1), abs=3e-3)


def test_friction_holds_on_a_slope_of_up_to_45_degrees():
    def on_slope(degrees):
        normal = np.array([math.sin(math.radians(degrees)), math.cos(math.radians(degrees)), 0])
        return point_mass((0, 0, 0), at=(0, 0, 0), normal=normal)

    assert on_slope(44) == pytest.approx(0, abs=2e-3)
    assert on_slope(60) == pytest.approx(math.sin(math.radians(15)), abs=3e-3)


def test_any_sum_of_pushes_can_be_given_and_nothing_is_further_than_its_own_length():
    random = np.random.default_rng(0)
    frames = np.repeat(np.arange(200), 6)
    arms = random.normal(0, 0.4, (len(frames), 3)) - UP
    forces = (UP + random.uniform(-0.7, 0.7, (len(frames), 3)) * (1, 0, 1)) * random.uniform(0, 0.4, (len(frames), 1))
    wrenches = np.hstack([forces, np.cross(arms, forces)]).reshape(200, 6, 6).sum(1)
    supports = Supports(frames, arms, np.tile(UP, (len(frames), 1)))
    assert distances_from_cones(wrenches, supports).max() < 0.01

    nudges = random.normal(0, 1, wrenches.shape)
    found = distances_from_cones(wrenches + nudges, supports)
    assert (found <= np.linalg.norm(nudges, axis=1) + 0.01).all() and found.mean() > 0.3
