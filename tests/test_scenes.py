"""The fights in scenes/ that show grabs and flight play as they are keyed."""

import pytest

from marionette_fights import api
from marionette_fights.backend.world.report.report import problem_report


@pytest.mark.parametrize("name", ["brawl", "dragon_hunt"])
def test_every_hit_lands_and_every_grab_holds(root, name):
    take = api.simulate(root / "scenes" / f"{name}.json", device="cpu")
    keyed = [grab for grab in take.grabs if grab.frame is not None]
    assert len(keyed) == len(take.choreography.grabs) > 0 and all(grab.has_held for grab in keyed)
    assert all(hit.as_keyed for hit in problem_report(take).hits)
