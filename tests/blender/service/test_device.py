"""The Device preference, and a computer that the backend does not suit. The driver is a stand-in; torch is real."""

import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import bpy
import pytest
from nvidia import NEEDS_SHELL, install_driver


@pytest.fixture
def unusable_card(addon, tmp_path, monkeypatch):
    install_driver(tmp_path, monkeypatch, "12.8", "12.0")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")  # so that a real card fails too
    addon.jobs.stop_backend()
    yield
    addon.jobs.stop_backend()


def backend_text(addon):
    """What the preferences and the sidebar say of the backend."""
    layout, system = MagicMock(), SimpleNamespace(system=SimpleNamespace(ui_scale=1.0))
    context = SimpleNamespace(region=SimpleNamespace(width=4000), preferences=system)
    sys.modules[f"{addon.package}.panels.base"].draw_backend(layout, context)
    return " ".join(call.kwargs.get("text", "") for call in layout.mock_calls)


@NEEDS_SHELL
@pytest.mark.skipif(sys.platform == "darwin", reason="it would fall back to MPS")
def test_a_card_that_fails_is_explained_and_never_swapped_if_it_was_chosen(addon, fight, preferences, unusable_card):
    assert len(fight.simulate().frames) == 60
    assert "Running on cpu, because torch" in backend_text(addon) and "cannot use cuda:0" in backend_text(addon)
    preferences.device = "CUDA"
    with pytest.raises(Exception, match=r"could not start: torch .* cannot use cuda:0"):
        fight.simulate()


def test_the_preference_reaches_painting_and_training(addon, scene, preferences, monkeypatch):
    preferences.device, preferences.card = "CUDA", 3
    assert "--device=cuda:3" in addon.preferences.serve_options(for_painting=True)
    commands = []

    def running(command, log, report):
        commands.append(command)
        yield None
        return 0, "done"

    monkeypatch.setattr(addon.commands, "running", running)
    for arguments in (["train", "-o", "pack"], ["pack", "rename"]):
        list(addon.commands.commanding("working", arguments, addon.jobs.trainer))
    assert [command[3:] for command in commands] == [["train", "--device=cuda:3", "-o", "pack"], ["pack", "rename"]]


def test_install_backend_checks_the_platform_first(addon, scene, monkeypatch):
    builds = addon.installer.torch_builds
    monkeypatch.setattr(builds, "this_computer", lambda: builds.Computer("Darwin", "arm64", "13.6"))
    addon.installer.this_computers_build.cache_clear()
    with pytest.raises(RuntimeError, match=r"does not run on macOS 13\.6 .* macOS 14 or later"):
        bpy.ops.marionette.install_backend()
