"""Fighters join, change and leave, and no key, hit, lock or take is lost."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest
from readers import gltf_joints

from marionette_fights.backend.world.choreography.file import load_choreography
from marionette_fights.backend.world.geometry import axes

ODD = 'Ré"x]/\\ 猎'


def assert_played(addon, fight, frame=30):
    bpy.context.scene.frame_set(frame)
    take = fight.take()
    for body, played in zip(take.cast, take.bodies, strict=True):
        rig = addon.fight_objects.objects_of(bpy.context.scene, body.name).rig
        assert np.abs(addon.rigs.joint_positions(rig, body.skeleton) - played.scene_points[frame - 1]).max() < 1e-3


def motion(take, name, frames=slice(None)):
    return take.bodies[take.names.index(name)].scene_points[frames].tobytes()


def visible():
    return sorted(item.name for item in bpy.context.scene.objects if item.type == "MESH" and item.visible_get())


@pytest.fixture
def trio(fight):
    """The hunter hits a small raptor, which has a path and turns from the monster to him."""
    fight.add_fighter("raptor", "Rex", team="red", scale=0.75, at=(4, -3))
    fight.key_root("Rex", 12, (3.5, -3), release=True)
    fight.key_target("Rex", 1, "monster")
    fight.key_target("rex", 20, "hunter")
    fight.key_hit("hunter", 50, "stab", "chest", on="Rex")
    fight.key_action("monster", 1, "idle")
    return fight


def test_the_stock_pair_alone_is_the_shorthand(fight):
    fight.key_hit("hunter", 50, "stab", "belly")
    before = fight.choreography
    assert before.to_json()["version"] == 1 and not before.fighters
    assert fight.add_fighter("Wolf", at=(0, -6)) == "wolf" == fight.settings.fighter
    assert [(hit.on, hit.part) for hit in fight.choreography.hits] == [("monster", "belly")], (
        "though the wolf is nearer"
    )
    fight.remove_fighter("wolf")
    assert fight.choreography == before and len(bpy.data.objects) == 8 and len(bpy.data.armatures) == 2


def test_a_third_fighter_is_keyed_played_drawn_and_saved(addon, trio, scene, tmp_path):
    take = trio.simulate()
    rex = take.choreography.fighters[2]
    assert (rex.name, rex.body, rex.team, rex.scale) == ("Rex", "raptor", "red", 0.75)
    assert [(key.frame, key.target) for key in rex.targets] == [(1, "monster"), (20, "hunter")]
    assert axes.to_blender(take.bodies[2].scene_points[11, 0])[:2] == pytest.approx((3.5, -3), abs=1e-3)
    assert_played(addon, trio)

    contact = next(each for each in take.contacts if (each.by, each.on) == (1, 2))
    frame, marks = take.choreography.frame_at(contact.step), addon.lanes.marks(scene)
    assert {mark.body for mark in marks if mark.frames == (frame, frame) and mark.colour == addon.figures.YELLOW} == {
        1,
        2,
    }
    assert {mark.label for mark in marks if mark.body == 2} >= {"> Monster", "> Hunter"}
    scene.frame_set(round(frame))
    figure = addon.overlays.sheets(scene, bpy.context.evaluated_depsgraph_get())[0].figure
    assert any(np.allclose(dots, contact.point) for dots, _ in figure.dots) and "Rex" in [w for _, w in figure.names]
    for name in addon.overlays.SWITCHES:
        setattr(trio.settings.overlays, name, True)
    assert addon.overlays.sheets(scene, bpy.context.evaluated_depsgraph_get())

    trio.save(tmp_path / "trio.json")
    saved = trio.choreography
    assert load_choreography(tmp_path / "trio.json").to_json() == saved.to_json()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "trio.blend"))
    for bring in (
        lambda: bpy.ops.marionette.load_choreography(filepath=str(tmp_path / "trio.json"), simulate=False),
        lambda: bpy.ops.wm.append(directory=f"{tmp_path}/trio.blend/Collection/", filename="Fight"),
    ):
        bpy.ops.wm.read_homefile(use_empty=True)
        bring()
        assert addon.api.Fight().choreography == saved and len(bpy.data.armatures) == 3
    assert addon.api.Fight().stale_frame is None


def test_renaming_changes_nothing_else(addon, trio, scene, tmp_path):
    trio.duplicate_fighter("hunter", "Bo")
    before = trio.simulate()
    trio.lock(5, 40, "hunter")
    trio.rename_fighter("hunter", "Ada")
    trio.rename_fighter("Bo", "hunter")  # the name that the lock's take has for another
    scene.marionette.fighters["Rex"].name = ODD
    now = trio.choreography
    assert now.names == ("monster", "Ada", ODD, "hunter") == trio.take().names and trio.stale_frame is None
    assert {(hit.by, hit.on) for hit in now.hits} == {("Ada", ODD), ("hunter", ODD)}
    assert (now.locks[0].body, now.fighters[2].targets[1].target) == ("Ada", "Ada")
    assert {problem.body for problem in addon.inspection.shown_report(scene).problems} <= set(now.names)
    assert trio.objects("Ada").rig.name == "Ada" and trio.objects(ODD).start.name == f"{ODD} Start"

    trio.rename_fighter("monster", "camera")
    trio.bake_camera()
    files = trio.export(tmp_path / "f.glb", separate=True, with_camera=True, with_events=True, frames=(28, 31)).files
    endings = {"Ada.glb", "Ré_x_猎.glb", "camera.glb", "camera_2.glb", "hunter.glb"}
    assert {path.name for path in files} == {"f.events.json", *(f"f_{each}" for each in endings)}
    assert json.loads((tmp_path / "f.events.json").read_text())["clips"][0]["files"][ODD] == "f_Ré_x_猎.glb"
    [head] = (joints["head"] for joints in gltf_joints(tmp_path / "f_Ré_x_猎.glb", 2)[0].values())
    assert np.abs(head - before.bodies[2].scene_points[29, before.cast[2].skeleton.names.index("head")]).max() < 1e-3

    trio.settings.seed = 3
    assert motion(trio.simulate(), "Ada", slice(4, 40)) == motion(before, "hunter", slice(4, 40))


def test_a_removed_fighter_stays_in_its_takes_and_comes_back_whole(addon, trio, scene):
    before = trio.simulate()
    trio.lock(1, 20, "Rex")
    trio.lock(1, 10)
    keys = trio.choreography
    trio.duplicate("Without")
    assert bpy.ops.marionette.remove_fighter(fighter="Rex") == {"FINISHED"}
    assert visible() == ["Hunter Body", "Monster Body"]
    without = trio.simulate()
    assert without.names == ("monster", "hunter") and not without.choreography.hits
    assert motion(without, "hunter", slice(10)) == motion(before, "hunter", slice(10))
    trio.switch("Take 1")
    assert "Rex Body" in visible() and trio.fighters == ["monster", "hunter"]
    assert_played(addon, trio)
    trio.switch("Without")
    assert "Rex Body" not in visible()

    trio.bring_back("Rex")
    assert trio.choreography == keys and addon.baking.take_player(trio.objects("Rex").rig) is None
    assert motion(trio.simulate(), "Rex", slice(20)) == motion(before, "Rex", slice(20))
    assert_played(addon, trio)
    trio.switch("Take 1")
    trio.remove_fighter("monster")
    trio.restore_keys()
    assert replace(trio.choreography, locks=()) == replace(keys, locks=()) and trio.stale_frame is None


def test_another_body_or_size_keeps_the_keys_and_the_old_takes(addon, trio):
    trio.key_action("Rex", 25, "walk")
    trio.simulate()
    keys = trio.choreography
    trio.duplicate("Wolf")
    trio.change_fighter("Rex", body="wolf", scale=1.5)
    now = trio.choreography
    assert (now.hits, now.fighters[2].actions, now.fighters[2].path) == (
        keys.hits,
        *[getattr(keys.fighters[2], each) for each in ("actions", "path")],
    )
    assert trio.simulate().cast[2].kind == "wolf"
    assert_played(addon, trio)
    trio.change_fighter("Rex", scale=0.5)
    trio.simulate()
    assert_played(addon, trio)
    trio.switch("Take 1")
    assert trio.take().cast[2].kind == "raptor"
    assert_played(addon, trio)
    trio.switch("Wolf")
    trio.delete("Take 1")
    assert len(bpy.data.armatures) == 3 == len(visible())


def test_a_duplicate_is_an_ally_with_the_same_keys_beside_it(trio):
    assert [trio.duplicate_fighter("Rex"), trio.duplicate_fighter("hunter")] == ["Rex 2", "hunter 2"]
    now = trio.choreography
    rex, copy = now.fighters[2:4]
    assert (copy.body, copy.scale, copy.targets, now.teams) == ("raptor", 0.75, rex.targets, (0, 1, 2, 2, 1))
    shift = np.subtract(copy.start.at, rex.start.at)
    assert np.linalg.norm(shift) > 1 and np.subtract(copy.path[0].at, rex.path[0].at) == pytest.approx(shift, abs=1e-4)
    trio.remove_keys("Rex 2", 1, 60)
    assert trio.choreography.fighters[2] == rex


def test_mistakes_are_named_and_change_nothing(addon, trio, scene):
    trio.key_action("hunter", 5, "roll")
    before = trio.choreography
    for mistake, words in (
        (lambda: trio.add_fighter("raptr"), "no body 'raptr'; did you mean 'raptor'"),
        (lambda: trio.add_fighter("wolf", "REX"), "two fighters are called 'REX'"),
        (lambda: trio.add_fighter("wolf", scale=9), "size 9; choose one from 0.25 to 4"),
        (lambda: trio.rename_fighter("Rex", "both"), "cannot be called 'both'"),
        (lambda: trio.key_action("Ada", 1, "idle"), "no fighter 'Ada'; choose one of: monster, hunter, Rex"),
        (lambda: trio.key_hit("hunter", 9, "stab", on="Ada"), "no fighter 'Ada'"),
        (lambda: trio.key_hit("hunter", 9, "stab", on="hunter"), "cannot hit itself"),
        (lambda: trio.key_target("Rex", 9, "Rex"), "its own target"),
        (lambda: trio.change_fighter("hunter", body="wolf"), "cannot become a wolf yet: .*frame 5: no action 'roll'"),
        (lambda: trio.bring_back("Rex"), "no removed fighter"),
    ):
        with pytest.raises(addon.api.MarionetteError, match=words):
            mistake()
    scene.marionette.fighters["Rex"].name = "Hunter"
    assert "two fighters" in addon.jobs.status.error and trio.choreography == before
    for _ in range(13):
        addon.fighters.add_entry(scene, f"wolf {len(trio.fighters)}", "wolf")
    with pytest.raises(RuntimeError, match="there are 17, and a fight has 1 to 16"):
        bpy.ops.marionette.add_fighter(body="wolf")


def test_a_fighter_alone_plays_and_cannot_be_removed(addon, fight):
    fight.remove_fighter("monster")
    assert fight.simulate().names == ("hunter",) and fight.bake_camera()
    assert_played(addon, fight)
    for mistake, words in (
        (lambda: fight.remove_fighter("hunter"), "last fighter"),
        (lambda: fight.key_hit("hunter", 9, "stab"), "alone"),
    ):
        with pytest.raises(addon.api.MarionetteError, match=words):
            mistake()
