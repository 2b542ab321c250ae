"""Settings of this computer. They are never stored in a .blend, so opening a file cannot name a program to run."""

import importlib.util
import os
import sys
from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from ..backend.pack import DEFAULT_PACK, MANIFEST_FILE, Pack, load_pack

ADDON = __name__.rsplit(".", 2)[0]
# `marionette extension` leaves the path of its own Python here, so that a zip built on this computer just works.
_BUILDER_PYTHON = Path(__file__).resolve().parents[1] / "backend_python.txt"

_packs: dict[tuple[Path, int], Pack] = {}


class Preferences(bpy.types.AddonPreferences):
    bl_idname = ADDON

    python: StringProperty(  # type: ignore[valid-type]
        name="Backend Python",
        description="The python of an environment with torch and diffusers. Empty: the one that built this extension",
        subtype="FILE_PATH",
    )
    pack: StringProperty(  # type: ignore[valid-type]
        name="Pack", description="A folder made by `marionette train`. Empty: the shipped pack", subtype="DIR_PATH"
    )

    def draw(self, context: Any) -> None:
        self.layout.prop(self, "python", placeholder=backend_python())
        self.layout.prop(self, "pack", placeholder="The shipped pack")


def backend_python() -> str:
    """The interpreter for the backend; empty if none is known."""
    chosen = _chosen("python") or os.environ.get("MARIONETTE_PYTHON", "")
    if chosen:
        return chosen
    if _BUILDER_PYTHON.exists() and Path(builder := _BUILDER_PYTHON.read_text(encoding="utf-8").strip()).exists():
        return builder
    return sys.executable if importlib.util.find_spec("torch") else ""


def pack_folder() -> Path | None:
    return Path(chosen) if (chosen := _chosen("pack")) else None


def current_pack() -> Pack:
    manifest = (pack_folder() or DEFAULT_PACK) / MANIFEST_FILE
    key = (manifest, manifest.stat().st_mtime_ns if manifest.exists() else 0)
    if key not in _packs:
        _packs[key] = load_pack(manifest.parent)
    return _packs[key]


def _chosen(name: str) -> str:
    addon = bpy.context.preferences.addons.get(ADDON)
    value = getattr(addon.preferences, name) if addon and addon.preferences else ""
    return bpy.path.abspath(value) if value else ""
