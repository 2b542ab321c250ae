"""Grabs and flights on the timeline."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from marionette_fights.backend.world.terrain.terrain import Terrain

PATH = [(10, (0, 9), False), (40, (0, 2, 5), True), (60, (4, -4, 6), True), (90, (8, -9), False)]


@pytest.fixture
def brawl(fight, scene):
    scene.frame_end = 200
    fight.add_fighter("hunter", "Bo", at=(2, -4))
    fight.grab("hunter", 30, 60, "bo", grip="collar", to=(3.5, 0), throw="hip_throw")
    fight.grab("Bo", 140, 180, "monster", grip="ride")
    return fight


@pytest.fixture
def flying(fight, scene):
    scene.frame_end = 200
    for frame, at, fly in (PATH[0], PATH[3], PATH[1], PATH[2]):  # those in the air are keyed between the others
        fight.key_root("monster", frame, at, release=frame == 90, fly=fly)
    return fight


def grabs(fight):
    return [(each.frames, each.by, each.on, each.grip, each.to, each.throw) for each in fight.choreography.grabs]


def path(fight):
    return [(key.frame, key.at[2], key.fly) for key in fight.choreography.tracks[0].path]


def dropped(addon, strip, by, **how):
    addon.strip_edits.select([strip.id])
    drag = addon.strip_edits.Drag(addon.strip_edits.lanes_of(bpy.context.scene), strip, **how)
    drag.to(by)
    drag.drop(bpy.context.scene)


def test_grabs_follow_their_fighters_and_time_and_are_saved(addon, brawl, tmp_path):
    throw = ((30, 60), "hunter", "Bo", "collar", (3.5, 0), "hip_throw")
    assert grabs(brawl) == [throw, ((140, 180), "Bo", "monster", "ride", None, None)]
    brawl.rename_fighter("Bo", "Cy")
    brawl.duplicate_fighter("hunter", "Twin")
    brawl.insert_time(50, 10)
    assert [each[:3] for each in grabs(brawl)] == [((30, 70), "hunter", "Cy"), ((150, 190), "Cy", "monster")]
    before = grabs(brawl)
    brawl.remove_fighter("Cy")
    assert not grabs(brawl)
    brawl.bring_back("Cy")
    bpy.data.objects.remove(brawl.objects("hunter").handle)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "grabs.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "grabs.blend"))
    assert grabs(addon.api.Fight()) == before

    addon.api.Fight().save(tmp_path / "grabs.json")
    bpy.ops.wm.read_homefile(use_empty=True)
    (fight := addon.api.Fight()).load(tmp_path / "grabs.json", simulate=False)
    assert grabs(fight) == before
    assert fight.remove_time(25, 50) == 1
    fight.remove_keys("Cy", 100, 100, "grab")
    assert not grabs(fight)


def test_mistakes_in_a_grab_are_named_and_change_nothing(addon, brawl):
    before = grabs(brawl)
    for arguments, words in (
        (("hunter", 80, 90, "Boo"), "did you mean 'Bo'"),
        (("hunter", 80, 90, "hunter"), "cannot hold itself"),
        (("hunter", 80, 80, "Bo"), "let go after seizing"),
        (("monster", 50, 70, "Bo"), "Bo is in another grab until frame 60"),
        (("hunter", 80, 90, "Bo", "colar"), "colar"),
        (("hunter", 80, 90, "Bo", None, None, "shove"), "no `to`"),
        (("hunter", 80, 90, "Bo", None, (1, float("nan"))), "to"),
        (("monster", 80, 90, "Bo", "collar"), "monster has no hands"),
        (("hunter", 80, 90, "Bo", "ride"), "too small to carry"),
        (("hunter", 80.5, 90, "Bo"), "frames"),
    ):
        with pytest.raises(addon.api.MarionetteError, match=words):
            brawl.grab(*arguments)
    with pytest.raises(addon.api.MarionetteError, match="cannot become a wolf yet: grab on frame 30"):
        brawl.change_fighter("hunter", body="wolf")
    assert grabs(brawl) == before
    brawl.grab("hunter", 30, 70, "Bo")
    assert grabs(brawl) == [((30, 70), "hunter", "Bo", None, None, None), before[1]]


def test_a_grab_links_two_lanes_and_is_dragged_in_either(addon, brawl, scene):
    marks = addon.lanes.marks(scene)
    labels = {(1, "hip throw Bo, collar"), (2, "thrown by Hunter"), (2, "ride Monster"), (0, "ridden by Bo")}
    assert {(mark.body, mark.label) for mark in marks} >= labels
    links = {(mark.frames[0], mark.up_to, mark.body) for mark in marks if mark.up_to is not None}
    assert links == {(30, 1, 2), (60, 1, 2), (140, 0, 2), (180, 0, 2)}
    rows = addon.grab_strips.row_counts(scene)
    assert rows == (1, 1, 2)

    layout, lanes = addon.lane_layout.LaneLayout(0, 200, 1000, 10, 30, 1.0, range(3), 3, rows), addon.strip_edits
    lanes = lanes.lanes_of(scene)
    strip, edge = layout.strip_at(lanes[2], 299, layout.y_of(2, -1.5), addon.grab_strips.linked_strips(lanes, 2))
    dropped(addon, strip, 12, edge=edge)
    strip, edge = layout.strip_at(lanes[1], 220, layout.y_of(1, -0.5))
    dropped(addon, strip, 5, edge=edge)
    [point] = addon.note_points.points_of(scene, Terrain.flat())
    addon.note_points.place(scene, replace(point, at=(4, 5, 0)))
    assert grabs(brawl)[0] == ((35, 77), "hunter", "Bo", "collar", (4, 5, 0), "hip_throw")


def test_the_menu_keys_a_throw_beyond_the_victim_and_the_panel_changes_it(fight, scene):
    scene.frame_end = 200
    scene.frame_set(40)
    bpy.ops.marionette.key_grab(body="monster", on="hunter", throws=True)
    [grab], hunter = fight.choreography.grabs, fight.objects("hunter").start.location
    assert grab.frames == (40, 88) and grab.to == pytest.approx((hunter.x, hunter.y - 2.5))
    scene.frame_set(120)
    bpy.ops.marionette.key_grab(body="hunter", on="monster", rides=True)
    assert grabs(fight)[1] == ((120, 200), "hunter", "monster", "ride", None, None)
    fight.objects("hunter").handle.marionette.notes[0].throw = "usual"
    assert np.linalg.norm(np.subtract(grabs(fight)[1][4], fight.objects("hunter").handle.location)) == pytest.approx(3)


def test_fly_keys_keep_their_height_and_change_no_other_key(addon, flying, scene):
    assert path(flying) == [(10, 0, False), (40, 5, True), (60, 6, True), (90, 0, False)]
    with pytest.raises(addon.api.MarionetteError, match="it flies, but has no height"):
        flying.key_root("monster", 50, (1, 1), fly=True)
    handle = flying.objects("monster").handle
    for frame, height, fly in ((120, 0, True), (140, 3, True), (160, 3, False)):
        scene.frame_set(frame)
        handle.location, handle.marionette.fly = (9, -9, height), fly
        bpy.ops.marionette.key_root(body="monster", release=not fly)
    lifted, *rest = path(flying)[4:]
    assert lifted[1] > 2 and lifted[2] and rest == [(140, 3, True), (160, 0, False)]


def test_a_flight_is_one_strip_and_a_curve_in_the_air(addon, flying, scene):
    points = addon.paths.points_of(scene, Terrain.flat())
    assert [point.in_the_air for point in points] == [False, True, True, False]
    (course, _), (too_fast, _), (plumb_lines, _) = addon.paths.figure_of(scene, Terrain.flat()).lines
    assert course[[0, 30, 50], 0, 1] == pytest.approx([0, 5, 6], abs=0.05) and not len(too_fast)
    assert plumb_lines[..., 1] == pytest.approx(np.array([[5, 0], [6, 0]]), abs=0.05)
    addon.keying.place_root_key(scene, "monster", 40, (0, 2, 7))

    layout = addon.lane_layout.LaneLayout(0, 200, 1000, 10, 30)
    lane = addon.strip_edits.lanes_of(scene)[0]
    strip, _ = layout.strip_at(lane, 125, layout.y_of(0, 0.8))
    assert (strip.label, strip.first, strip.end) == ("flight", 10, 90)
    assert layout.strip_at(lane, 450, layout.y_of(0, 0.8))[0].id == (0, "root", 90)
    dropped(addon, strip, 5)
    assert path(flying) == [(15, 0, False), (45, 7, True), (65, 6, True), (95, 0, False)]
    flying.insert_time(50, 10)
    [strip] = (each for each in addon.strip_edits.lanes_of(scene)[0].strips() if each.kind == "flight")
    dropped(addon, strip, 95, copy=True)
    assert [frame for frame, _, fly in path(flying) if fly] == [45, 75, 140, 170]
    addon.strip_edits.delete_selected(scene)
    assert [frame for frame, *_ in path(flying)] == [15, 45, 75, 105]


def test_a_curve_is_flown_at_its_own_height(fight, scene):
    curve = bpy.data.objects.new("Arc", bpy.data.curves.new("Arc", "CURVE"))
    curve.data.dimensions = "3D"
    spline = curve.data.splines.new("POLY")
    spline.points.add(2)
    spline.points.foreach_set("co", [0, 8, 0, 1, 0, 0, 6, 1, 0, -8, 0, 1])
    scene.collection.objects.link(curve)
    fight.follow_curve("monster", curve, {1: 0, 31: 0.5, 61: 1}, fly=[31])
    first, *flown, last = fight.choreography.tracks[0].path
    assert not (first.fly or last.fly) and all(key.fly for key in flown)
    assert [key.at[2] for key in flown] == pytest.approx([6 - 0.75 * abs(key.at[1]) for key in flown], abs=1e-3)


def test_beats_key_grabs_and_replace_none_unasked(addon, fight):
    fight.key_beats("The monster throws the hunter\nThe hunter rides the monster")
    before = grabs(fight)
    assert [(by, grip, bool(to)) for _, by, _, grip, to, _ in before] == [
        ("monster", None, True),
        ("hunter", "ride", False),
    ]
    for name in fight.fighters:
        fight.remove_keys(name, 1, 2000, "action")
    with pytest.raises(addon.api.MarionetteError, match=f"monster's key on frame {before[0][0][0]}"):
        fight.key_beats("The monster roars")
    fight.key_beats("The hunter grabs the monster", replace=True)
    assert [(by, grip) for _, by, _, grip, *_ in grabs(fight)] == [("hunter", None)]


def test_a_dragon_flies_along_the_line_that_is_drawn(addon, flying, scene):
    scene.frame_end = 100
    flying.change_fighter("monster", body="dragon")
    flying.settings.monster.start.location.y = 9
    roots = flying.simulate().bodies[0].scene_pose.root
    (course, _), *_ = addon.paths.figure_of(scene, Terrain.flat()).lines
    assert np.abs(course[:, 0] - (0, 0.04, 0) - roots[9:89]).max() < 0.02, "the line is drawn 4 cm up"
    with pytest.raises(addon.api.MarionetteError, match="cannot become a monster yet: it flies on frame 40"):
        flying.change_fighter("monster", body="monster")


def test_an_edited_throw_keeps_the_rest_and_one_that_was_free_becomes_a_key(addon, fight, scene, monkeypatch):
    scene.frame_end = 150
    fight.change_fighter("monster", body="hunter")
    fight.settings.monster.start.location.y = -2.5
    fight.grab("hunter", 25, 60, "monster", "collar", (0, -0.5, 0), "shove")
    fight.simulate()
    fight.rename_fighter("monster", "Bo")
    before = fight.take()
    assert before.choreography.grabs == fight.choreography.grabs
    fight.grab("hunter", 25, 50, "Bo", "collar", (0, -0.5, 0), "shove")
    assert fight.stale_frame < 50
    after, keyed = fight.simulate(keep_rest=True), grabs(fight)
    assert after.grabs[0].last < before.grabs[0].last
    assert np.abs(after.bodies[0].scene_points[-10:] - before.bodies[0].scene_points[-10:]).max() < 1e-3

    fight.remove_keys("hunter", 25, 25)
    free = replace(after, grabs=(replace(after.grabs[0], frame=None),))  # whether the model chooses one is chance
    monkeypatch.setattr(addon.takes, "load", lambda _: free)
    for _ in range(2):
        fight.key_choices("hunter")
        [(frames, *rest)] = grabs(fight)
        assert frames == pytest.approx((25, 50), abs=1) and tuple(rest) == keyed[0][1:]
