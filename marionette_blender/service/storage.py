"""Where the add-on keeps things on this computer. Blender deletes an extension's own folders when it is removed."""

import hashlib
import json
import os
import sys
from pathlib import Path

import bpy

REQUIREMENTS = Path(__file__).resolve().parents[2] / "backend" / "requirements.txt"
READY_FILE = "ready.json"


def data_folder() -> Path:
    return Path(bpy.utils.user_resource("DATAFILES")) / "marionette_fights"


def environments() -> Path:
    return data_folder() / "backend"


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
