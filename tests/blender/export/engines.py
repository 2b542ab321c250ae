"""Opens exported files in Godot and in three.js. Each skips the test where its engine is absent."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
NODE_MODULES = HERE.parents[2] / ".ci" / "node_modules"


def play_in_godot(project, rates):
    """Imports the folder with no settings but those beside the files. `rates` has the fps of each file in it."""
    if not (godot := os.environ.get("GODOT")):
        pytest.skip("needs Godot 4; GODOT names the program")
    (project / "project.godot").write_text("config_version=5\n")
    names = [str(word) for file, fps in rates.items() for word in (file.relative_to(project).as_posix(), fps)]
    for arguments in (["--import"], ["-s", HERE / "play.gd", "--", project / "played.json", *names]):
        command = [godot, "--headless", "--path", project, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=900, check=True)
        assert "SCRIPT ERROR" not in done.stderr, done.stderr
    return {project / name: played for name, played in json.loads((project / "played.json").read_bytes()).items()}


def play_in_three(rates):
    """A glTF's result also has the Khronos validator's errors."""
    if not (shutil.which("node") and NODE_MODULES.is_dir()):
        pytest.skip("needs Node, with three.js and the glTF validator: run `npm install` in .ci")
    command = ["node", HERE / "play.mjs", NODE_MODULES, *(str(word) for pair in rates.items() for word in pair)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, check=False)
    assert done.returncode == 0, done.stderr
    return {Path(name): played for name, played in json.loads(done.stdout).items()}
