"""Programs that were written against the release. tests/test_layout.py checks that every one of its names resolves."""

import importlib
import runpy
import sys
from dataclasses import replace
from unittest import mock

import pytest

from marionette_fights.backend.world.take.take import load_take


def old(name):
    return importlib.import_module(f"marionette_fights.{name}")


def test_the_releases_example_runs_unchanged(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(root / "tests" / "formats" / "programs" / "simulate_b6ea584.py"))
    assert load_take(tmp_path / "take.npz").action_names(10)[0] == "roar"


def test_old_names_are_todays_objects(take):
    assert isinstance(take, old("backend.world.take").Take)
    assert isinstance(take.bodies[0], old("backend.world.take").Performance)
    names = {}
    exec("from marionette_fights.backend.world.report import *", names)
    assert names["findings"](take).problems == names["build_report"](take).problems
    with pytest.raises(ImportError, match="Nothing"):
        exec("from marionette_fights.backend.world.skeleton import Nothing")


def test_old_members_and_arguments_work(take):
    assert take.insight is take.network_outputs is not None and replace(take, insight=None).network_outputs is None
    footage, style = old("backend.world.footage").Footage.of_take(take, [11]), old("backend.observation.style").Style()
    work = old("backend.observation.easel").Commission(footage=footage, frames=[11], style=style)
    assert work.footage is work.shot is footage


def test_a_constant_that_is_set_by_its_old_name_takes_effect(monkeypatch):
    released, now = old("backend.world.take"), old("backend.world.take.take")
    before = now.TERRAIN_MARGIN
    monkeypatch.setattr(released, "TERRAIN_MARGIN", 7.0)
    with mock.patch.object(released, "TERRAIN_MARGIN", 8.0):
        assert now.TERRAIN_MARGIN == 8.0
    assert now.TERRAIN_MARGIN == 7.0
    monkeypatch.undo()
    assert before == now.TERRAIN_MARGIN


def test_importing_the_tree_again_leaves_one_hook():
    old("compat.finder").install()
    assert [type(each).__module__ for each in sys.meta_path].count("marionette_fights.compat.finder") == 1


@pytest.mark.parametrize(
    ("now", "kept"),
    [
        (lambda a, b=1, *, c=2: 0, True),
        (lambda a, b=1, c=2, d=3: 0, True),
        (lambda a, b, *, c=2: 0, False),
        (lambda a, x=1, *, c=2: 0, False),
        (lambda a, new=0, b=1, *, c=2: 0, False),
        (lambda a, *, b=1, c=2: 0, False),
        (lambda a, b=1, *, c=2, d: 0, False),
    ],
)
def test_the_check_of_the_frozen_names_sees_a_break(root, now, kept):
    checker = runpy.run_path(str(root / "tests" / "formats" / "released_names.py"))
    assert checker["accepts_every_call"](now, "a, b=, *, c=") == kept
    assert (
        len(checker["broken"]("marionette_fights", {"gone": {}, "backend.pack": {"gone": None, "load_pack": "x"}})) == 3
    )
