"""Blender's process loads nothing that only the backend has."""

import subprocess
import sys

SCRIPT = """
import importlib, os, pkgutil, sys
sys.modules.update(dict.fromkeys(["torch", "numba", "llvmlite", "mujoco"]))  # importing one of them now fails
import bpy, marionette_fights as tree
for top in ("marionette_blender", "operators", "panels"):
    package = importlib.import_module(f"marionette_fights.{top}")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.", onerror=__import__):
        importlib.import_module(module.name)
tree.register()
from marionette_fights.marionette_blender.api import Fight
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
fight = Fight()
fight.report(armatures=True)
fight.export(sys.argv[2])
os._exit(0)
"""


def test_every_module_loads_and_a_take_is_measured_and_exported_without_torch_or_numba(root, tmp_path):
    command = [sys.executable, "-c", SCRIPT, root / "tests" / "formats" / "fight_2.blend", tmp_path / "fight.glb"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0 and (tmp_path / "fight.glb").exists(), done.stderr
