"""One tree is the checkout, the extension zip and the wheel."""

import ast
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from collections import Counter

import pytest
from packaging.requirements import Requirement

import marionette_fights
from marionette_fights.backend.pack import DEFAULT_PACK
from marionette_fights.backend.user_folder import offered_python

SOURCE = ("backend", "cli", "marionette_blender", "operators", "panels")
BLENDER = {"bpy", "bmesh", "bpy_extras", "mathutils", "gpu", "gpu_extras", "blf"}


def absolute_imports(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.split(".")[0]


@pytest.mark.parametrize("folder", ["marionette_blender", "operators", "panels"])
def test_the_add_on_imports_only_what_blender_ships(root, folder):
    assert set(absolute_imports(root / folder)) - sys.stdlib_module_names <= BLENDER | {
        "numpy",
        "pxr",
        "requests",
        "certifi",
    }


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
            "for m in pkgutil.walk_packages(w.__path__, f'{w.__name__}.'): __import__(m.name)",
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


@pytest.fixture(scope="module")
def wheel(root, tmp_path_factory):
    folder, skipped = tmp_path_factory.mktemp("wheel"), shutil.ignore_patterns(".*", "build", "demo", "*.egg-info")
    source = shutil.copytree(root, folder / "source", ignore=skipped)
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, source]
    subprocess.run(command, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_is_one_package_that_holds_the_whole_extension(marionette, wheel, tmp_path):
    assert marionette("extension", "-o", tmp_path / "a.zip", "--portable")[0] == 0
    built, extension = (zipfile.ZipFile(path).namelist() for path in (wheel, tmp_path / "a.zip"))
    assert {name.split("/")[0] for name in built if "dist-info" not in name} == {"marionette_fights"}
    assert {f"marionette_fights/{name}" for name in extension} <= set(built)


def test_the_extension_runs_without_the_bench_and_says_where_that_is(marionette, tmp_path):
    assert marionette("extension", "-o", tmp_path / "a.zip", "--portable")[0] == 0
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert not [name for name in archive.namelist() if "benchmark" in name]
        archive.extractall(tmp_path / "marionette_fights")

    def run(*arguments):
        command = [sys.executable, "-P", tmp_path / "marionette_fights" / "__main__.py", *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    assert "slash" in run("actions").stdout
    for arguments in (["--quick"], ["--from", "figures.json"]):
        refused = run("bench", *arguments)
        assert refused.returncode == 2 and "from a checkout" in refused.stderr and "Traceback" not in refused.stderr


def test_no_source_folder_is_a_heap(root):
    folders = Counter(path.parent for top in SOURCE for path in (root / top).rglob("*.py"))
    assert len(folders) > 30 and max(folders.values()) <= 20, folders.most_common(1)


def test_the_zip_holds_no_path_and_this_computer_still_finds_its_python(marionette, root, tmp_path, monkeypatch):
    monkeypatch.setenv("MARIONETTE_HOME", str(tmp_path / "home"))
    assert marionette("extension", "-o", tmp_path / "a.zip", "--portable")[0] == 0 and offered_python() == ""
    assert marionette("extension", "-o", tmp_path / "a.zip")[0] == 0 and offered_python() == sys.executable
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        contents = b"".join(map(archive.read, archive.namelist()))
    assert os.fsencode(sys.executable) not in contents and os.fsencode(f"{root}{os.sep}") not in contents


@pytest.mark.parametrize(("machine", "count"), [("x86_64", 1), ("arm64", 1), ("aarch64", 0)])
def test_bpy_is_asked_for_only_where_it_exists(root, machine, count):
    listed = tomllib.loads((root / "pyproject.toml").read_text())["project"]["optional-dependencies"]["blender"]
    computer = {"platform_machine": machine, "python_version": "3.11"}
    assert sum(Requirement(each).marker.evaluate(computer) for each in listed) == count
