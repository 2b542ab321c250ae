"""These tests run the extension as a user has it: built, installed into bpy, with its backend in another process."""

import importlib
import subprocess
import sys
from types import SimpleNamespace

import pytest

PACKAGE = "bl_ext.user_default.marionette_fights"


@pytest.fixture(scope="session")
def extension_zip(tmp_path_factory):
    path = tmp_path_factory.mktemp("extension") / "marionette_fights.zip"
    subprocess.run([sys.executable, "-m", "marionette_fights", "extension", "-o", path], check=True)
    return path


@pytest.fixture(scope="session")
def addon(extension_zip):
    import bpy

    bpy.ops.extensions.package_install_files(filepath=str(extension_zip), repo="user_default", enable_on_install=True)
    names = ("curves", "http_client", "inspection", "jobs", "takes", "tasks", "timeline")
    yield SimpleNamespace(
        package=PACKAGE, **{n: importlib.import_module(f"{PACKAGE}.marionette_blender.{n}") for n in names}
    )
    bpy.ops.preferences.addon_disable(module=PACKAGE)


@pytest.fixture
def scene(addon):
    """An empty scene of 60 frames at 24 fps, with a new fight."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 60
    bpy.ops.marionette.new_fight()
    return bpy.context.scene
