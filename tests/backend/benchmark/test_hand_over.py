"""The trials of beat lists and of cuts, on a few of their fights."""

from marionette_fights.backend.benchmark.hand_over.beat_lists import BEAT_LISTS
from marionette_fights.backend.benchmark.hand_over.beats import split_list
from marionette_fights.backend.benchmark.hand_over.cut_checks import KINDS_OF_FAULT
from marionette_fights.backend.benchmark.hand_over.cuts import cuts_checked
from marionette_fights.backend.pack import load_pack
from marionette_fights.backend.progress import silent
from marionette_fights.backend.world.beats.draft import draft_fight
from marionette_fights.backend.world.beats.lines import lines_of_text
from marionette_fights.backend.world.terrain.formats.loading import load_terrain
from marionette_fights.backend.world.terrain.source import TerrainSource


def test_every_list_is_read_as_its_notes_say():
    kinds = load_pack().kinds
    for text, expected in map(split_list, BEAT_LISTS):
        draft = draft_fight(lines_of_text(text), kinds)
        read = [(beat.where, draft.choreography.names[beat.by], beat.action.name, beat.part) for beat in draft.beats]
        assert read == [(f"line {beat.line}", beat.by, beat.action, beat.part) for beat in expected]
        assert 4 <= len(read) <= 12


def test_a_fight_on_the_public_level_is_cut_without_a_fault(dynamics, shared):
    path = shared("terrain/recast_nav_test.obj")
    figures = cuts_checked(dynamics, silent, 1, load_terrain(TerrainSource(path.name), path.parent))
    assert figures["impacts"] == 3 and figures["cuts"] >= 3
    assert {kind: figures[kind] for kind in KINDS_OF_FAULT} == dict.fromkeys(KINDS_OF_FAULT, 0)
