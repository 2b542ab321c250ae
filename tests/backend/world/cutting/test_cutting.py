"""Edits of real takes, judged by the bench's own geometry, and the parts that the planner is made of."""

from dataclasses import replace
from itertools import pairwise, product
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.benchmark.hand_over.cut_checks import check_edit
from marionette_fights.backend.errors import MarionetteError
from marionette_fights.backend.world.cutting import planning
from marionette_fights.backend.world.cutting.planning import plan_cuts
from marionette_fights.backend.world.cutting.search import cheapest_edit
from marionette_fights.backend.world.cutting.sightlines import Bulk, off_centre
from marionette_fights.backend.world.shots.camera import Camera
from marionette_fights.backend.world.terrain.terrain import Terrain

WIDE = 16 / 9
seeds = st.integers(0, 2**32 - 1)


@pytest.fixture(scope="module")
def duel(play, hills):
    hits = [
        {"frame": 170, "by": "monster", "action": "bite", "reaction": "flinch"},
        {"frame": 250, "by": "hunter", "action": "stab", "reaction": "death"},
    ]
    waiting = {"actions": [{"frame": 11, "action": "idle"}]}
    roaring = {"actions": [{"frame": 11, "action": "roar", "speed": 1.3}]}
    return play(hills, frames=[11, 310], hunter=waiting, monster=roaring, hits=hits)


@pytest.fixture(scope="module")
def edit(duel):
    return plan_cuts(duel, WIDE)


def frames_of(shots):
    return [frame for shot in shots for frame in range(shot.frames[0], shot.frames[1] + 1)]


def shot_on(edit, frame):
    return next(shot for shot in edit.shots if shot.frames[0] <= frame <= shot.frames[1])


def box(low, high):
    """A closed box, with its faces looking out."""
    corners = np.array(list(product(*zip(low, high, strict=True))), float)
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return Terrain(corners, np.array([each for a, b, c, d in quads for each in ((a, b, c), (a, c, d))]))


def with_boxes(take, *boxes):
    return replace(take, terrain=Terrain.joined([take.terrain, *boxes]))


def test_a_duel_is_covered_as_a_director_would(duel, edit):
    assert frames_of(edit.shots) == duel.frames.tolist() and edit.warnings == ()
    assert check_edit(duel, edit.shots, WIDE).faults == []
    assert edit.shots[0].kind == "wide" and shot_on(edit, 250).kind == "close"
    low = [shot for shot in edit.shots if shot.kind == "low"]
    assert low and all("monster" in shot.subjects and (shot.eyes - shot.aims)[:, 1].mean() < 0 for shot in low)
    assert all(abs(shot.frames[0] - hit.frame) > 5 for shot in edit.shots for hit in duel.choreography.hits)


def test_the_pace_sets_the_number_of_shots(duel, edit):
    quick, slow = (plan_cuts(duel, WIDE, pace).shots for pace in (1.0, 8.0))
    assert len(quick) > len(edit.shots) >= len(slow)
    assert check_edit(duel, quick, WIDE).faults == []


def test_covered_frames_get_no_shots(duel):
    shots = plan_cuts(duel, WIDE, covered=[(200, 900), (-5, 40), (42, 100), (90, 120)]).shots
    assert frames_of(shots) == [41, *range(121, 200)]
    assert plan_cuts(duel, WIDE, covered=[(11, 310)]).shots == ()


def test_a_group_in_an_upright_picture(brawl):
    shots = plan_cuts(brawl, 9 / 16).shots
    assert frames_of(shots) == brawl.frames.tolist() and shots[0].subjects == brawl.names
    assert check_edit(brawl, shots, 9 / 16).faults == []


def test_a_fighter_alone_at_a_low_frame_rate(play):
    take = play(frames=[1, 12], fps=2, fighters=[{"body": "monster", "scale": 4}])
    shots = plan_cuts(take, WIDE).shots
    assert frames_of(shots) == take.frames.tolist() and check_edit(take, shots, WIDE).faults == []


def test_cameras_keep_out_of_pillars_that_stand_where_they_were(duel, edit):
    places = [shot_on(edit, frame).eyes[frame - shot_on(edit, frame).frames[0]] for frame in (20, 170)]
    built = with_boxes(duel, *(box(place - [0.6, 9, 0.6], place + np.array([0.6, 4, 0.6])) for place in places))
    assert {"in_terrain", "blocked"} <= set(check_edit(built, edit.shots, WIDE).counts)
    assert check_edit(built, plan_cuts(duel, WIDE, terrain=built.terrain).shots, WIDE).faults == []


def test_a_hit_that_no_camera_can_see_is_warned_of(duel):
    point = next(np.array(each.point) for each in duel.contacts if each.outcome == "death")
    shut_in = with_boxes(duel, box(point - 0.3, point + 0.3))
    warnings = plan_cuts(shut_in, WIDE, covered=[(11, 200)]).warnings
    assert any(each.startswith("frame 250: no camera has a clear view") for each in warnings)


def test_the_check_finds_each_kind_of_fault(duel, edit):
    def faults(shots):
        return set(check_edit(duel, shots, WIDE).counts)

    def part(shot, first, last):
        rows = slice(first - shot.frames[0], last - shot.frames[0] + 1)
        return replace(shot, frames=(first, last), eyes=shot.eyes[rows], aims=shot.aims[rows])

    before, after = part(edit.shots[0], 11, 30), part(edit.shots[0], 31, 46)
    opposite = replace(after, eyes=after.aims + (after.eyes - after.aims) * [-1, 1, -1])
    assert faults([before, after]) == {"jump"} and "crosses_line" in faults([before, opposite])
    assert faults([part(before, 11, 20)]) == {"too_short"}
    assert faults([replace(before, eyes=before.eyes - [0, 30, 0])]) == {"in_terrain"}
    blow = part(shot_on(edit, 250), 250, 250)
    assert "out_of_view" in faults([replace(blow, aims=2 * blow.eyes - blow.aims)])
    hips = duel.bodies[0].scene_points[duel.row_of(250), 1][None]
    assert "in_body" in faults([replace(blow, eyes=hips)])
    point = next(np.array([each.point]) for each in duel.contacts if each.outcome == "death")
    assert "blocked" in faults([replace(blow, eyes=point + 3 * (hips - point), aims=point)])


def test_the_work_grows_with_the_frames_and_no_faster(duel, monkeypatch):
    def work(last):
        with mock.patch.object(planning, "cut_costs", wraps=planning.cut_costs) as priced:
            plan_cuts(duel, WIDE, covered=[(last + 1, 310)])
        return priced.call_count

    monkeypatch.setattr(planning, "_MOST_SEARCHES", 1)
    assert work(60) < work(160) < 4 * work(60)


@pytest.mark.parametrize("options", [{"pace": 0}, {"pace": np.nan}, {"aspect": 0}, {"covered": [(50, 20)]}])
def test_bad_settings_are_refused(duel, options):
    with pytest.raises(MarionetteError, match=r"choose one from|swap them"):
        plan_cuts(duel, **{"aspect": WIDE, **options})


@given(seeds)
def test_the_search_finds_the_cheapest_of_all_edits(seed):
    random, slots, pace = np.random.default_rng(seed), 5, 2.0
    costs, cuts = random.uniform(0, 3, (slots, 2)), random.uniform(0, 2, (slots, 2, 2))
    must_cut = random.random(slots) < 0.2

    def total(shots):
        seen = sum(costs[begin:end, camera].sum() for camera, begin, end in shots)
        seen += sum(2 * np.log((end - begin) / pace) ** 2 for _, begin, end in shots)
        return seen + sum(cuts[new[1], old[0], new[0]] for old, new in pairwise(shots))

    edits = []
    for is_cut in product([False, True], repeat=slots - 1):
        edges = list(pairwise([0, *(1 + np.flatnonzero(is_cut | must_cut[1:])), slots]))
        for cameras in product(range(2), repeat=len(edges)):
            edits.append([(camera, *edge) for camera, edge in zip(cameras, edges, strict=True)])
    runs = cheapest_edit(costs, np.arange(slots + 1.0), must_cut, lambda at, old, new: cuts[at][np.ix_(old, new)], pace)
    found = [(run.camera, run.slots.start, run.slots.stop) for run in runs]
    assert found in edits and total(found) == pytest.approx(min(map(total, edits)))


@given(seeds)
def test_a_place_in_the_picture_agrees_with_the_renderer(seed):
    eye, aim, offset = np.random.default_rng(seed).normal(size=(3, 3))
    point = aim + 0.3 * offset * np.linalg.norm(aim - eye) / np.linalg.norm(offset)
    camera = Camera.looking(eye, aim, WIDE, 40)
    x, y, _, depth = camera.projection @ np.append((point - eye) @ camera.axes, 1)
    half_frame = np.tan(np.radians(20)) * np.array([[WIDE, 1]])
    assert off_centre(point, eye[None], aim[None], half_frame)[0] == pytest.approx(max(abs(x), abs(y)) / depth)


@given(seeds)
def test_the_depth_of_what_covers_a_point_agrees_with_stepping_along_the_line(seed):
    random = np.random.default_rng(seed)
    centres, radii = random.normal(size=(6, 3)), random.uniform(0.3, 1, 6)
    point, way = random.normal(size=(2, 3))
    metres = np.linspace(0, 12, 6001)
    line = point + metres[:, None] * way / np.linalg.norm(way)
    inside = (np.linalg.norm(line[:, None] - centres, axis=2) < radii).any(1)
    bulk = Bulk(centres, radii, np.zeros(6, int), np.ones(6, bool))
    assert bulk.in_front_of(point, line[-1:])[0] == pytest.approx(metres[inside].max(initial=0), abs=0.003)
