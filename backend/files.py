"""Reading users' files without trusting them, and writing files whole or not at all."""

import math
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from .errors import MarionetteError

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]  # in order of preference


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A scratch path with the name of `target`. What is written beside it moves into place only on success."""
    try:
        if target.is_dir():
            raise MarionetteError(f"cannot write {target}: it is a folder; give a file name")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".marionette-") as folder:
            scratch = Path(folder) / target.name
            yield scratch
            # The named file goes last, so that its companions (a .gltf's .bin) are there when it appears.
            for written in sorted(Path(folder).iterdir(), key=lambda path: path == scratch):
                written.replace(target.with_name(written.name))
    except OSError as error:
        cause = error.strerror or error
        raise MarionetteError(f"cannot write {target}: {cause}; choose another place or free some space") from error


def write_bytes(target: Path, data: bytes) -> None:
    with staged(target) as scratch:
        scratch.write_bytes(data)


def read_bytes(path: Path, what: str, error_type: type[MarionetteError]) -> bytes:
    try:
        return path.read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise error_type(f"cannot read the {what} {path}: {cause}; check the path") from error


def named_in(folder: Path, name: str) -> Path:
    """The path that a file's text names. Under a locale that cannot spell the name, it is taken to be UTF-8 on disk."""
    try:
        os.fsencode(name)
    except UnicodeEncodeError:
        name = os.fsdecode(name.encode(errors="replace"))
    return folder / name


def decode_text(data: bytes) -> str:
    """Text as editors and spreadsheets save it."""
    # No reading is ruled out for how its text looks: that would take "€5" in UTF-8 for Windows-1252.
    readings = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=""))
