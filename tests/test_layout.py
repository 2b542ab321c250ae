"""One tree is the checkout, the extension zip and the wheel."""

import ast
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest

import marionette_fights
from marionette_fights.backend.pack import DEFAULT_PACK

BLENDER = {"bpy", "bpy_extras", "mathutils", "gpu", "gpu_extras", "blf"}


def absolute_imports(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.split(".")[0]


@pytest.mark.parametrize("folder", ["marionette_blender", "operators", "panels"])
def test_the_add_on_imports_only_what_blender_ships(root, folder):
    assert set(absolute_imports(root / folder)) - sys.stdlib_module_names <= BLENDER | {"numpy"}


@pytest.mark.parametrize("folder", ["backend", "cli"])
def test_the_backend_never_imports_bpy_and_internal_imports_are_relative(root, folder):
    assert not set(absolute_imports(root / folder)) & {*BLENDER, "marionette_fights", "backend", "cli"}


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import marionette_fights as m; m.register()", {"torch", "diffusers", "PIL", "fastapi", "moderngl", "typer"}),
        ("import marionette_fights.cli", {"torch", "bpy"}),
        (
            "import pkgutil, marionette_fights.backend.world as w\n"
            "for m in pkgutil.iter_modules(w.__path__): __import__(f'{w.__name__}.{m.name}')",
            {"torch", "bpy", "PIL"},
        ),
    ],
)
def test_what_each_side_loads(code, absent):
    script = f"import os, sys\n{code}\nprint(*sys.modules, flush=True); os._exit(0)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in loaded and not absent & set(loaded)


def test_versions_agree_and_the_weights_are_small(root):
    project, manifest = (
        tomllib.loads((root / name).read_text()) for name in ("pyproject.toml", "blender_manifest.toml")
    )
    assert project["project"]["version"] == manifest["version"] == marionette_fights.__version__
    assert sum(path.stat().st_size for path in DEFAULT_PACK.rglob("*.*")) < 25e6


def test_the_wheel_is_one_package_that_holds_the_whole_extension(marionette, root, tmp_path):
    source = shutil.copytree(
        root, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "demo", "*.egg-info")
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source],
        check=True,
        capture_output=True,
    )
    assert marionette("extension", "-o", tmp_path / "a.zip", "--portable")[0] == 0
    wheel, extension = (zipfile.ZipFile(next(tmp_path.glob(pattern))).namelist() for pattern in ("*.whl", "*.zip"))
    assert {name.split("/")[0] for name in wheel if "dist-info" not in name} == {"marionette_fights"}
    assert {f"marionette_fights/{name}" for name in extension} <= set(wheel)
