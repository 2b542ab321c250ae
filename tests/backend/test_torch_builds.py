"""The choice of torch, and what run.py makes of it. The computers and the drivers are stand-ins."""

import importlib.util
import subprocess
import sys

import pytest
from nvidia import NEEDS_SHELL, install_driver

from marionette_fights.backend.torch_builds import (
    INDEX_VARIABLE,
    Computer,
    Driver,
    choose_build,
    nvidia_driver,
    pip_arguments,
    platform_problem,
    this_computer,
)

WINDOWS, MAC = Computer("Windows", "AMD64"), Computer("Darwin", "arm64", "14.0")
LINUX, ARM_LINUX = Computer("Linux", "x86_64", "2.28"), Computer("Linux", "aarch64", "2.39")
EVERYTHING = ["torch==2.13.0", "-e", ".[blender,dev]"]


@pytest.fixture(autouse=True)
def no_mirror(monkeypatch):
    monkeypatch.delenv(INDEX_VARIABLE, raising=False)


@pytest.mark.parametrize(
    ("computer", "driver", "index", "note"),
    [
        (WINDOWS, Driver(13, (7.5,)), "cu130", ""),
        (WINDOWS, Driver(13, (12.0,)), "cu130", ""),
        (WINDOWS, Driver(13, (7.0,)), "cu126", ""),
        (LINUX, Driver(13, (5.0,)), "cu126", ""),
        (LINUX, Driver(12, (9.0,)), "cu126", ""),
        (LINUX, Driver(13, (6.1, 8.6)), "cu126", ""),
        (LINUX, Driver(13, (6.1, 6.1, 12.0)), "cu130", ""),
        (LINUX, Driver(13), "cu130", ""),
        (ARM_LINUX, Driver(13, (12.1,)), "cu130", ""),
        (ARM_LINUX, Driver(13, (7.5,)), "cpu", "compute capability, 7.5"),
        (WINDOWS, Driver(12, (12.0,)), "", "update the driver to 580"),
        (LINUX, Driver(11, (8.6,)), "cpu", "update the driver to 528"),
        (LINUX, Driver(11), "cpu", "runs only CUDA 11"),
        (LINUX, Driver(12, (3.7,)), "cpu", "compute capability, 3.7"),
        (LINUX, Driver(14, (13.0,)), "cpu", "compute capability, 13.0"),
        (LINUX, None, "cpu", ""),
        (WINDOWS, None, "", ""),
        (MAC, None, "", ""),
    ],
)
def test_the_build_suits_the_driver_and_the_cards(computer, driver, index, note):
    build = choose_build(computer, driver)
    assert build.index.rpartition("/")[2] == index and note in build.note and bool(build.note) == bool(note)


def test_the_supported_platforms_pass():
    assert not any(map(platform_problem, (WINDOWS, MAC, LINUX, ARM_LINUX, this_computer())))


@pytest.mark.parametrize(
    ("computer", "named"),
    [
        (Computer("Windows", "ARM64"), "ARM64"),
        (Computer("Darwin", "arm64", "13.6.1"), "macOS 13.6.1"),
        (Computer("Darwin", "x86_64", "15.1"), "x86_64"),
        (Computer("Linux", "x86_64", "2.17"), "glibc 2.17"),
        (Computer("Linux", "x86_64"), "without glibc"),
        (Computer("Windows", "x86"), "Windows (x86)"),
        (Computer("FreeBSD", "amd64"), "FreeBSD"),
    ],
)
def test_another_platform_is_named_beside_the_supported_ones(computer, named):
    assert all(words in platform_problem(computer) for words in (named, "Windows on x86-64", "glibc 2.28", "macOS 14"))


@NEEDS_SHELL
@pytest.mark.parametrize(
    ("cuda", "cards", "driver"),
    [
        ("13.0", "8.9\r\n6.1", Driver(13, (8.9, 6.1))),
        ("11.4", 'Field "compute_cap" is not a valid field to query.', Driver(11)),
        ("N/A", "[N/A]", None),
    ],
)
def test_the_driver_is_read_from_nvidia_smi(tmp_path, monkeypatch, cuda, cards, driver):
    install_driver(tmp_path, monkeypatch, cuda, cards)
    assert nvidia_driver() == driver


@pytest.mark.parametrize(("mirror", "options"), [("file:///wheels", ["--index-url=file:///wheels"]), ("", [])])
def test_a_mirror_replaces_the_index(monkeypatch, mirror, options):
    monkeypatch.setenv(INDEX_VARIABLE, mirror)
    assert pip_arguments(choose_build(LINUX, Driver(13, (8.6,)))) == ["torch==2.13.0", *options]


@pytest.fixture
def pip_calls(root, tmp_path, monkeypatch):
    """What run.py's set-up asks of pip on a computer. Nothing is installed."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    spec = importlib.util.spec_from_file_location("run", root / "run.py")
    spec.loader.exec_module(run := importlib.util.module_from_spec(spec))
    commands = []

    def record(command, **_):
        commands.append(command)
        return subprocess.CompletedProcess(command, 0, stdout="3.11")

    def set_up(computer, driver):
        monkeypatch.setattr(run.torch_builds, "this_computer", lambda: computer)
        monkeypatch.setattr(run.torch_builds, "nvidia_driver", lambda: driver)
        monkeypatch.setattr(subprocess, "run", record)
        run.set_up(tmp_path)
        return [command[4:] for command in commands if command[1:4] == ["-m", "pip", "install"]]

    yield set_up
    for name in ("backend", "backend.torch_builds"):
        del sys.modules[name]


@pytest.mark.parametrize("computer", [LINUX, WINDOWS, MAC])
def test_without_a_card_run_py_uses_plain_pip(pip_calls, computer):
    assert pip_calls(computer, None) == [EVERYTHING]


@pytest.mark.parametrize(("computer", "card", "tag"), [(WINDOWS, 8.9, "cu130"), (LINUX, 6.1, "cu126")])
def test_with_a_card_run_py_first_installs_its_build(pip_calls, computer, card, tag):
    first = [f"torch==2.13.0+{tag}", f"--index-url=https://download.pytorch.org/whl/{tag}"]
    assert pip_calls(computer, Driver(13, (card,))) == [first, EVERYTHING]


def test_run_py_says_why_a_card_will_not_be_used(pip_calls, capsys):
    assert pip_calls(WINDOWS, Driver(12, (12.0,))) == [EVERYTHING] and "update the driver" in capsys.readouterr().err


def test_run_py_checks_the_platform_before_anything_else(pip_calls, capsys):
    with pytest.raises(SystemExit):
        pip_calls(Computer("Darwin", "arm64", "13.6"), None)
    assert capsys.readouterr().err.startswith("run.py: torch does not run on macOS 13.6")


def test_run_py_needs_only_the_standard_library(root, tmp_path):
    ran = subprocess.run([sys.executable, "-I", "-S", root / "run.py"], cwd=tmp_path, capture_output=True, check=False)
    assert ran.returncode == 0 and b"Sets up .venv" in ran.stdout, ran.stderr
