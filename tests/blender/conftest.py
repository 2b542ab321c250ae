"""These tests run the extension as a user has it: built, installed into bpy, with its backend in another process."""

import importlib
import subprocess
import sys
import time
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
    prefix = f"{PACKAGE}.marionette_blender."
    importlib.import_module(f"{prefix}api")
    loaded = {name: module for name, module in sys.modules.items() if name.startswith(prefix)}
    modules = {name.rpartition(".")[2]: module for name, module in loaded.items() if not hasattr(module, "__path__")}
    yield SimpleNamespace(package=PACKAGE, **modules)
    bpy.ops.preferences.addon_disable(module=PACKAGE)


@pytest.fixture
def scene(addon):
    """An empty scene of 60 frames at 24 fps, with a new fight."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 60
    bpy.ops.marionette.new_fight()
    return bpy.context.scene


@pytest.fixture
def fight(addon, scene):
    return addon.api.Fight()


@pytest.fixture
def as_in_a_window(addon):
    """Jobs start without being waited for. The fixture steps them until a condition holds."""

    def until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, addon.jobs.status
            addon.jobs.poll()
            time.sleep(0.01)

    with addon.jobs.as_in_a_window():
        yield until
    addon.jobs.cancel()
    addon.jobs.cancel(addon.jobs.painter)
    until(lambda: addon.jobs.poll() is None)
