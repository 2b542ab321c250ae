"""Insert Time, Remove Time, and Keep Rest for them and for other edits."""

from dataclasses import replace

import bpy
import numpy as np
import pytest


def motion(take, first, last):
    return [body.scene_points[take.row_of(first) : take.row_of(last) + 1].tobytes() for body in take.bodies]


def test_inserting_time_moves_all_that_is_later_and_removing_it_moves_all_back(addon, fight, scene):
    scene.frame_end = 100
    fight.key_action("hunter", 10, "roll")
    fight.key_action("hunter", 40, "guard")
    fight.key_root("monster", 45, (0, 4), release=True)
    fight.key_hit("monster", 90, "bite", stop=2)
    fight.look("hunter", 30, 50, "monster")
    fight.slow(60, 70, 0.5)
    scene.timeline_markers.new("Beat", frame=55)
    bpy.ops.object.camera_add()
    camera = bpy.context.object
    for frame in (20, 80):
        camera.data.keyframe_insert("lens", frame=frame)
        camera.keyframe_insert("location", frame=frame)
    track, action = camera.animation_data.nla_tracks.new(), camera.animation_data.action.copy()
    track.strips.new("Shake", 50, action)
    before = fight.choreography

    scene.frame_set(40)
    bpy.ops.marionette.insert_time(frames=12)
    now = fight.choreography
    assert [key.frame for key in (*now.hunter.actions, *now.monster.path, *now.hits)] == [10, 52, 57, 102]
    assert (now.frames, now.hunter.looks[0].frames, now.slow[0].frames) == ((1, 112), (30, 62), (72, 82))
    assert (scene.timeline_markers[0].frame, track.strips[0].frame_start, track.strips[0].frame_end) == (67, 62, 122)
    for owner in (camera, camera.data):
        assert [point.co.x for point in addon.curves.curves_of(owner)[0].keyframe_points] == [20, 92]
    assert fight.remove_time(40, 12) == 0 and fight.choreography == before
    for mistake, words in (((0, 5), "outside the fight"), ((5, 0), "1 or more"), ((1, 100), "leave no fight")):
        with pytest.raises(addon.api.MarionetteError, match=words):
            fight.remove_time(*mistake)
    assert fight.choreography == before


def test_what_removed_keys_began_or_ended_stays_so(fight, scene):
    fight.key_action("hunter", 5, "guard")
    fight.key_action("hunter", 22, "free")
    fight.key_action("monster", 21, "roar")
    fight.key_action("monster", 25, "walk")
    for frame in (2, 12, 24):
        fight.key_root("hunter", frame, (frame / 10, -4), release=frame == 24)
    fight.key_rotations("hunter", 28, {"head": (1, 0, 0, 0)}, hold=9)
    fight.jump("hunter", 25, 45, (0, 0))
    assert fight.remove_time(20, 10) > 0
    now = fight.choreography
    assert [(key.frame, key.action) for key in (*now.hunter.actions, *now.monster.actions)] == [
        (5, "guard"),
        (20, "free"),
        (20, "walk"),
    ]
    assert [(key.frame, key.release) for key in now.hunter.path] == [(2, False), (12, True)]
    assert not now.hunter.poses and now.hunter.jumps[0].frames == (20, 35) and now.frames == (1, 50)


def test_a_lock_moves_with_its_motion(addon, fight, tmp_path):
    take = fight.simulate()
    fight.lock(10, 50)
    fight.insert_time(31, 7)
    assert [lock.frames for lock in fight.choreography.locks] == [(10, 30), (38, 57)]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "moved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "moved.blend"))
    addon.takes._loaded.clear()
    fight = addon.api.Fight()
    fight.settings.seed = 9
    moved = fight.simulate()
    assert motion(moved, 10, 30) == motion(take, 10, 30) and motion(moved, 38, 57) == motion(take, 31, 50)


def test_keep_rest_holds_for_time_slow_motion_and_locks(fight, scene):
    scene.frame_end = 150
    fight.key_action("hunter", 130, "roll")
    first = fight.simulate()
    fight.insert_time(20, 7, keep_rest=True)
    longer = fight.take()
    assert motion(longer, 100, 157) == motion(first, 93, 150)
    assert longer.state[:6].tobytes() == first.state[:6].tobytes()
    assert fight.stale_frame is None and not longer.choreography.locks

    fight.slow(10, 24, 0.25)
    slowed = fight.simulate(keep_rest=True)
    assert motion(slowed, 100, 157) == motion(longer, 100, 157)
    assert not np.allclose(slowed.bodies[1].scene_points[23], longer.bodies[1].scene_points[23], atol=1e-3)

    fight.lock(5, 25, take=fight.variations(1)[0])
    locked = fight.simulate(keep_rest=True)
    assert motion(locked, 100, 157) == motion(longer, 100, 157) and motion(locked, 5, 25) != motion(slowed, 5, 25)
    assert replace(locked.choreography, locks=()) == slowed.choreography
