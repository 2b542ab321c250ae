"""Settings of this computer. They are never stored in a .blend, so a file cannot name a program or an address."""

import importlib.util
import os
import sys
from pathlib import Path

import bpy

from ...backend.errors import MarionetteError
from ...backend.observation.style import Models
from ...backend.pack import DEFAULT_PACK, MANIFEST_FILE, Pack, load_pack
from ...backend.user_folder import offered_python
from . import storage

ADDON = __name__.rpartition(".marionette_blender.")[0]
_packs: dict[tuple[Path, int], Pack] = {}


def backend_python() -> str:
    """The interpreter for the backend; empty if none is known."""
    if chosen := _path("python") or os.environ.get("MARIONETTE_PYTHON", ""):
        return str(storage.python_in(Path(chosen))) if Path(chosen).is_dir() else chosen
    if installed := storage.installed():
        return installed["python"]
    if offered := offered_python():
        return offered
    return sys.executable if importlib.util.find_spec("torch") else ""


def remote_backend() -> tuple[str, str, bool] | None:
    """Its address and token, and whether Blender may go online."""
    return (address, _text("token"), bpy.app.online_access) if (address := _text("address")) else None


def trusted_certificate() -> str:
    """The file that vouches for the remote backend; empty if a public authority does."""
    return _path("certificate")


def device_option() -> str:
    """The Device preference, as the commands take it."""
    device = _text("device").lower() or "auto"
    if device == "cuda":
        device += f":{bpy.context.preferences.addons[ADDON].preferences.card}"
    return f"--device={device}"


def serve_options(for_painting: bool) -> tuple[str, ...]:
    return (*painter_options(), "--low-priority") if for_painting else _pack_options()


def painter_options() -> tuple[str, ...]:
    """The preferences that decide how to paint, as the commands take them."""
    models = chosen_models()
    options = [f"--stills-model={models.stills}", f"--controlnet={models.controlnet}"]
    options += [f"--video-model={models.video}", f"--paper-model={models.paper}"]
    if not models.online:
        options.append("--offline")
    return (*_pack_options(), *options)


def _pack_options() -> tuple[str, ...]:
    folder = pack_folder()
    return (f"--pack={folder}", device_option()) if folder else (device_option(),)


def chosen_models() -> Models:
    """A remote backend has its own, so its address stands for them."""
    names = (
        _text("address") or _text(f"{name}_model") or getattr(Models, name)
        for name in ("stills", "controlnet", "video", "paper")
    )
    stills, controlnet, video, paper = (bpy.path.abspath(name) for name in names)
    return Models(stills, controlnet, video, bpy.app.online_access, paper)


def pack_folder() -> Path | None:
    return Path(chosen) if (chosen := _path("pack")) else None


def choose_pack(folder: Path) -> None:
    bpy.context.preferences.addons[ADDON].preferences.pack = str(folder)
    bpy.context.preferences.is_dirty = True


def current_pack() -> Pack:
    manifest = (pack_folder() or DEFAULT_PACK) / MANIFEST_FILE
    key = (manifest, manifest.stat().st_mtime_ns if manifest.exists() else 0)
    if key not in _packs:
        _packs[key] = load_pack(manifest.parent)
    return _packs[key]


def imported_pack() -> Pack | None:
    """The current pack if it is the paper's. For panels, which cannot report a damaged one."""
    try:
        return pack if (pack := current_pack()).senses else None
    except MarionetteError:
        return None


def _text(name: str) -> str:
    addon = bpy.context.preferences.addons.get(ADDON)
    return getattr(addon.preferences, name).strip() if addon and addon.preferences else ""


def _path(name: str) -> str:
    """A path that begins with // would lead to wherever the open file lies, and so let that file choose a program."""
    return "" if (value := _text(name)).startswith("//") else value
