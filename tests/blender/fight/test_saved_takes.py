"""A take is smaller in a saved file, and the same to the bit."""

from dataclasses import replace

import bpy
import numpy as np
import pytest


def test_a_saved_take_is_smaller_and_comes_back_whole(addon, fight, scene, tmp_path):
    fight.add_fighter("raptor", scale=0.7, at=(3000, -2000))
    fight.simulate()
    before = addon.takes.stored_bytes(scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    addon.takes._loaded.clear()
    fight = addon.api.Fight()
    holder = fight.settings.take
    assert "data" not in holder and len(holder["compact"]) < 0.7 * len(before)
    assert addon.takes.stored_bytes(bpy.context.scene) == before and fight.stale_frame is None

    holder["id"], holder["compact"] = "other", bytes(holder["compact"])[:-900]
    with pytest.raises(addon.api.MarionetteError, match="damaged"):
        fight.take()


def test_points_that_do_not_follow_from_the_rotations_are_kept_too(addon, fight):
    take, noise = fight.simulate(), np.random.default_rng(0)
    odd = [
        replace(each, scene_points=noise.normal(size=each.scene_points.shape) * 1e9, points=-0.0 * each.points)
        for each in take.bodies
    ]
    take = replace(take, bodies=tuple(odd), state=0 * take.state)
    arrays = {name: np.asarray(each) for name, each in take.to_arrays(with_terrain=False).items()}
    again = addon.compact_takes.expanded(addon.compact_takes.compacted(arrays, take))
    assert [(name, each.dtype, each.shape, each.tobytes()) for name, each in again.items()] == [
        (name, each.dtype, each.shape, each.tobytes()) for name, each in arrays.items()
    ]
