import pytest

from marionette_fights.backend.simulation.drive import Pad, drive
from marionette_fights.backend.simulation.run import Run
from marionette_fights.backend.world.choreography.choreography import Choreography
from marionette_fights.backend.world.terrain.terrain import Terrain


@pytest.mark.parametrize("shown", [0, 7])
def test_a_drive_waits_for_a_viewport_that_falls_behind(dynamics, shown):
    pad, steps = Pad(shown=shown), []

    def watch(run):
        steps.append(run.step)
        if steps.count(run.step) == 3 and not pad.stance:
            pad.stance, pad.shown = "strafe_left", 30

    keys = drive(Run(dynamics, Choreography((0, 30), fps=20), Terrain.flat(), {}), 0, pad, watch)
    assert [(key.frame, key.action) for key in keys[:2]] == [(0, "idle"), (shown + 11, "strafe_left")]
