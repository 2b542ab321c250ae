"""Painted frames on disk. A picture is named after all that it was painted from, so it can never be out of date."""

import contextlib
import os
import re
from pathlib import Path

from ...backend.files import write_bytes
from ...backend.progress import WORKING, Task
from ..service.storage import data_folder

PREVIEW = "-preview"  # after the key of a frame that was painted by itself
_MOST_BYTES = 2 * 2**30
_KEY = re.compile(f"[0-9a-f]{{32}}({PREVIEW})?")


def has(key: str) -> bool:
    return bool(_KEY.fullmatch(key)) and _path(key).is_file()  # a .blend stores keys, and must not name other files


def read(key: str) -> bytes | None:
    """The PNG file."""
    with contextlib.suppress(OSError):
        if has(key):
            os.utime(_path(key))
            return _path(key).read_bytes()
    return None


def keep(key: str, picture: bytes) -> None:
    write_bytes(_path(key), picture)


def pruning() -> Task[None]:
    """Those that were shown longest ago go first."""
    files = []
    for path in (data_folder() / "painted").glob("*/*.png"):
        with contextlib.suppress(OSError):
            files.append(((status := path.stat()).st_mtime, status.st_size, path))
        yield WORKING
    total = 0
    for _, size, path in sorted(files, reverse=True):
        if (total := total + size) > _MOST_BYTES:
            path.unlink(missing_ok=True)
            yield WORKING


def _path(key: str) -> Path:
    return data_folder() / "painted" / key[:2] / f"{key}.png"
