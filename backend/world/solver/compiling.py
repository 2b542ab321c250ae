"""How this project's inner loops are compiled: cached, and without fast maths, so that a run can be repeated."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import caching, event

from ...progress import Progress
from ..body.performers.postures import LONGEST, TIGHTEST
from ..body.skeleton import HIPS, ROOT, STRAIGHT
from ..routes.walker import STEP_HEIGHT
from ..state import GRAVITY, STEP_RATE
from ..terrain.terrain import STEP_UP
from .cache_files import CheckedFiles, prune

Function = TypeVar("Function", bound=Callable[..., Any])
STAGE = "Compiling"
# To pass in place of 0 and True. numba would compile a function once more for each such literal.
FIRST = cast(int, np.int64(0))
YES = cast(bool, np.True_)
_BACKEND = Path(__file__).parents[2]
_WITH_COMPILED_CODE = (
    "world/solver/**/*.py",
    "world/physics/barriers.py",
    "world/grabs/reaching.py",
    "world/routes/search.py",
    "world/steps/*.py",
    "world/falls/positions.py",
    "world/falls/surroundings.py",
    "world/balance/*.py",
    "world/finish/*.py",
    "networks/bodies/compiled.py",
    "networks/bodies/encoding.py",
)
_SOURCES = [file for pattern in _WITH_COMPILED_CODE for file in sorted(_BACKEND.glob(pattern))]
# What that code takes from other files.
_CONSTANTS = STEP_RATE, GRAVITY, ROOT, HIPS, STEP_UP, STEP_HEIGHT, STRAIGHT, LONGEST, TIGHTEST
_functions: set[Callable[..., Any]] = set()


@cache
def cache_folder() -> Path:
    """In the user's cache, since an install may be read-only. Copies of the same code share it.

    numba notices a change in a function's own file, but not in the functions or constants that it uses. So each
    version of all those has a folder of its own.
    """
    digest = hashlib.sha256(repr((__name__, numba.__version__, _CONSTANTS)).encode())
    for file in _SOURCES:
        digest.update(file.read_bytes())
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    root = Path(chosen, "marionette-fights") if chosen else platformdirs.user_cache_path("marionette-fights")
    folder = root / "compiled" / digest.hexdigest()[:12]
    prune(folder)
    return folder


class SharedLocator(caching.UserWideCacheLocator):
    """numba's own locators go by a file's path, and some versions by its date."""

    def get_cache_path(self) -> str:
        return str(cache_folder())

    def get_source_stamp(self) -> bytes:
        return hashlib.sha256(Path(self._py_file).read_bytes()).digest()


@cache
def is_cached() -> bool:
    """False if the cache cannot be written, so that every process compiles for itself."""
    return SharedLocator.from_function(compiled, __file__) is not None


def compiled(function: Function) -> Function:
    """Compile a function with numba when it is first called."""
    return _dispatcher(function, counts_references=True)


def compiled_concurrent(function: Function) -> Function:
    """The same for a long function, during which other threads may run Python.

    A short one holds on to the interpreter, since handing that over would outlast it.
    """
    return _dispatcher(function, counts_references=True, is_concurrent=True)


def compiled_in_place(function: Function) -> Function:
    """The same for a function that makes no array or list, and returns none.

    It need not count references to the arrays that it is given, which in a small function takes most of the time. It is
    inlined, since a call would copy every field of the records that it is given.
    """
    return _dispatcher(function, counts_references=False)


def _dispatcher(function: Function, counts_references: bool, is_concurrent: bool = False) -> Function:
    _functions.add(function)
    others = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.SharedLocator"
    try:
        options = {"_nrt": counts_references, "forceinline": not counts_references}
        dispatcher: Any = numba.njit(cache=is_cached(), nogil=is_concurrent, error_model="numpy", **options)(function)
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = others
    if is_cached():
        dispatcher._cache._cache_file.__class__ = CheckedFiles  # numba has no setting for how its files are read
    return dispatcher


class _Reporter(event.Listener):
    def __init__(self, progress: Progress) -> None:
        self._progress, self._done = progress, set[Callable[..., Any]]()

    def on_start(self, started: event.Event) -> None:
        with suppress(Exception):  # numba would take a cancel for a type error; the work's next report raises it again
            self._progress(STAGE, len(self._done & _functions) / len(_functions))

    def on_end(self, ended: event.Event) -> None:
        self._done.add(ended.data["dispatcher"].py_func)


@contextmanager
def compiling_reported(progress: Progress) -> Iterator[None]:
    """Reports while anything has to be compiled, and not at all if the cache holds it."""
    with event.install_listener("numba:compile", _Reporter(progress)):
        yield
