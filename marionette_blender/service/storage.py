"""Where the add-on keeps things on this computer. Blender deletes an extension's own folders when it is removed."""

import hashlib
import itertools
import json
import os
import platform
import secrets
import sys
from pathlib import Path

import bpy

REQUIREMENTS = Path(__file__).resolve().parents[2] / "backend" / "requirements.txt"
READY_FILE = "ready.json"


def data_folder() -> Path:
    return Path(bpy.utils.user_resource("DATAFILES")) / "marionette_fights"


def environments() -> Path:
    """On Windows, Blender's own folder lies too deep for torch's files. An install that has worked there stays."""
    own = data_folder() / "backend"
    if platform.system() != "Windows" or (own / READY_FILE).exists():
        return own
    local = os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local"
    return Path(local, "Marionette", "{}.{}".format(*bpy.app.version))


def new_environment() -> Path:
    """A folder with a short name that no environment has yet."""
    folders = (environments() / secrets.token_hex(2) for _ in itertools.count())
    return next(folder for folder in folders if not folder.exists())


def imported_pack() -> Path:
    return data_folder() / "packs" / "paper"


def python_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def wanted_environment() -> str:
    """Changes when a release needs other packages, or Blender has another Python."""
    return hashlib.sha256(REQUIREMENTS.read_bytes() + repr(sys.version_info[:2]).encode()).hexdigest()


def installed() -> dict | None:
    """What Install Backend made: its "python", "size" in bytes, and whether it is "current"."""
    try:
        ready = json.loads((environments() / READY_FILE).read_bytes())
        python = python_in(environments() / ready["folder"])
        found = {"python": str(python), "size": ready["size"], "current": ready["for"] == wanted_environment()}
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return found if python.exists() else None
