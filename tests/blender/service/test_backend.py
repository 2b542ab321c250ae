"""The backend's life beside Blender's: installing it, finding it, and leaving nothing behind."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import bpy
import psutil
import pytest

ANOTHER_BLENDER = """
import os, sys, bpy
bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
from bl_ext.user_default.marionette_fights.marionette_blender import api
from bl_ext.user_default.marionette_fights.marionette_blender.service import jobs
bpy.context.scene.frame_end = 12
fight = api.Fight()
"""


def another_blender(zip_path, folder, code, **variables):
    (folder / "profile").mkdir(parents=True)
    environment = {**os.environ, "BLENDER_USER_RESOURCES": str(folder / "profile"), **variables}
    command = [sys.executable, "-c", ANOTHER_BLENDER + code, zip_path, folder]
    return subprocess.Popen(
        command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8", errors="replace"
    )


def test_two_blenders_run_side_by_side_and_a_killed_one_takes_its_backend_along(addon, fight, extension_zip, tmp_path):
    code = "fight.simulate(); print('backend', jobs.status.backend.pid, flush=True); input()"
    with another_blender(extension_zip, tmp_path, code) as other:
        theirs = psutil.Process(int(next(line for line in other.stdout if line.startswith("backend")).split()[1]))
        fight.simulate()
        assert theirs.is_running() and theirs.pid != addon.jobs.status.backend.pid
        other.kill()
    deadline = time.monotonic() + 5
    with contextlib.suppress(psutil.NoSuchProcess):
        while theirs.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    assert addon.jobs.status.backend.alive


def test_the_whole_job_in_a_folder_of_any_name_under_a_locale_that_is_not_utf8(extension_zip, tmp_path):
    folder, plain = tmp_path / "猎人 é", {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    folder.mkdir()
    (folder / "地形.csv").write_text("0,1\n1,0\n")
    fight = {"frames": [1, 4], "terrain": {"file": "地形.csv", "size": [60, 60], "height": 2}}
    (folder / "战斗.json").write_text(json.dumps(fight, ensure_ascii=False), encoding="utf-8")
    command = [sys.executable, "-m", "marionette_fights", "demo", "--fight", folder / "战斗.json", "-o", folder / "é"]
    ran = subprocess.run(command, env={**os.environ, **plain, "TMPDIR": str(folder)}, capture_output=True, check=False)
    assert ran.returncode == 0 and len(list((folder / "é").iterdir())) == 5, ran.stderr
    code = """
folder = os.fsencode(sys.argv[2]).decode()
fight.load(folder + "/\\u6218\\u6597.json")
fight.paint(save_to=folder + "/\\u753b.mp4")
fight.save(folder + "/\\u5b58.json")
bpy.ops.marionette.export(filepath=folder + "/\\u51fa.glb")
os._exit(0)
"""
    with another_blender(extension_zip, folder, code, LC_ALL="C", PYTHONUTF8="1", TMPDIR=str(folder)) as other:
        other.communicate()
    assert other.returncode == 0 and all((folder / name).exists() for name in ("画.mp4", "存.json", "出.glb"))


def test_ten_cycles_leave_no_process_handler_or_timer(addon, scene):
    def handlers():
        lists = (each for name in dir(bpy.app.handlers) if isinstance(each := getattr(bpy.app.handlers, name), list))
        return [handler for each in lists for handler in each if addon.package in handler.__module__]

    addon.jobs.stop_backend()
    before, children = len(handlers()), set(psutil.Process().children())
    for _ in range(10):
        with addon.jobs.as_in_a_window():
            bpy.ops.marionette.start_backend()
        addon.jobs.backend(addon.jobs.painter)
        bpy.app.timers.register(addon.jobs.poll)
        assert len(set(psutil.Process().children()) - children) == 2
        bpy.ops.preferences.addon_disable(module=addon.package)
        left = handlers(), set(psutil.Process().children()) - children, hasattr(scene, "marionette")
        timers = [bpy.app.timers.is_registered(each) for each in (addon.jobs.poll, addon.auto_simulate.tick)]
        bpy.ops.preferences.addon_enable(module=addon.package)
        assert left == ([], set(), False) and not any(timers) and len(handlers()) == before > 0


def test_opening_a_file_starts_nothing(addon, fight, scene, preferences, tmp_path):
    fight.simulate()
    scene["python"] = scene.marionette["python"] = scene.marionette["address"] = str(tmp_path / "program")
    scene.marionette.auto = True
    entry = scene.marionette.paint.frames.add()
    entry.name, entry.key = "1", "../../secret"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "theirs.blend"))
    addon.jobs.stop_backend()
    python, children = addon.preferences.backend_python(), set(psutil.Process().children())
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "theirs.blend"))
    for _ in range(4):
        addon.auto_simulate.tick()
    assert set(psutil.Process().children()) == children and not bpy.context.scene.marionette.painting
    assert addon.preferences.backend_python() == python and addon.preferences.remote_backend() is None
    assert not addon.pictures.has("../" * 9 + "a" * 5)


def test_a_backend_by_address_and_token(addon, fight, preferences):
    command = [sys.executable, "-m", "marionette_fights", "serve", "--exit-with-parent"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        _, _, preferences.address, _, _, token = server.stdout.readline().split()
        preferences.token = "wrong"
        with pytest.raises(Exception, match="token is missing or wrong"):
            fight.simulate()
        preferences.token = token
        assert len(fight.simulate().frames) == 60 and isinstance(
            addon.jobs.status.backend, addon.backend_client.RemoteBackend
        )
        fight.paint(1, 1)
        bpy.ops.marionette.unload_painter()
        addon.jobs.status.backend.health["cast"] = "of another pack"
        with pytest.raises(Exception, match="another pack"):
            fight.simulate()
    with pytest.raises(Exception, match="start `marionette serve` there again"):
        fight.simulate()
    for address, words in (("no port", "is not HOST:PORT"), ("elsewhere.invalid:80", "Allow Online Access")):
        with pytest.raises(Exception, match=words):
            addon.backend_client.RemoteBackend(address, token, online=False)


def test_a_backend_of_an_older_version_is_explained(fight, preferences):
    class Old(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 20\r\n\r\n{"version": "0.0.9"}')

    with HTTPServer(("127.0.0.1", 0), Old) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        preferences.address = f"127.0.0.1:{server.server_port}"
        with pytest.raises(Exception, match=r"backend is version 0\.0\.9 .* update Marionette Fights on the backend's"):
            fight.simulate()


def wheel(folder, name, version, files):
    stem = f"{name}-{version}"
    described = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as archive:
        for path, text in {**files, **{f"{stem}.dist-info/{key}": text for key, text in described.items()}}.items():
            archive.writestr(path, text)


def test_installing_survives_cancel_failure_and_removal_of_the_extension(
    addon, scene, preferences, extension_zip, tmp_path, monkeypatch
):
    """With the real venv and pip, and a folder of wheels whose "torch" only points to the packages of this test."""
    jobs, storage = addon.jobs, addon.storage
    with pytest.raises(RuntimeError, match="Allow Online Access"):
        bpy.ops.marionette.install_backend()
    bpy.context.preferences.system.use_online_access = True
    subprocess.run([sys.executable, "-m", "pip", "download", "-q", "pip>=24.1", "-d", tmp_path], check=True)
    for name, value in (("PIP_NO_INDEX", "1"), ("PIP_FIND_LINKS", str(tmp_path)), ("MARIONETTE_TORCH_INDEX", "")):
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("PIP_CONSTRAINT", raising=False)
    with jobs.as_in_a_window():
        bpy.ops.marionette.install_backend()
    children = set(psutil.Process().children())
    while not list(storage.environments().glob("*/pyvenv.cfg")):
        jobs.poll()
    bpy.ops.marionette.cancel_install()
    assert set(psutil.Process().children()) <= children and storage.installed() is None
    with pytest.raises(RuntimeError, match=r"failed at 'Torch for .*ERROR.*try again"):
        bpy.ops.marionette.install_backend()

    wheel(tmp_path, "torch", "2.13.0", {"theirs.pth": str(Path(psutil.__file__).parents[1])})
    bpy.ops.marionette.install_backend()
    python = storage.installed()["python"]
    assert addon.preferences.backend_python() == python and storage.installed()["current"]
    assert len([each for each in storage.environments().iterdir() if each.is_dir()]) == 1
    bpy.ops.marionette.simulate()
    assert psutil.Process(jobs.status.backend.pid).cmdline()[0] == python

    own = bpy.utils.extension_path_user(addon.package), Path(sys.modules[addon.package].__file__).parent
    assert not any(storage.data_folder().is_relative_to(folder) for folder in own), "Blender deletes these two"
    bpy.ops.marionette.remove_backend()
    assert storage.installed() is None and not Path(python).exists()
