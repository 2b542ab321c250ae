"""Reading users' files without trusting them, and writing files whole or not at all."""

import codecs
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from .archives import packing, unpacking
from .errors import MarionetteError
from .progress import at_once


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
    """Text as editors save it: UTF-8 or UTF-16, with or without a byte-order mark, or else Windows-1252."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def pack_arrays(arrays: Mapping[str, Any], compress: bool = False) -> bytes:
    return at_once(packing(arrays, compress))


def unpack_arrays(data: bytes, most: int | None = None) -> dict[str, NDArray[Any]]:
    """The arrays of an .npz archive. Raises ValueError for anything else, pickled objects included."""
    return at_once(unpacking(data, most))
