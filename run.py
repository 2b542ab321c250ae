#!/usr/bin/env python3
"""Sets up .venv, then runs the tests or any `marionette` command. Uses the standard library only.

python3 run.py test [PYTEST ARGUMENTS]    ruff, mypy and pytest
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
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
VERSIONS = ("3.11", "3.13")  # the ones that bpy is built for
TORCH = "torch==2.13.0"
SIDE_BY_SIDE = ("--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", "--max-worker-restart=0")


def fail(message: str) -> None:
    print(f"run.py: {message}", file=sys.stderr)
    sys.exit(2)


def is_supported(command: list[str]) -> bool:
    probe = [*command, "-c", "import sys; print('%d.%d' % sys.version_info[:2])"]
    try:
        return subprocess.run(probe, capture_output=True, text=True, check=False).stdout.strip() in VERSIONS
    except OSError:
        return False


def find_python() -> list[str] | None:
    candidates = [[sys.executable]]
    for version in VERSIONS:
        candidates += [[f"python{version}"], ["py", f"-{version}"]]
        for pattern in (f".pyenv/versions/{version}.*/bin/python", f".local/share/uv/python/*-{version}.*/bin/python3"):
            candidates += [[str(path)] for path in sorted(Path.home().glob(pattern))]
    return next((command for command in candidates if is_supported(command)), None)


def create_venv() -> None:
    python = find_python()
    if python is None:
        fail("Python 3.11 or 3.13 is needed; get one from python.org, or with: uv python install 3.11")
    elif subprocess.run([*python, "-m", "venv", "--clear", str(VENV)], check=False).returncode:
        shutil.rmtree(VENV, ignore_errors=True)
        fail("could not make .venv; on Debian and Ubuntu, first run: sudo apt-get install -y python3-venv")


def set_up() -> None:
    """Install once, and again when the dependencies change or the checkout moves."""
    stamp = VENV / "marionette.stamp"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT) + TORCH.encode()).hexdigest()
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up .venv. This happens once, and takes a few minutes.", file=sys.stderr, flush=True)
    if not is_supported([str(PYTHON)]):
        create_venv()
    install = [str(PYTHON), "-m", "pip", "install", TORCH, "-e", ".[blender,dev]"]
    if subprocess.run(install, cwd=ROOT, stdout=sys.stderr, check=False).returncode:
        fail("pip could not install the dependencies; correct the error above, then run this again")
    stamp.write_text(wanted)


def module(*arguments: str, folder: Path | None = None) -> int:
    return subprocess.run([str(PYTHON), "-P", "-m", *arguments], cwd=folder, check=False).returncode


def check_types() -> int:
    """mypy names a package after its folder, so it is shown the source under the package's own name."""
    with tempfile.TemporaryDirectory() as folder:
        skipped = shutil.ignore_patterns(".*", "tests", "build", "dist", "demo", "docs", "packs", "*.work")
        shutil.copytree(ROOT, Path(folder) / "marionette_fights", ignore=skipped)
        options = [f"--config-file={ROOT / 'pyproject.toml'}", f"--cache-dir={ROOT / '.mypy_cache'}"]
        return module("mypy", *options, "-p", "marionette_fights", folder=Path(folder))


def test(arguments: list[str]) -> int:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # a fight keeps one core busy, so each worker gets one
    return (
        module("marionette_fights", "doctor")
        or module("ruff", "check", ".", folder=ROOT)
        or module("ruff", "format", "--check", ".", folder=ROOT)
        or check_types()
        or module("pytest", *SIDE_BY_SIDE, *arguments, folder=ROOT)
    )


def main(arguments: list[str]) -> int:
    if not arguments:
        print(__doc__)
        return 0
    set_up()
    return test(arguments[1:]) if arguments[0] == "test" else module("marionette_fights", *arguments)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
