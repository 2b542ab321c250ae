"""Manners and the outcome: keyed, dragged, stored, and read back. The lanes show each fighter's condition."""

import json

import bpy
import numpy as np
import pytest

from marionette_fights.backend.world.choreography.file import load_choreography


@pytest.fixture
def story(addon, fight, scene):
    addon.strip_edits.select(())
    scene.frame_end = 200
    fight.key_manner("hunter", 1, aggression=0.8)
    fight.key_manner("hunter", 40, wounded=0.7, part="shin.L", tired=0.5)
    fight.key_manner("hunter", 90, tired=0)
    fight.set_outcome("hunter", 150)
    return fight


def manners(fight, name="hunter"):
    keys = fight.choreography.roster[fight.fighters.index(name)].manners
    return [{field: value for field, value in vars(key).items() if value is not None} for key in keys]


def outcome(fight):
    found = fight.choreography.outcome
    return found and (found.winner, found.frame)


def strips(addon):
    lane = addon.strip_edits.lanes_of(bpy.context.scene)[1]
    return {strip.label: strip for strip in lane.strips() if strip.row is not None}


def drag(addon, label, by, copy=False):
    edits, strip = addon.strip_edits, strips(addon)[label]
    edits.select([strip.id])
    dragged = edits.Drag(edits.lanes_of(bpy.context.scene), strip, copy=copy)
    dragged.to(by)
    dragged.drop(bpy.context.scene)


KEYED = [
    {"frame": 1, "aggression": 0.8},
    {"frame": 40, "wounded": 0.7, "part": "shin.L", "tired": 0.5},
    {"frame": 90, "tired": 0},
]


def test_each_manner_is_a_strip_up_to_its_own_next_key(addon, story):
    assert manners(story) == KEYED and outcome(story) == ("hunter", 150)
    assert {label: (each.first, each.end, each.row) for label, each in strips(addon).items()} == {
        "wins": (150, 150, 0),
        "aggression 0.8": (1, 201, 1),
        "wounded 0.7 shin.L": (40, 201, 2),
        "tired 0.5": (40, 90, 3),
        "tired 0": (90, 201, 3),
    }
    assert addon.note_keys.row_count(story.objects("hunter").handle) == 4
    assert {"wins", "tired 0.5"} <= {mark.label for mark in addon.lane_marks.marks(bpy.context.scene)}


def test_they_are_dragged_copied_and_deleted(addon, story):
    drag(addon, "tired 0.5", 10)
    drag(addon, "wins", -20)
    assert manners(story)[2] == {"frame": 50, "tired": 0.5} and outcome(story) == ("hunter", 130)
    drag(addon, "wins", 5, copy=True)
    with pytest.raises(Exception, match="hunter on frame 130 and hunter on frame 135; delete all but one"):
        story.simulate()
    bpy.ops.marionette.delete_strips()
    assert outcome(story) == ("hunter", 130)
    story.remove_keys("hunter", 1, 60, "tired")
    assert [key["frame"] for key in manners(story)] == [1, 40, 90]
    story.remove_keys("hunter", 1, 200, "manner")
    story.remove_outcome()
    assert not strips(addon)


def test_the_panels_buttons_key_them_and_undo_takes_them_back(addon, fight, scene):
    bpy.ops.ed.undo_push()
    scene.frame_current, scene.marionette.story.wounded, scene.marionette.story.part = 30, 0.4, "forearm.R"
    bpy.ops.marionette.key_manner("EXEC_DEFAULT", True, body="hunter", manner="wounded")
    bpy.ops.marionette.key_outcome("EXEC_DEFAULT", True, body="monster")
    assert manners(fight) == [{"frame": 30, "wounded": 0.4, "part": "forearm.R"}] and outcome(fight) == ("monster", 30)
    bpy.ops.ed.undo()
    assert manners(fight) and not outcome(fight)
    [note] = fight.objects("hunter").handle.marionette.notes
    note.first, note.amount = 12, 0.9
    assert note.last == 12 and manners(fight) == [{"frame": 12, "wounded": 0.9, "part": "forearm.R"}]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda fight: fight.key_manner("hunter", 5, tired=2), "from 0 to 1"),
        (lambda fight: fight.key_manner("hunter", 5), "it keys nothing"),
        (lambda fight: fight.key_manner("hunter", 5, part="head"), "no `wounded`"),
        (lambda fight: fight.key_manner("hunter", 5, tired=1, wounded=1, part="shin"), "has no part 'shin'"),
        (lambda fight: fight.set_outcome("hunted", 100), "no team or fighter 'hunted'"),
        (lambda fight: fight.set_outcome("monster", 900), "up to 200"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(story, edit, message):
    before = story.choreography
    with pytest.raises(Exception, match=message):
        edit(story)
    assert story.choreography == before


def test_they_move_with_time_and_a_removed_manner_still_holds(story):
    story.insert_time(20, 10)
    assert [key["frame"] for key in manners(story)] == [1, 50, 100] and outcome(story) == ("hunter", 160)
    assert story.remove_time(45, 60) == 1
    assert manners(story)[1:] == [{"frame": 45, "wounded": 0.7, "part": "shin.L", "tired": 0}]
    assert story.remove_time(95, 10) == 1 and not outcome(story)


def test_they_follow_their_fighters(story):
    story.simulate()
    story.rename_fighter("hunter", "Ada")
    assert outcome(story) == ("Ada", 150) and story.take().choreography.outcome.winner == "Ada"
    assert story.stale_frame is None
    story.remove_fighter("monster")
    assert not outcome(story)
    story.bring_back("monster")
    story.duplicate_fighter("Ada", "Bo")
    assert manners(story, "Bo") == KEYED and outcome(story) == ("Ada", 150)
    story.change_fighter("Ada", team="blue")
    story.change_fighter("Bo", team="blue")
    story.remove_fighter("Ada")
    assert outcome(story) == ("blue", 150)
    story.key_manner("Bo", 60, wounded=1, part="thumb.L")
    with pytest.raises(Exception, match=r"cannot become a wolf yet.*no part 'thumb.L'"):
        story.change_fighter("Bo", body="wolf")


@pytest.mark.parametrize("winner", ["blue", "Bo"])
def test_a_choreography_comes_back_from_a_blend_and_from_its_appended_collection(addon, fight, tmp_path, winner):
    fighters = [
        {"name": "Ada", "body": "hunter", "team": "blue", "manners": [*KEYED, {"frame": 95, "wounded": 0.25}]},
        {"name": "Bo", "body": "hunter", "team": "blue", "manners": [{"frame": 7, "proud": 1}]},
        {"name": "Fang", "body": "wolf"},
    ]
    written = {"frames": [1, 200], "fighters": fighters, "outcome": {"winner": winner, "frame": 180}}
    (tmp_path / "in.json").write_text(json.dumps(written))
    fight.load(tmp_path / "in.json", simulate=False)
    collection = fight.settings.collection.name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=f"{tmp_path}/a.blend/Collection/", filename=collection)
    addon.api.Fight().save(tmp_path / "appended.json")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    addon.api.Fight().save(tmp_path / "opened.json")
    first, *others = (load_choreography(tmp_path / f"{name}.json") for name in ("in", "opened", "appended"))
    for other in others:
        assert other.outcome == first.outcome
        assert [each.manners for each in other.fighters] == [each.manners for each in first.fighters]


def test_keep_rest_keeps_what_a_manner_leaves_alone_but_not_another_outcome(addon, story):
    story.remove_outcome()
    story.key_action("monster", 1, "idle")
    before = story.simulate()
    story.key_manner("hunter", 40, tired=0.9)
    assert 30 < story.stale_frame <= 41
    after = story.simulate(keep_rest=True)
    assert np.array_equal(before.bodies[1].scene_points[-20:], after.bodies[1].scene_points[-20:])
    story.set_outcome("monster", 100)
    take = story.simulate(keep_rest=True)
    assert take.cast[1].actions.find(int(take.actions[-1, 1])).role == "death"


def test_the_lanes_show_the_condition_of_a_take_that_was_stored(addon, story, tmp_path):
    conditions = story.simulate().conditions
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    addon.takes._loaded.clear()
    take, scene = addon.api.Fight().take(), bpy.context.scene
    assert np.array_equal(take.conditions, conditions)
    amounts, part = addon.conditions.condition_on(take, 1, 60)
    assert (amounts["tired"], amounts["wounded"]) == pytest.approx((0.5, 0.7), abs=0.01) and part == "shin.L"
    tired = addon.conditions.stretches_of(take, 1, "tired")[-1]
    assert tired == pytest.approx((40, 90, 0.5), abs=1.3)
    shown = addon.lane_marks.marks(scene)
    scene.marionette.story.show_conditions = False
    assert (1, tired[:2]) in {(mark.body, mark.frames) for mark in set(shown) - set(addon.lane_marks.marks(scene))}


def test_a_beat_list_keys_them(fight):
    beats = "The hunter slashes the monster\nThe monster is wounded in the left leg\nThe hunter wins"
    keyed = fight.key_beats(beats)
    (hit, _), (wounded, _), (wins, words) = keyed.beats
    assert manners(fight, "monster") == [{"frame": hit, "wounded": 0.7, "part": "shin.L"}] and wounded == hit
    assert outcome(fight) == ("hunter", wins) and words == "hunter: wins"
    with pytest.raises(Exception, match=f"monster's manners and the outcome on frame {wins}; tick Replace Keys"):
        fight.key_beats(beats)
    fight.key_beats(beats.replace("left", "right"), replace=True)
    take = fight.simulate()
    assert manners(fight, "monster")[0]["part"] == "shin.R"
    assert take.cast[0].actions.find(int(take.actions[-1, 0])).role == "death"
