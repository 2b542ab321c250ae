"""Two takes never share a name, because splices and scripts find a take by it."""

import bpy
import pytest


@pytest.fixture
def simulated(fight, scene):
    scene.frame_end = 10
    fight.simulate()
    return fight


def test_a_name_that_is_taken_gets_a_number_however_it_is_given(simulated):
    first = simulated.take()
    assert [simulated.duplicate(name) for name in ("B", "B", "Seed 1")] == ["B", "B 2", "Seed 1"]
    assert simulated.variations(1) == ["Seed 1 2"]
    simulated.rename("Seed 1 2", "Take 1")
    assert simulated.take("Take 1") is first and simulated.take("Take 1 2").choreography.seed == 1
    simulated.settings.takes[0].name = "B"  # as a double click in the list does
    simulated.rename("B 2", "B 2")
    simulated.rename("Seed 1", "")
    bpy.ops.marionette.duplicate_take()
    assert simulated.takes == ["B 3", "B", "B 2", "Take 1", "Take 1 2", "Take 2"]


def test_takes_that_were_saved_under_one_name_are_told_apart_on_opening(simulated, tmp_path):
    for name in ("B", "C", "B 2", "D"):
        simulated.duplicate(name)
    for index, name in ((2, "B"), (4, "")):
        slot = simulated.settings.takes[index]
        # Writing the stored value skips the check, which earlier releases did not have.
        (slot.bl_system_properties_get() if bpy.app.version >= (5, 0) else slot)["name"] = name
    assert simulated.takes == ["Take 1", "B", "B", "B 2", ""]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "fight.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "fight.blend"))
    assert bpy.context.scene.marionette.takes.keys() == ["Take 1", "B", "B 3", "B 2", "Take 2"]
