"""What Install Backend writes fits into the 259 characters that Windows allows by default."""

import json
from pathlib import PureWindowsPath

import pytest

from marionette_fights.backend import torch_builds

WINDOWS = torch_builds.Computer("Windows", "AMD64")


@pytest.fixture
def longest(root):
    listed = json.loads((root / "tests" / "windows_paths.json").read_text())
    assert any(name.startswith(torch_builds.TORCH.replace("==", "-") + "-") for name in listed), "measure them again"
    return max(listed.values(), key=len)


def environment_of(addon, monkeypatch, user):
    monkeypatch.setattr(addon.storage.platform, "system", lambda: "Windows")
    monkeypatch.setenv("LOCALAPPDATA", rf"C:\Users\{user}\AppData\Local")
    return PureWindowsPath(addon.storage.new_environment())


def test_the_longest_path_fits_for_the_longest_user_name(addon, monkeypatch, longest):
    environment = environment_of(addon, monkeypatch, "u" * 20)
    path = str(environment / "Lib" / "site-packages" / longest)
    assert len(path) == torch_builds.longest_path(environment) <= 259
    assert torch_builds.path_problem(WINDOWS, environment) == ""


def test_a_folder_that_is_too_deep_is_refused_before_any_download(addon, monkeypatch):
    monkeypatch.setattr(torch_builds, "_has_long_paths", lambda: False)
    environment = environment_of(addon, monkeypatch, "u" * 40)
    assert "10 characters too long" in torch_builds.path_problem(WINDOWS, environment)
    assert torch_builds.path_problem(torch_builds.Computer("Linux", "x86_64"), environment) == ""
