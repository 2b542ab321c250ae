from dataclasses import astuple

import bpy
import pytest


def path_of(addon, scene, cast):
    keys = addon.reading.read_choreography(scene, cast).hunter.path
    return [(key.frame, round(key.at[0], 3), key.release) for key in keys]


def key_at(scene, frame, x, release=False):
    scene.frame_set(frame)
    scene.marionette.hunter.handle.location.x = x
    bpy.ops.marionette.key_root(body="hunter", release=release)


def test_a_handle_pins_nothing_until_it_is_keyed(addon, scene, cast):
    handle = scene.marionette.hunter.handle
    handle.marionette.in_force = True  # as deleting a path's keys leaves it
    assert path_of(addon, scene, cast) == []
    handle.keyframe_insert("marionette.in_force", frame=1)
    assert path_of(addon, scene, cast) == [(1, 0, False), (60, 0, True)]


def test_spans_end_at_a_release_or_hold_to_the_end(addon, scene, cast):
    for key in ((10, 1), (20, 2, True), (40, 3)):
        key_at(scene, *key)
    assert path_of(addon, scene, cast) == [(10, 1, False), (20, 2, True), (40, 3, False), (60, 3, True)]


def test_a_lone_release_is_a_place_to_arrive_at(addon, scene, cast):
    key_at(scene, 30, 2, release=True)
    assert path_of(addon, scene, cast) == [(30, 2, True)]


def test_a_switch_keyed_alone_ends_the_span(addon, scene, cast):
    key_at(scene, 10, 1)
    handle = scene.marionette.hunter.handle
    handle.marionette.in_force = False
    handle.keyframe_insert("marionette.in_force", frame=25)
    assert path_of(addon, scene, cast) == [(10, 1, False), (24, 1, True)]


def test_starts_are_read_in_the_world(addon, scene, cast):
    bpy.ops.object.empty_add(location=(10, 0, 0), rotation=(0, 0, 1.5707963))
    scene.marionette.monster.start.parent = bpy.context.object
    start = addon.reading.read_choreography(scene, cast).monster.start
    assert (*start.at, start.heading) == pytest.approx((6, 0, 0, 90), abs=1e-3)


def test_a_version_1_file_opens_with_its_keys_and_its_take(addon, root, cast):
    bpy.ops.wm.open_mainfile(filepath=str(root / "tests" / "formats" / "fight_1.blend"))
    scene = bpy.context.scene
    found = addon.reading.read_choreography(scene, cast)
    assert [(key.frame, key.action, key.speed) for key in found.hunter.actions] == [(2, "roll", 1.5)]
    assert [(key.frame, key.at, key.heading) for key in found.hunter.path] == [
        (60, (2, -1, 0), 90),
        (80, (4, 0, 0), "travel"),
    ]
    assert (found.seed, found.temperature, found.rules.walls) == (3, 0.5, False)
    assert addon.takes.load(scene).action_names(4) == ["roar", "roll"]
    fight = addon.api.Fight()
    assert (fight.settings.version, fight.fighters, fight.takes) == (5, ["monster", "hunter"], ["Take 1"])
    fight.lock(2, 4)
    locked = [body.scene_points[1:4].tobytes() for body in fight.take().bodies]
    fight.settings.seed = 4
    assert [body.scene_points[1:4].tobytes() for body in fight.simulate().bodies] == locked
    animation = scene.marionette.hunter.rig.animation_data
    assert animation.action is None and len(animation.nla_tracks) == 1


def test_a_version_2_file_opens_with_its_takes_locks_and_hits(addon, root, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(root / "tests" / "formats" / "fight_2.blend"))
    fight = addon.api.Fight()
    found = fight.choreography
    assert fight.takes == ["Take 1", "Second"] and found == fight.take().choreography
    assert found.to_json()["hits"] == [
        {"frame": 40, "by": "hunter", "action": "stab", "part": "belly", "reaction": "miss"}
    ]
    assert [astuple(key) for key in found.monster.headings] == [(6, 20, True)]
    assert (found.locks[0].frames, found.locks[0].body, astuple(found.rerolls[0])) == (
        (2, 4),
        "monster",
        ((5, 8), 7, "hunter"),
    )
    locked = fight.take("Take 1").bodies[0].scene_points[1:4].tobytes()
    fight.settings.seed = 4
    assert fight.simulate().bodies[0].scene_points[1:4].tobytes() == locked
    assert (fight.settings.version, fight.fighters) == (5, ["monster", "hunter"])

    fight.rename_fighter("monster", "Rex")
    fight.add_fighter("wolf")
    fight.key_hit("hunter", 90, "slash", on="Rex", knock_back=1.0, stop=2)
    assert [(hit.on, hit.knock_back, hit.stop) for hit in fight.choreography.hits] == [
        ("Rex", None, None),
        ("Rex", 1, 2),
    ]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "upgraded.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "upgraded.blend"))
    assert addon.api.Fight().simulate().bodies[0].scene_points[1:4].tobytes() == locked


def test_a_version_3_file_opens_with_its_fighters_and_their_keys(addon, root):
    bpy.ops.wm.open_mainfile(filepath=str(root / "tests" / "formats" / "fight_3.blend"))
    fight = addon.api.Fight()
    found = fight.choreography
    assert found == fight.take().choreography and found.to_json()["hits"] == [
        {
            "frame": 90,
            "by": "Ada",
            "action": "slash",
            "part": "head",
            "reaction": "knock_down",
            "on": "Fang",
            "knock_back": 2.5,
            "stop": 3,
        }
    ]
    ada, fang = found.fighters
    assert [note.frames for note in (*ada.poses, *ada.pins, *ada.jumps)] == [(120, 122), (130, 140), (150, 170)]
    assert (ada.pins[0].at, fang.looks[0].at, astuple(found.slow[0])) == ("Fang", (1, 2, 3), ((100, 110), 0.5, 2))
    assert (fang.body, fang.team, fang.scale, fang.targets[0].target) == ("wolf", "red", 1.5, "Ada")
    assert astuple(ada.actions[0]) == (2, "roll", 1.5) and (found.locks[0].frames, found.locks[0].body) == (
        (2, 4),
        "Fang",
    )
    locked = fight.take().bodies[1].scene_points[1:4].tobytes()
    fight.settings.seed = 4
    assert fight.simulate().bodies[1].scene_points[1:4].tobytes() == locked
