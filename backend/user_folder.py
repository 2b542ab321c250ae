"""What this computer alone knows, and no file that people share may hold. Blender and the command both read it."""

import hashlib
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from .errors import MarionetteError
from .files import write_bytes

VARIABLE = "MARIONETTE_HOME"
_PYTHON_FILE = "backend_python.txt"
_PLACES_FOLDER = "places"


def user_folder() -> Path:
    """Not by platformdirs, which Blender lacks."""
    return Path(os.environ.get(VARIABLE) or Path.home() / ".marionette-fights")


def offer_this_python() -> None:
    """The add-on may run its backend with it."""
    write_bytes(user_folder() / _PYTHON_FILE, os.fsencode(sys.executable))


def offered_python() -> str:
    """Empty if none was offered, or it is gone."""
    file = user_folder() / _PYTHON_FILE
    python = os.fsdecode(file.read_bytes()) if file.is_file() else ""
    return python if python and Path(python).exists() else ""


def remember_place(mark: str, path: Path) -> None:
    """`mark` is any text that tells this file from others."""
    places = [path, *(each for each in known_places(mark) if each != path)]
    with suppress(MarionetteError):  # in a home that cannot be written, the file is still looked for beside its take
        write_bytes(_places_file(mark), json.dumps(list(map(str, places))).encode())


def known_places(mark: str) -> list[Path]:
    """Those that still have a file, the last one first."""
    try:
        places = [Path(each) for each in json.loads(_places_file(mark).read_bytes())]
    except (OSError, ValueError):
        return []
    return [place for place in places if place.is_file()]


def _places_file(mark: str) -> Path:
    return user_folder() / _PLACES_FOLDER / f"{hashlib.sha256(mark.encode(errors='replace')).hexdigest()[:24]}.json"
