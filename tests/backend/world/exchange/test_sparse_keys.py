"""The numerics of Hand Over, on seeded random motion."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.world.exchange.sparse_keys import bezier, landmarks, limbs, reduction, splines

SEEDS = st.integers(0, 10_000)


def wandering(random, frames, channels):
    """Smooth swings with a few sudden stops."""
    speeds = np.cumsum(random.normal(0, 0.004, (frames, channels)), axis=0) * (random.random((frames, 1)) > 0.03)
    return np.cumsum(speeds, axis=0)


def no_landmarks(values):
    nothing = np.zeros(len(values), bool)
    return reduction.Landmarks(nothing, nothing, np.zeros(values.shape, bool))


def as_one_point(frames, allowed):
    effects = np.broadcast_to(np.eye(3), (frames, 1, 3, 3))
    return reduction.Allowance.in_metres(effects, np.zeros((frames, 1, 3)), np.full((frames, 1), allowed))


@given(SEEDS, st.integers(1, 90))
def test_every_point_stays_within_its_allowance_and_required_frames_have_keys(seed, frames):
    random = np.random.default_rng(seed)
    values, effects = wandering(random, frames, 5), random.normal(size=(frames, 12, 3, 5))
    allowed = random.choice([0.002, 0.01], (frames, 12))
    already = random.uniform(-0.4, 0.4, (frames, 12, 3)) * allowed[..., None]
    required = random.random(frames) < 0.05
    marks = reduction.Landmarks(required, random.random(frames) < 0.1, np.zeros(values.shape, bool))
    spline = reduction.reduced(values, reduction.Allowance.in_metres(effects, already, allowed), marks)
    moved = already + np.einsum("fpxc,fc->fpx", effects, spline.sampled() - values)
    assert (np.linalg.norm(moved, axis=2) <= allowed * (1 + 1e-9)).all()
    assert {0, frames - 1, *np.flatnonzero(required)} <= set(spline.rows)
    assert np.array_equal(spline.arriving[~spline.is_broken], spline.leaving[~spline.is_broken])


def test_a_smooth_swing_gets_few_smooth_keys_and_a_bounce_gets_a_corner():
    times = np.arange(121) / 30
    swing = np.column_stack([np.sin(3 * times), np.cos(2 * times), times])
    spline = reduction.reduced(swing, as_one_point(121, 0.01), no_landmarks(swing))
    assert len(spline.rows) <= 9 and not spline.is_broken.any()

    bounce = np.column_stack([np.abs(times - 2) * (3 - np.abs(times - 2)), times, 0 * times])
    spline = reduction.reduced(bounce, as_one_point(121, 0.01), no_landmarks(bounce))
    assert len(spline.rows) <= 5 and spline.rows[spline.is_broken[:, 0]].tolist() == [60]
    assert not spline.is_broken[:, 1:].any()


@given(SEEDS)
def test_the_slopes_of_a_spline_are_found_again_from_its_frames(seed):
    random = np.random.default_rng(seed)
    rows = np.cumsum([0, *random.integers(6, 15, 5)])
    is_broken = random.random((6, 2)) < 0.4
    values, arriving, leaving = random.normal(size=(3, 6, 2))
    original = splines.Spline(rows, values, np.where(is_broken, arriving, leaving), leaving, is_broken)
    found = splines.fitted(original.sampled(), rows, is_broken)
    assert found.leaving[:-1] == pytest.approx(leaving[:-1], abs=0.03)
    assert found.arriving[1:] == pytest.approx(original.arriving[1:], abs=0.03)


def test_holds_are_the_still_stretches_on_which_a_foot_may_be_held():
    heights = np.concatenate([np.zeros(10), np.linspace(0.1, 1, 5), 2 + 0.0001 * np.arange(12), np.full(8, 3.0)])
    effects = np.ones((35, 1, 1, 1))
    assert landmarks.holds_in(heights[:, None], effects, np.arange(35) < 27, 0.001) == [range(10), range(15, 27)]


def test_extremes_are_the_turns_that_stand_out():
    curve = np.array([0, 1, 5, 4.8, 4.9, 2, -3, -2.9, 0, 4, 3.9])
    assert landmarks.extremes_of(curve, 1.0) == [2, 6] and landmarks.extremes_of(curve, 0.05) == [2, 3, 4, 6, 9]


def solved_knee(top, end, pole, upper, lower):
    line = (end - top) / (span := np.linalg.norm(end - top))
    along = (upper**2 - lower**2 + span**2) / (2 * span)
    outward = pole - top - ((pole - top) @ line) * line
    return top + along * line + np.sqrt(upper**2 - along**2) * outward / np.linalg.norm(outward)


@given(SEEDS)
def test_the_knee_answers_as_two_bone_ik_does(seed):
    random = np.random.default_rng(seed)
    places = np.array([[0, 0, 1], [0, 0, 0.4], [0.1, 1, 0.6]]) + random.uniform(-0.05, 0.05, (3, 3))
    knee = solved_knee(*places, 0.5, 0.4)
    joints = limbs.Joints(places[None, 0], knee[None], places[None, 1])
    nudges = 1e-6 * random.normal(size=(3, 3))
    expected = np.einsum("cxy,cy->x", limbs.knee_responses(joints, places[None, 2], 1e-9)[:, 0], nudges)
    assert solved_knee(*(places + nudges), 0.5, 0.4) - knee == pytest.approx(expected, abs=1e-9)


def test_a_pole_does_not_flip_when_the_limb_bends_backwards():
    knees = np.column_stack([np.full(41, 0.002), np.linspace(0.1, -0.03, 41), np.full(41, 0.5)])
    joints = limbs.Joints(np.zeros((41, 3)), knees, np.tile([0.0, 0.0, 1.0], (41, 1)))
    assert limbs.knee_direction(joints, np.array([0.0, 1.0, 0.0]))[:, 1].min() > 0.99


def test_a_roll_plays_the_pitch_on_the_ground_and_fades_in_the_air():
    is_planted = (np.arange(40) < 10) | (np.arange(40) >= 30)
    pitch = np.linspace(0.8, -0.6, 40)
    roll = limbs.foot_roll(pitch, is_planted, 6)
    assert np.array_equal(roll[is_planted], pitch[is_planted]) and not roll[16:24].any()
    assert np.abs(np.diff(roll)).max() < 0.13


def point_on(segment, shares):
    weights = np.array([(1 - shares) ** 3, 3 * shares * (1 - shares) ** 2, 3 * shares**2 * (1 - shares), shares**3])
    return weights.T @ segment


@given(SEEDS)
def test_a_segment_that_is_cut_keeps_its_shape(seed):
    random = np.random.default_rng(seed)
    segment = np.column_stack([[0, random.uniform(1, 5), random.uniform(5, 9), 10], random.normal(size=4)])
    frame = random.uniform(1, 9)
    before, after = bezier.split(segment, frame)
    whole = point_on(segment, np.linspace(0, 1, 2001))
    parts = np.concatenate([point_on(each, np.linspace(0, 1, 9)) for each in (before, after)])
    assert before[-1, 0] == pytest.approx(frame)
    assert parts[:, 1] == pytest.approx(np.interp(parts[:, 0], *whole.T), abs=1e-4)
