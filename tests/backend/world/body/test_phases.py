from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.world.body.actions.action import Action, Impact
from marionette_fights.backend.world.body.actions.holds import Hold
from marionette_fights.backend.world.body.actions.phases import FASTEST, SLOWEST, Phases
from marionette_fights.backend.world.body.actions.playing import Playing

lengths = st.floats(0.5, 30)
speeds = st.tuples(*[st.floats(SLOWEST, FASTEST)] * 3)


@given(lengths, lengths, lengths, speeds)
def test_a_retimed_attack_starts_lands_and_ends_where_it_says(wind_up, strike, recovery, speeds):
    phases = Phases(wind_up, strike, recovery, speeds)
    played = [phases.played_by(moment) for moment in (0, phases.impact, phases.end)]
    assert played == pytest.approx([0, wind_up + strike, wind_up + strike + recovery], abs=1e-9)
    assert phases.speeds_to_meet(phases.top, phases.impact, phases.end) == pytest.approx(speeds)
    between = [phases.speed_between(step, step + 1) for step in range(int(phases.end))]
    assert all(min(speeds) - 1e-9 <= speed <= max(speeds) + 1e-9 for speed in between)


@given(speeds, st.integers(1, 40))
def test_the_clock_counts_down_the_steps_of_a_held_and_retimed_attack(speeds, held):
    phases = Phases(8.0, 6.0, 6.0, speeds)
    start = Playing(Action("cut", 1, "attack", 1.0, impact=Impact(0.7, "tip")), phases=phases)
    now = replace(start, hold=Hold(phases.top, held))
    while not now.finished:
        assert now.steps_left == pytest.approx(phases.end + held - now.age) and now.progress <= 1
        now = now.advanced(0.0)
    assert now.advanced(0.0).advanced(0.0).progress == 1
