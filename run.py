#!/usr/bin/env python3
"""Sets up .venv, then runs the tests or any `marionette` command. Uses the standard library only.

python3 run.py test [PYTEST ARGUMENTS]    ruff, mypy, import layers and pytest
python3 run.py check                      the same without pytest
python3 run.py test-blender [4.2 5.3 ...]  the add-on's tests on each of these
python3 run.py demo                       the whole job, into ./demo
python3 run.py COMMAND ...                marionette COMMAND ...
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
sys.path.insert(0, str(ROOT))  # the package is not installed yet

from backend import torch_builds  # type: ignore[import-not-found]  # noqa: E402

VENV = ROOT / ".venv"
VERSIONS = ("3.11", "3.13")  # the ones that bpy is built for
BLENDERS = {"4.2": "3.11", "4.5": "3.11", "5.2": "3.13", "5.3": "3.13"}  # and the Python of each
TORCH = torch_builds.TORCH
SIDE_BY_SIDE = ("--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", "--max-worker-restart=0")


def fail(message: str) -> None:
    print(f"run.py: {message}", file=sys.stderr)
    sys.exit(2)


def version_of(command: list[str]) -> str:
    probe = [*command, "-c", "import sys; print('%d.%d' % sys.version_info[:2])"]
    try:
        return subprocess.run(probe, capture_output=True, text=True, check=False).stdout.strip()
    except OSError:
        return ""


def find_python(versions: tuple[str, ...]) -> list[str] | None:
    candidates = [[sys.executable]]
    for version in versions:
        candidates += [[f"python{version}"], ["py", f"-{version}"]]
        for pattern in (f".pyenv/versions/{version}.*/bin/python", f".local/share/uv/python/*-{version}.*/bin/python3"):
            candidates += [[str(path)] for path in sorted(Path.home().glob(pattern))]
    return next((command for command in candidates if version_of(command) in versions), None)


def python_in(venv: Path) -> str:
    return str(venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))


def create_venv(venv: Path, versions: tuple[str, ...]) -> None:
    python = find_python(versions)
    if python is None:
        fail(f"Python {' or '.join(versions)} is needed; see python.org, or run: uv python install {versions[0]}")
    elif subprocess.run([*python, "-m", "venv", "--clear", str(venv)], check=False).returncode:
        shutil.rmtree(venv, ignore_errors=True)
        fail(f"could not make {venv.name}; on Debian and Ubuntu, first run: sudo apt-get install -y python3-venv")


def torch_installs(computer: torch_builds.Computer) -> list[list[str]]:
    """pip's arguments for the build of torch that suits the computer, unless pip's own index has that."""
    build = torch_builds.choose_build(computer, torch_builds.nvidia_driver())
    if build.note:
        print(f"run.py: {build.note}", file=sys.stderr)
    # On Linux, PyPI's torch runs on the processor too, and needs no second index to be reachable.
    if not build.index or (computer.system == "Linux" and not build.has_cuda):
        return []
    return [torch_builds.pip_arguments(build)]


def set_up(
    venv: Path = VENV, versions: tuple[str, ...] = VERSIONS, packages: tuple[str, ...] = ("-e", ".[blender,dev]")
) -> None:
    """Install once, and again when the dependencies change or the checkout moves."""
    stamp, listed = (
        venv / "marionette.stamp",
        [(ROOT / name).read_bytes() for name in ("pyproject.toml", "backend/requirements.txt")],
    )
    wanted = hashlib.sha256(repr((listed, ROOT, TORCH, packages)).encode()).hexdigest()
    if Path(python_in(venv)).exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    computer = torch_builds.this_computer()
    problem = torch_builds.platform_problem(computer)
    if problem:
        fail(problem)
    problem = torch_builds.path_problem(computer, venv)
    if problem:
        fail(f"{problem}, or move the checkout to a shorter path")
    print(f"Setting up {venv.name}. This happens once, and takes a few minutes.", file=sys.stderr, flush=True)
    if version_of([python_in(venv)]) not in versions:
        create_venv(venv, versions)
    for arguments in (*torch_installs(computer), [TORCH, *packages]):
        install = [python_in(venv), "-m", "pip", "install", *arguments]
        if subprocess.run(install, cwd=ROOT, stdout=sys.stderr, check=False).returncode:
            fail("pip could not install the dependencies; correct the error above, then run this again")
    if module("marionette_fights", "compile", venv=venv):
        fail("the solver could not be compiled; correct the error above, then run this again")
    stamp.write_text(wanted)


def module(*arguments: str, folder: Path | None = None, venv: Path = VENV) -> int:
    return subprocess.run([python_in(venv), "-P", "-m", *arguments], cwd=folder, check=False).returncode


def check_source() -> int:
    """Types and import layers. Both tools name a package after its folder, so they get a copy under its own name."""
    with tempfile.TemporaryDirectory() as folder:
        skipped = shutil.ignore_patterns(".*", "tests", "build", "dist", "demo", "docs", "packs", "*.work")
        shutil.copytree(ROOT, Path(folder) / "marionette_fights", ignore=skipped)
        options = [f"--config-file={ROOT / 'pyproject.toml'}", f"--cache-dir={ROOT / '.mypy_cache'}"]
        layers = [str(Path(python_in(VENV)).with_name("lint-imports")), f"--config={ROOT / 'pyproject.toml'}"]
        return (
            module("mypy", *options, "-p", "marionette_fights", folder=Path(folder))
            or subprocess.run([*layers, "--no-cache"], cwd=folder, check=False).returncode
        )


def check_style() -> int:
    return module("ruff", "check", ".", folder=ROOT) or module("ruff", "format", "--check", ".", folder=ROOT)


def check() -> int:
    return check_style() or check_source()


def test(arguments: list[str]) -> int:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # a fight keeps one core busy, so each worker gets one
    if status := module("marionette_fights", "doctor") or check_style():
        return status
    with ThreadPoolExecutor(1) as pool:  # mypy keeps only one core busy, for minutes if it has no cache
        checking = pool.submit(check_source)
        status = module("pytest", *SIDE_BY_SIDE, *arguments, folder=ROOT)
    if checking.result():
        print("run.py: the types or the import layers are wrong; see: python3 run.py check", file=sys.stderr)
    return status or checking.result()


def test_blenders(arguments: list[str]) -> int:
    """The add-on's tests, with its backend, in an environment for each version."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    statuses, rest = {}, [each for each in arguments if each not in BLENDERS]
    for version in [each for each in arguments if each in BLENDERS] or BLENDERS:
        venv = ROOT / f".venv-bpy{version}"
        set_up(venv, (BLENDERS[version],), (f"bpy=={version}.*", "-e", ".[dev]"))
        statuses[version] = module("pytest", *SIDE_BY_SIDE, "tests/blender", *rest, folder=ROOT, venv=venv)
    print(", ".join(f"bpy {version} {'FAILED' if status else 'passed'}" for version, status in statuses.items()))
    return int(any(statuses.values()))


def main(arguments: list[str]) -> int:
    if not arguments:
        print(__doc__)
        return 0
    if arguments[0] == "test-blender":
        return test_blenders(arguments[1:])
    set_up()
    if arguments[0] == "check":
        return check()
    return test(arguments[1:]) if arguments[0] == "test" else module("marionette_fights", *arguments)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
