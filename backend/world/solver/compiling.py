"""How this project's inner loops are compiled: cached, and without fast maths, so that a run can be repeated."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])


def _cache_folder() -> Path:
    """In the user's cache, since an install may be read-only.

    numba notices a change in a function's own file, but not in those that it calls. So each version of these files has
    a folder of its own.
    """
    digest = hashlib.sha256(__name__.encode())
    for file in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(file.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("marionette-fights") / "compiled"
    return Path(root) / digest.hexdigest()[:12]


numba.config.CACHE_DIR = str(_cache_folder())  # type: ignore[attr-defined]


def compiled(function: Function) -> Function:
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)
