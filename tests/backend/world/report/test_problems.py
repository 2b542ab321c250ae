"""Faults that are planted in a take are found, and a clean take has none."""

from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from marionette_fights.backend.world.body.body_mesh import build_mesh, skin
from marionette_fights.backend.world.report.contact_problems import limb_of
from marionette_fights.backend.world.report.inspector import BLOCKS, next_choice, state_block
from marionette_fights.backend.world.report.measures import scene_overlap
from marionette_fights.backend.world.report.report import build_report, problem_report
from marionette_fights.backend.world.take.take import Take, save_take


@pytest.fixture(scope="module")
def clean(play):
    hunter = {
        "start": {"at": [0, -9]},
        "actions": [{"frame": f, "action": a} for f, a in ((1, "idle"), (50, "slash"), (86, "walk"))],
    }
    return play(
        frames=[1, 130],
        hunter=hunter,
        monster={"actions": [{"frame": 1, "action": "idle"}]},
    )


def moved(take, body, rows, joints, shift):
    points = take.bodies[body].scene_points.copy()
    points[rows, joints] += shift
    bodies = [replace(each, scene_points=points) if index == body else each for index, each in enumerate(take.bodies)]
    return replace(take, bodies=tuple(bodies))


def only(take, kind):
    [problem] = [problem for problem in build_report(take).problems if problem.kind == kind]
    return problem.frames, problem.body, problem.joint, pytest.approx(problem.size, abs=0.005)


def test_a_clean_take_has_no_problems(clean):
    assert build_report(clean).problems == []


def test_a_tail_under_the_ground(clean):
    skeleton = clean.cast[0].skeleton
    end, mesh = skeleton.subtrees[skeleton.parents[skeleton.names.index("tail_tip")]], build_mesh(skeleton)
    posed = np.array([skin(skeleton, mesh, clean.bodies[0].scene_pose[row])[0] for row in range(19, 24)])
    drop = posed[:, np.isin(mesh.joints, end), 1].min(1) + np.array([0.1, 0.15, 0.2, 0.1, 0.05])
    take = moved(clean, 0, slice(19, 24), end, drop[:, None, None] * [0, -1, 0])
    lowest = mesh.vertices[np.where(np.isin(mesh.joints, end), posed[2, :, 1], np.inf).argmin()]
    joint = skeleton.names[np.linalg.norm(skeleton.rest - lowest, axis=1).argmin()]
    assert only(take, "penetration") == ((20, 24), "monster", joint, 0.2) and joint.startswith("tail")
    assert build_report(take).problems[0].worst == 22


def test_a_sliding_foot(clean):
    skeleton = clean.cast[1].skeleton
    shift = np.clip(np.arange(130) - 19, 0, 5)[:, None, None] * [0.02, 0, 0]
    take = moved(clean, 1, slice(None), skeleton.subtrees[skeleton.legs[0].end], shift)
    assert only(take, "slide") == ((21, 25), "hunter", "toe.L", 0.1)


def test_an_overlap(clean):
    monster, hunter = (body.skeleton for body in clean.cast)
    tip, crown = monster.names.index("snout"), hunter.names.index("crown")
    snout, head = clean.bodies[0].scene_points[9:12, tip], clean.bodies[1].scene_points[9:12, crown]
    above = snout - head - [0, monster.radii[tip] + hunter.radii[crown] - 0.15, 0]
    frames, body, _, size = only(moved(clean, 1, slice(9, 12), slice(None), above[:, None]), "overlap")
    assert (frames, body) == ((10, 12), "monster") and 0.145 < size.expected < 0.25


def test_a_blow_is_no_overlap(play):
    hunter = {
        "path": [{"frame": frame, "at": [0, 1.9], "heading": 180} for frame in (1, 100)],
        "actions": [{"frame": 1, "action": "idle"}],
    }
    monster = {"actions": [{"frame": 1, "action": "idle"}]}
    hit = {"frame": 90, "by": "monster", "action": "tail_sweep", "part": "chest"}
    take = play(frames=[1, 100], hunter=hunter, monster=monster, hits=[hit])
    tail, chest = limb_of(take.cast[0].skeleton, "tail_tip"), take.cast[1].skeleton.names.index("chest")
    monster, hunter = (each.scene_points[89] for each in take.bodies)
    towards = min((hunter[chest] - monster[joint] for joint in tail), key=np.linalg.norm)
    take = moved(take, 0, 89, tail, 0.5 * towards)  # the solver stops it at the surface
    assert scene_overlap(take)[89].max() > 0.05
    assert not [each for each in build_report(take).problems if each.kind == "overlap" and each.frames[1] > 84]


def test_the_inspector_shows_every_number_and_what_the_model_would_choose(play):
    take = Take.from_bytes(play(frames=[1, 90], temperature=0).to_bytes())
    rows = sorted((row for block in BLOCKS for row in state_block(take, 7, block)), key=lambda row: row[0])
    assert np.array_equal(np.concatenate([numbers for _, _, numbers in rows]), take.state[7])
    assert (rows[1][1], rows[87][1]) == ("hips", "weapon_tip")
    for body in range(2):
        step, [(name, chance), *_] = next_choice(take, 7, body)
        assert take.cast[body].actions.find(name).id == take.actions[step, body] and chance > 0.5


def test_the_page_has_its_plots_and_keeps_text_as_text(clean, marionette, tmp_path):
    path = tmp_path / "<b>&é.npz"
    save_take(moved(clean, 0, slice(19, 24), slice(1, None), [0, -0.2, 0]), path)
    status, printed, _ = marionette("report", path, "--html", tmp_path / "report.html")
    tags, words, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, fields: tags.append((tag, dict(fields))), words.append
    parser.feed((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert [len(fields["points"].split()) for tag, fields in tags if tag == "polyline"] == [130] * 5
    assert status == 0 and path.name in words and "20 to 24" in words and "frames 20 to 24" in printed
    assert not any(tag in ("b", "script", "link") for tag, _ in tags)


@pytest.mark.parametrize(
    ("hit", "rival", "body"),
    [
        (
            {"by": "hunter", "action": "slash", "reaction": "flinch"},
            {"hits": [{"frame": 76, "by": "monster", "action": "bite"}]},
            "monster",
        ),
        (
            {"by": "hunter", "action": "slash", "reaction": "flinch"},
            {"monster": {"actions": [{"frame": 68, "action": "roar"}]}},
            "monster",
        ),
        (
            {"by": "monster", "action": "bite", "reaction": "guard"},
            {"hunter": {"actions": [{"frame": 63, "action": "idle"}]}},
            "hunter",
        ),
    ],
)
def test_a_keyed_reaction_that_loses_to_another_key_is_reported(play, hit, rival, body):
    def lost(hits=(), **keys):
        take = play(frames=[0, 90], fps=20, hits=[{"frame": 66, **hit}, *hits], **keys)
        assert keys or hits or problem_report(take).hits[0].landed
        return [(each.body, each.frames) for each in problem_report(take).problems if each.kind == "lost_key"]

    assert lost(**rival) == [(body, (66, 66))] and lost() == []
