"""Install Backend: an environment of its own, made from Blender's Python, with the torch that suits this computer."""

import json
import os
import re
import shutil
import sys
from functools import cache
from pathlib import Path
from typing import Any

import bpy

from ...backend import torch_builds
from ...backend.errors import BackendError
from ...backend.files import write_bytes
from ...backend.progress import WORKING, Progress, Task, gigabytes
from ...backend.torch_builds import TorchBuild
from . import storage
from .backend_process import ENTRY, running


@cache
def this_computers_build() -> TorchBuild:
    """Raises an error that lists the supported platforms if this is none of them."""
    computer = torch_builds.this_computer()
    if problem := torch_builds.platform_problem(computer):
        raise BackendError(problem)
    return torch_builds.choose_build(computer, torch_builds.nvidia_driver())


def installing(progress: Progress) -> Task[None]:
    """The last environment stays in use until the new one has passed its check. Downloads are kept for a retry."""
    build, home = this_computers_build(), storage.environments()
    if not bpy.app.online_access:
        raise BackendError("installing downloads packages; turn on Allow Online Access in Preferences > System")
    try:
        home.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BackendError(f"cannot make {home}: {error.strerror}; check that folder's permissions") from error
    yield from _tidying(keep_downloads=True)
    if (free := shutil.disk_usage(home).free) < 1.5 * build.size:
        raise BackendError(
            f"installing needs {gigabytes(1.5 * build.size)} in {home}, which has {gigabytes(free)}; free some space"
        )
    folder, log = storage.new_environment(), home / "install.log"
    if problem := torch_builds.path_problem(torch_builds.this_computer(), folder):
        raise BackendError(f"{problem}, or set Backend Python to an environment with a shorter path")
    python = storage.python_in(folder)
    pip = [python, "-m", "pip", "install", "--no-input", "--only-binary=:all:", f"--cache-dir={home / 'downloads'}"]
    steps: list[tuple[str, float, list[Any]]] = [
        ("Making the environment", 0.0, [sys.executable, "-m", "venv", folder]),
        ("Updating pip", 0.04, [*pip, "pip>=24.1"]),  # the first that reports its progress to a program
        (f"Torch for {build.name}", 0.08, [*pip, "--progress-bar=raw", *torch_builds.pip_arguments(build)]),
        ("Other packages", 0.5, [*pip, "--progress-bar=raw", "-r", storage.REQUIREMENTS]),
        ("Compiling", 0.75, [python, "-P", ENTRY, "compile"]),
        ("Checking", 0.95, [python, "-P", ENTRY, "doctor", "--only=simulate"]),
    ]
    for (stage, begins, command), ends in zip(steps, [*(step[1] for step in steps[1:]), 1.0], strict=True):

        def report(text: str, stage: str = stage, begins: float = begins, ends: float = ends) -> None:
            words, share = _own_progress(text) or _pip_progress(text)
            progress(stage + words, begins + (ends - begins) * share)

        status, text = yield from running(command, log, report)
        if status:
            raise BackendError(
                f"installing failed at {stage!r}: {_cause(text)}. Click Install Backend to try again; {log} has details"
            )
    size = 0
    for parent, _, names in os.walk(folder):
        size += sum(Path(parent, name).lstat().st_size for name in names)
        yield WORKING
    ready = {"version": 1, "folder": folder.name, "size": size, "for": storage.wanted_environment()}
    write_bytes(home / storage.READY_FILE, json.dumps(ready).encode())
    yield from _tidying(keep_downloads=False)


def removing() -> Task[None]:
    (storage.environments() / storage.READY_FILE).unlink(missing_ok=True)
    yield from _tidying(keep_downloads=False)


def _tidying(keep_downloads: bool) -> Task[None]:
    """Deletes what is not the installed environment: earlier ones, and the remains of cancelled attempts."""
    home, found = storage.environments(), storage.installed()
    kept = {Path(found["python"]).parents[1].name if found else "", "downloads" * keep_downloads}
    for folder in (
        each for each in home.glob("*") if each.is_dir() and not each.is_symlink() and each.name not in kept
    ):
        for parent, _, _ in os.walk(folder, topdown=False):
            shutil.rmtree(parent, ignore_errors=True)
            yield WORKING


def _own_progress(text: str) -> tuple[str, float] | None:
    percents = re.findall(r"^\w+ \((\d+)%\)", text, re.MULTILINE)
    return ("", int(percents[-1]) / 100) if percents else None


def _pip_progress(text: str) -> tuple[str, float]:
    """pip only knows each file's size once it has got to it, so the share is of what it has named so far."""
    if "Installing collected packages" in text:
        return ": unpacking", 0.85
    files = [re.findall(r"Progress (\d+) of (\d+)", part)[-1:] for part in text.split("Downloading ")]
    done, total = (sum(int(last[0][column]) for last in files if last) for column in range(2))
    return (f": {gigabytes(done)} of {gigabytes(total)}", 0.8 * done / (total + 1e8)) if total else ("", 0.0)


def _cause(text: str) -> str:
    lines = [line.strip() for line in text.splitlines() if line.strip()] or ["no message"]
    if "ensurepip" in text:
        return "this Blender's Python cannot make environments; install your system's python3-venv package"
    if re.search(r"Connection\w*Error|ConnectTimeout|ProxyError|SSLError|NameResolution", text):
        return "the package index cannot be reached; check the network and the proxy"
    return next((line for line in reversed(lines) if "ERROR" in line or "NOT READY" in line), lines[-1]).rstrip(".")
