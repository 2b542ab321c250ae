"""Beat lists become keys in a scene, and take nothing from the animator unasked."""

import bpy
import pytest

STORY = """Cast: Ada is a hunter, Rex is a monster
Rex roars
0:05 Rex bites Ada, who dodges
Ada slashes Rex on the left shin, who staggers
"""


def hits(fight):
    keyed = sorted(fight.choreography.hits, key=lambda hit: hit.frame)
    return [(hit.by, hit.action, hit.part, hit.reaction) for hit in keyed]


def everything(fight):
    return fight.choreography, sorted(bpy.data.objects.keys()), bpy.context.scene.frame_end


def test_a_text_recasts_a_new_fight_plays_as_written_and_is_one_undo_step(addon, fight, scene):
    scene.marionette.beats.text = bpy.data.texts.new("Story")
    scene.marionette.beats.text.write(STORY)
    before = everything(fight)
    bpy.ops.ed.undo_push()
    assert bpy.ops.marionette.key_beats("EXEC_DEFAULT", True) == {"FINISHED"}
    assert sorted(fight.fighters) == ["Ada", "Rex"]
    assert hits(fight) == [("Rex", "bite", None, "miss"), ("Ada", "slash", "shin.L", "stagger")]
    assert min(hit.frame for hit in fight.choreography.hits) == 1 + 5 * 24
    assert scene.frame_end > max(hit.frame for hit in fight.choreography.hits)
    keyed = everything(fight)
    bpy.ops.ed.undo()
    assert everything(addon.api.Fight()) == before
    bpy.ops.ed.redo()
    fight = addon.api.Fight()
    assert everything(fight) == keyed
    fight.simulate()
    assert next(span.action.name for span in fight.spans("Rex") if span.action.name != "idle") == "roar"
    assert max(fight.report().hits, key=lambda hit: hit.frame).landed


def test_markers_give_their_frames_and_those_of_cameras_are_no_beats(fight, scene):
    scene.timeline_markers.new("The hunter slashes the monster, who staggers", frame=100)
    scene.timeline_markers.new("monster roars", frame=10)
    scene.timeline_markers.new("F_20", frame=20)
    scene.timeline_markers.new("Wide", frame=1).camera = bpy.data.objects.new("Wide", bpy.data.cameras.new("Wide"))
    bpy.ops.marionette.key_beats_from_markers()
    assert [(hit.frame, hit.by) for hit in fight.choreography.hits] == [(100, "hunter")]
    assert (10, "roar") in [(key.frame, key.action) for key in fight.choreography.monster.actions]


def test_a_file_brings_its_cast_to_where_the_fight_stands(fight, tmp_path):
    for name in fight.fighters:
        fight.objects(name).start.location.x += 80
    story = "Cast: Zoë is a hunter, Fang and Claw are wolves\nFang bites Zoë\nClaw bites Zoë\nZoë slashes Fang\n"
    (tmp_path / "beats.txt").write_text(story, encoding="utf-16")
    keyed = fight.key_beats(file=tmp_path / "beats.txt")
    roster = {each.name: each for each in fight.choreography.roster}
    assert sorted(roster) == ["Claw", "Fang", "Zoë"] and "the monster was in no beat" in " ".join(keyed.warnings)
    assert roster["Fang"].team == roster["Claw"].team is not None
    assert all(abs(each.start.at[0] - 80) < 15 for each in roster.values())
    assert len({each.start.at for each in roster.values()}) == 3 and keyed.beats[-1][0] < 15 * 24
    assert [(hit.by, hit.on) for hit in sorted(fight.choreography.hits, key=lambda hit: hit.frame)] == [
        ("Fang", "Zoë"),
        ("Claw", "Zoë"),
        ("Zoë", "Fang"),
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"text": STORY + "Ada slshes Rex"}, "line 5.*slash"),
        ({"text": "Cast: Ada is a griffin\nAda roars"}, "line 1.*griffin"),
        ({"text": ""}, "no beats"),
        ({"markers": True}, "no marker names a beat"),
        ({"file": "/nowhere/beats.txt"}, "cannot read the beat list"),
        ({"text": STORY, "markers": True}, "one source"),
        ({"text": STORY, "first": -5}, "cannot begin on frame -5"),
    ],
)
def test_a_refused_list_changes_nothing(addon, fight, options, cause):
    before = everything(fight)
    with pytest.raises(addon.api.MarionetteError, match=cause):
        fight.key_beats(**options)
    assert everything(fight) == before


def test_keys_in_the_way_are_replaced_only_on_request_and_no_others(addon, fight):
    fight.key_action("hunter", 20, "roll")
    fight.key_action("hunter", 900, "roll")
    fight.key_hit("monster", 30, "bite")
    fight.key_root("hunter", 10, (1, -3), release=True)
    before = everything(fight)
    with pytest.raises(addon.api.MarionetteError, match="hunter's key on frame 20; tick Replace Keys"):
        fight.key_beats("The hunter guards")
    assert everything(fight) == before
    warnings = " ".join(fight.key_beats("The hunter guards", replace=True).warnings)
    assert "replaced hunter's key on frame 20" in warnings and "keeps its path" in warnings
    now = fight.choreography
    assert [key.frame for key in now.hunter.actions if key.action == "roll"] == [900]
    assert (now.hits, now.hunter.path) == (before[0].hits, before[0].hunter.path)


def test_a_shorter_list_leaves_nothing_of_the_last_and_another_can_follow(fight, scene):
    fight.key_beats(STORY)
    fight.key_beats("Ada stabs Rex", replace=True)
    assert hits(fight) == [("Ada", "stab", None, "flinch")]
    end = scene.frame_end
    [(frame, _)] = fight.key_beats("Rex bites Ada", first=end).beats
    assert [each[:2] for each in hits(fight)] == [("Ada", "stab"), ("Rex", "bite")] and end < frame < scene.frame_end
