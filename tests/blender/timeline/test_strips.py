"""The edits behind the lanes and the viewport's clicks. tests/blender/window does them with a real mouse."""

import bpy
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from mathutils import Vector

from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.report.spans import action_spans


@pytest.fixture
def edits(addon, scene):
    scene.frame_end = 200
    addon.strip_edits.select(())
    return addon.strip_edits


def actions(fight, body="hunter"):
    return [(key.frame, key.action, round(key.speed, 2)) for key in getattr(fight.choreography, body).actions]


def strip(edits, kind, frame, fighter=1):
    return next(
        each for each in edits.lanes_of(bpy.context.scene)[fighter].strips() if each.id == (fighter, kind, frame)
    )


def drag(edits, grabbed, by, snap=0.0, **options):
    edits.select([grabbed.id], extend=grabbed.id in edits.selected)
    moving = edits.Drag(edits.lanes_of(bpy.context.scene), grabbed, **options)
    moving.to(by, snap)
    return moving.drop(bpy.context.scene)


def test_a_drag_and_move_keys_leave_the_same_keys(fight, edits):
    fight.key_action("hunter", 10, "guard")
    fight.key_action("hunter", 30, "free")
    fight.key_action("hunter", 50, "roll", speed=1.5)
    fight.key_hit("hunter", 120, "stab", "head", "flinch")
    fight.key_root("hunter", 60, (1, 2), "opponent")
    fight.key_root("hunter", 80, (2, 2), 45, release=True)
    before = fight.choreography
    edits.select(each.id for each in edits.lanes_of(bpy.context.scene)[1].strips())
    assert drag(edits, strip(edits, "action", 50), 20)
    dragged = fight.choreography
    assert actions(fight) == [(30, "guard", 1), (50, "free", 1), (70, "roll", 1.5)]
    assert [(hit.frame, hit.part, hit.reaction) for hit in dragged.hits] == [(140, "head", "flinch")]
    assert [(k.frame, k.at[:2], k.heading, k.release) for k in dragged.hunter.path] == [
        (80, (1, 2), "opponent", False),
        (100, (2, 2), 45, True),
    ]
    fight.move_keys("hunter", 30, 140, -20)
    assert fight.choreography == before
    fight.move_keys("hunter", 10, 120, 20)
    assert fight.choreography == dragged


def test_no_key_is_lost_under_another(addon, fight, edits):
    fight.key_action("hunter", 10, "roll")
    fight.key_action("hunter", 40, "slash")
    before = fight.choreography
    for arguments, words in (((10, 10, 30), "already has"), ((11, 20, 1), "no key"), ((10, 10, 0.5), "whole frames")):
        with pytest.raises(addon.api.MarionetteError, match=words):
            fight.move_keys("hunter", *arguments)
    assert not drag(edits, strip(edits, "action", 10), 30) and fight.choreography == before


def test_an_edge_sets_a_one_shots_speed_and_a_loops_length(fight, edits):
    fight.key_action("hunter", 10, "roll")
    fight.key_action("hunter", 100, "guard")
    roll = strip(edits, "action", 10)
    drag(edits, roll, roll.end - roll.first, edge="end")
    assert actions(fight)[0] == (10, "roll", pytest.approx(0.5, abs=0.01))
    slow = strip(edits, "action", 10)
    drag(edits, slow, 10, edge="first")
    assert strip(edits, "action", 20).end == pytest.approx(slow.end, abs=0.01)
    for by, wanted in ((-51, [(150, "free", 1)]), (10, [(160, "free", 1)]), (90, [])):
        drag(edits, strip(edits, "action", 100), by, edge="end")
        assert actions(fight)[2:] == wanted


@pytest.mark.parametrize(("border", "by"), [("first", -8), ("top", 3), ("impact", 4), ("end", 10)])
def test_a_border_of_a_hit_moves_alone_and_the_take_follows(addon, fight, edits, border, by):
    fight.key_action("monster", 1, "idle")
    fight.key_hit("hunter", 90, "heavy", hold=4)
    plain, before = fight.choreography, strip(edits, "hit", 90)
    assert drag(edits, before, by, edge=border)
    [hit] = fight.choreography.hits
    after = strip(edits, "hit", hit.frame)
    for name in ("first", "top", "impact", "end"):
        slack = 1.0 if (border, name) == ("top", "end") else 0.01  # the strike's speed eases into the recovery
        assert getattr(after, name) == pytest.approx(getattr(before, name) + by * (name == border), abs=slack)

    take = fight.simulate()
    span = next(each for each in action_spans(take, 1) if each.keyed and each.action.name == "heavy")
    assert (span.first, span.impact) == pytest.approx((after.first, hit.frame), abs=1.2)
    assert drag(edits, after, -by, edge=border) and fight.choreography == plain


def test_a_border_stops_at_the_limits_of_speed_and_others_are_refused(addon, fight, edits):
    fight.key_hit("hunter", 90, "heavy")
    drag(edits, strip(edits, "hit", 90), -500, edge="first")
    drag(edits, strip(edits, "hit", 90), -500, edge="end")
    assert fight.choreography.hits[0].speeds == (0.25, 1, 4)
    for speeds in ((1, 1), (1, 9, 1), "fast"):
        with pytest.raises(addon.api.MarionetteError, match="speeds"):
            fight.change_hit("hunter", 90, speeds=speeds)


@pytest.mark.parametrize("by", [-60, 200])
def test_an_impact_that_is_dragged_too_far_leaves_the_other_borders_alone(fight, edits, by):
    fight.key_hit("hunter", 90, "heavy")
    before = strip(edits, "hit", 90)
    drag(edits, before, by, edge="impact")
    [hit] = fight.choreography.hits
    after = strip(edits, "hit", hit.frame)
    assert 0 < (hit.frame - 90) / by < 1
    assert (after.first, after.top, after.end) == pytest.approx((before.first, before.top, before.end), abs=0.01)


def test_strips_snap_to_markers_and_impacts(fight, edits):
    fight.key_action("hunter", 10, "roll")
    fight.key_hit("monster", 90, "bite")
    drag(edits, strip(edits, "action", 10), 77.6, snap=3)
    drag(edits, strip(edits, "action", 90), 58, snap=3, snaps=[150])
    drag(edits, strip(edits, "action", 150), 1.6, snaps=[150])
    assert actions(fight) == [(152, "roll", 1)]


def test_duplicate_replace_and_delete(fight, scene, edits):
    fight.key_hit("hunter", 50, "stab", "head", "flinch")
    drag(edits, strip(edits, "hit", 50), 70, copy=True)
    edits.put_move(scene, "hunter", 120, "heavy", True, [(1, "hit", 120)])
    assert [(h.frame, h.action, h.part) for h in fight.choreography.hits] == [
        (50, "stab", "head"),
        (120, "heavy", "head"),
    ]
    old = strip(edits, "hit", 50)
    edits.put_move(scene, "hunter", 50, "guard", False, [old.id])
    assert actions(fight) == [(np.ceil(old.first), "guard", 1), (np.ceil(old.end), "free", 1)]
    edits.delete_selected(scene)
    assert actions(fight) == [] and len(fight.choreography.hits) == 1


def test_a_key_that_borrows_its_speed_keeps_it_when_its_neighbour_moves(fight, scene, edits):
    fight.key_action("hunter", 10, "roll", speed=2)
    fight.key_action("hunter", 90, "roll", speed=0.5)
    scene.marionette.hunter.handle.keyframe_insert("marionette.action", frame=50)
    borrowed = actions(fight)[1]
    fight.move_keys("hunter", 90, 90, 60)
    assert actions(fight)[1] == borrowed


def test_a_dragged_choice_becomes_a_key_and_plays_there(fight, scene, edits):
    scene.frame_end = 110
    fight.key_action("monster", 1, "roar", speed=4)
    fight.simulate()
    chosen = max(edits.lanes_of(scene)[0].strips(), key=lambda each: 5 < each.first < 100)
    assert chosen.kind == "choice" and drag(edits, chosen, 6)
    assert actions(fight, "monster")[1] == (chosen.frame + 6, chosen.action.name, 1)
    assert fight.simulate().action_names(chosen.frame + 7)[0] == chosen.action.name


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.dictionaries(st.integers(-20, 220), st.sampled_from(["roll", "walk", "free", "slash", "guard"]), max_size=6),
    st.integers(0, 9),
    st.sampled_from([None, "first", "end"]),
    st.integers(-60, 60),
)
def test_any_drag_keeps_every_action_and_gives_the_keys_that_it_showed(fight, scene, edits, keys, which, edge, by):
    fight.remove_keys("hunter", -999, 999)
    for frame, action in keys.items():
        fight.key_action("hunter", frame, action)
    if strips := (lanes := edits.lanes_of(scene))[1].strips():
        edits.select([(grabbed := strips[which % len(strips)]).id])
        moving = edits.Drag(lanes, grabbed, edge)
        moving.to(by)
        moving.drop(scene)
        after = edits.lanes_of(scene)[1]
        assert after.keys == moving.lanes[1].keys and len(edits.selected_strips([after])) == 1
        assert sorted(each.action.name for each in after.strips()) == sorted(each.action.name for each in strips)
        assert all(each.first < each.end for each in after.strips())


def test_the_mouse_finds_a_strip_its_edges_and_a_position_key(addon, fight, scene, edits):
    fight.key_action("hunter", 20, "guard")
    fight.key_action("hunter", 60, "free")
    fight.key_root("hunter", 40, (0, 0), release=True)
    layout, lanes = addon.lane_layout.LaneLayout(0, 200, 1000, 10, 40), edits.lanes_of(scene)
    found = [layout.strip_at(lanes[1], x, y) for x, y in ((102, 25), (200, 25), (298, 25), (201, 40), (400, 25))]
    assert [(s and s.kind, edge) for s, edge in found] == [
        ("action", "first"),
        ("action", None),
        ("action", "end"),
        ("root", None),
        (None, None),
    ]
    assert [layout.fighter_at(y) for y in (5, 20, 60, 95)] == [None, 1, 0, None]
    assert [each.kind for each in layout.strips_in(lanes, ((500, 30), (290, 0)))] == ["action"]


def test_a_lock_is_dragged_within_its_take_and_never_onto_other_motion(addon, fight, scene):
    fight.simulate()
    fight.lock(10, 20, "hunter")
    fight.lock(45, 55, "hunter", fight.variations(1)[0])
    layout = addon.lane_layout.LaneLayout(0, 200, 1000, 10, 40)
    found = [layout.range_at(scene, *at) for at in ((1, 75, 46), (1, 101, 38), (1, 75, 38), (0, 75, 86))]
    assert found == [(("locks", 0), None), (("locks", 0), "end"), (None, None), (None, None)]
    for edge, by, frames in (
        (None, -30, (1, 11)),
        ("first", 30, (20, 20)),
        ("end", 99, (10, 60)),
        ("end", 9.8, (10, 31)),
    ):
        moving = addon.range_drags.RangeDrag.of(scene, ("locks", 0), edge, snaps=[31])
        moving.to(by, 2)
        assert moving.frames == frames
    depsgraph = bpy.context.evaluated_depsgraph_get()
    addon.range_edits.set_frames(scene, depsgraph, ("locks", 0), moving.frames)
    with pytest.raises(addon.api.MarionetteError, match="different motion on frames 45 to 50"):
        addon.range_edits.set_frames(scene, depsgraph, ("locks", 0), (10, 50))
    assert [lock.frames for lock in fight.choreography.locks] == [(10, 31), (45, 55)]


@pytest.mark.parametrize("by_setting", [False, True])
def test_keep_rest_keeps_a_note_local(fight, scene, edits, by_setting):
    fight.key_action("hunter", 20, "roll_left")
    before = fight.simulate()
    fight.settings.keep_rest = by_setting
    fight.move_keys("hunter", 20, 20, 8, keep_rest=not by_setting)
    after = fight.simulate()
    assert after.action_names(22)[1] != "roll_left" == after.action_names(29)[1]
    for old, new in zip(before.bodies, after.bodies, strict=True):
        assert np.array_equal(old.scene_points[130:], new.scene_points[130:])
    fight.settings.seed = 5
    assert not np.allclose(fight.simulate().bodies[0].scene_points[-1], after.bodies[0].scene_points[-1])


def test_a_path_is_drawn_before_simulating_and_is_marked_where_it_is_too_fast(addon, fight, scene, edits):
    bpy.ops.mesh.primitive_plane_add(size=200, rotation=(0.2, 0, 0))
    fight.settings.terrain = bpy.context.object
    for frame, at in ((1, (0, 0)), (60, (0, 4)), (70, (0, 30))):
        fight.key_root("hunter", frame, at, release=frame == 70)
    terrain = addon.ground.scene_terrain(scene, bpy.context.evaluated_depsgraph_get())
    (easy, _), (fast, colour) = addon.paths.figure_of(scene, terrain).lines
    assert colour == addon.figures.FAULT and len(easy) + len(fast) == 69 and 9 <= len(fast) <= 12
    assert np.abs(easy[..., 1] + np.tan(0.2) * easy[..., 2]).max() < 0.05
    met = addon.paths.ground_along(terrain, axes.to_state([3, -5, 20]), axes.to_state([0, 0.6, -0.8]), 0.0)
    addon.keying.place_root_key(scene, "hunter", 60, tuple(axes.to_blender(met)))
    x, y, z = fight.choreography.hunter.path[1].at
    assert (x, z, z) == pytest.approx((3, y * np.tan(0.2), 20 - (y + 5) * 4 / 3), abs=1e-3)


def test_a_click_on_the_target_aims_a_hit_and_selects_a_fighter(addon, fight, scene, edits):
    depsgraph, rig, monster = (
        bpy.context.evaluated_depsgraph_get(),
        fight.settings.monster.rig,
        addon.keying.body_named("monster"),
    )
    knee, ankle = (rig.matrix_world @ rig.pose.bones[name].head for name in ("shin.L", "hock.L"))
    rays = [(place + Vector((6, 0, 0)), Vector((-1, 0, 0))) for place in (knee.lerp(ankle, 0.5), Vector((0, 0, 30)))]
    assert [addon.picking.spot_along(scene, depsgraph, (monster,), *ray)[1] for ray in rays] == ["hock.L", ""]
    fight.key_hit("hunter", 50, "slash", reaction="flinch")
    scene.frame_set(47)
    assert edits.aim(scene, "hunter", "hock.L") == 50
    assert [(hit.frame, hit.part, hit.reaction) for hit in fight.choreography.hits] == [(50, "hock.L", "flinch")]
    for name, body in (("Monster Body", "monster"), ("Hunter Start", "hunter")):
        bpy.context.view_layer.objects.active = bpy.data.objects[name]
        bpy.data.objects[name].select_set(True)
        bpy.context.view_layer.update()
        assert fight.settings.fighter == body


def test_a_handle_waits_at_its_fighter_and_that_changes_no_key(addon, fight, scene, edits):
    scene.frame_end = 70
    fight.key_root("monster", 10, (0, 3))
    fight.key_root("monster", 30, (1, 3), release=True)
    take, before = fight.simulate(), fight.choreography
    for frame in (20, 60):
        scene.frame_set(frame)
        addon.handles.follow_fighters(scene, None)
        assert fight.choreography == before
    for own, objects in zip(take.bodies, (fight.settings.monster, fight.settings.hunter), strict=True):
        assert axes.to_state(objects.handle.location) == pytest.approx(own.scene_points[59, 0], abs=1e-4)
    scene.frame_set(40)
    fight.settings.hunter.handle.location.x = 9
    addon.handles.follow_fighters(scene, None)
    assert fight.settings.hunter.handle.location.x == 9


def test_the_range_starts_as_the_shot_and_a_near_miss_is_a_success(fight, scene):
    fight.key_hit("hunter", 55, "slash", reaction="miss")
    for last, wanted in ((60, (1, 60)), (70, (1, 70))):
        scene.frame_end = last
        fight.simulate()
        assert (fight.settings.note_first, fight.settings.note_last) == wanted
    assert [(hit.landed, hit.as_keyed) for hit in fight.report().hits] == [(False, True)]
    fight.settings.note_first, scene.frame_end = 5, 60
    fight.simulate()
    assert (fight.settings.note_first, fight.settings.note_last) == (5, 70)


def test_appending_the_collection_brings_the_takes(addon, fight, scene, tmp_path):
    bpy.ops.mesh.primitive_plane_add(size=60, rotation=(0.1, 0, 0))
    fight.settings.terrain, fight.settings.seed, scene.render.fps = bpy.context.object, 4, 30
    fight.key_action("hunter", 10, "roll")
    take = fight.simulate()
    fight.duplicate("B")
    fight.lock(40, 60)
    keys = fight.choreography
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    assert not fight.settings.collection.keys()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=f"{tmp_path}/a.blend/Collection/", filename="Fight")
    fight = addon.api.Fight()
    assert fight.takes == ["Take 1", "B"] and fight.choreography == keys and fight.stale_frame is None
    assert np.array_equal(fight.take("B").state, take.state) and len(bpy.data.armatures) == 2
