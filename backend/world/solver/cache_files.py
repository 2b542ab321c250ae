"""The files that hold the compiled loop. A damaged one is compiled again, and old versions are deleted."""

import os
import re
import shutil
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import caching

_CHECK_BYTES = 4
_VERSION_NAME = re.compile(r"[0-9a-f]{12}")
_KEPT_VERSIONS = 4
_KEPT_SECONDS = 30 * 24 * 3600


class CheckedFiles(caching.IndexDataCacheFile):
    """Each file of code ends in a checksum, which pickle ignores. Damaged code would crash the process."""

    def _dump(self, obj: Any) -> bytes:
        data = super()._dump(obj)
        return data + _checksum(data)

    def _load_index(self) -> dict[Any, str]:
        try:
            return super()._load_index()
        except Exception:  # pickle may raise anything at damaged bytes
            return {}

    def _load_data(self, name: str) -> Any:
        data = Path(self._data_path(name)).read_bytes()
        if len(data) <= _CHECK_BYTES or _checksum(data[:-_CHECK_BYTES]) != data[-_CHECK_BYTES:]:
            return None
        return super()._load_data(name)


def prune(used: Path) -> None:
    """Mark a version's folder as used now. Of those beside it, keep only the last few that were used within a month."""
    with suppress(OSError):  # the cache may be read-only, or another process may be pruning it too
        used.mkdir(parents=True, exist_ok=True)
        os.utime(used)
        others = [each for each in used.parent.iterdir() if each != used and _VERSION_NAME.fullmatch(each.name)]
        ages = sorted((time.time() - each.stat().st_mtime, each) for each in others)
        for newer, (seconds, folder) in enumerate(ages, 1):
            if newer >= _KEPT_VERSIONS or seconds > _KEPT_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECK_BYTES)
