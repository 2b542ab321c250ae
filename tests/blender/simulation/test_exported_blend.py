"""A .blend that is made from a take is ready to be edited."""

import bpy

from marionette_fights import api


def test_it_is_not_stale_and_an_edit_keeps_the_steps_before_it(addon, marionette, take, tmp_path):
    api.save_take(take, tmp_path / "take.npz")
    assert marionette("export", tmp_path / "take.npz", "-o", tmp_path / "fight.blend")[0] == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "fight.blend"))
    fight = addon.api.Fight()
    assert not take.terrain.is_flat and fight.stale_frame is None
    fight.key_action("hunter", 170, "guard")
    assert fight.simulate().state[:50].tobytes() == take.state[:50].tobytes()
