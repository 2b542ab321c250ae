import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.world.choreography.choreography import Choreography, Hit
from marionette_fights.backend.world.choreography.notes import Slow

SLOW = st.builds(
    lambda first, length, rate, ramp: Slow((first, first + length), rate, ramp),
    st.integers(-20, 120),
    st.integers(0, 60),
    st.floats(0.1, 4),
    st.none() | st.integers(0, 50),
)
STOPS = st.builds(lambda frame, stop: Hit(frame, "hunter", "slash", stop=stop), st.integers(-5, 110), st.integers(0, 9))


@given(st.lists(SLOW, max_size=3), st.lists(STOPS, max_size=3))
def test_the_clock_never_runs_back_and_each_step_has_its_frame(slow, hits):
    timing = Choreography((1, 100), slow=tuple(slow), hits=tuple(hits))
    steps = np.array([timing.step_at(frame) for frame in range(1, 101)])
    assert steps[0] == 0 and (np.diff(steps) >= 0).all()
    assert [timing.step_at(timing.frame_at(step)) for step in steps] == pytest.approx(steps, abs=1e-5)


def test_a_ramp_reaches_its_rate_and_a_stop_loses_its_frames():
    timing = Choreography((0, 200), 20, slow=(Slow((20, 60), 0.25),), hits=(Hit(100, "hunter", "slash", stop=4),))
    rates = np.diff([timing.step_at(frame) for frame in range(201)])
    assert rates[[19, 40, 60, 99, 100, 103, 104]] == pytest.approx([1, 0.25, 1, 1, 0, 0, 1])
    assert np.abs(np.diff(rates[:99])).max() < 0.15
