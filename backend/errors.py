"""Errors that a user can cause. Each message names the cause and, where there is one, the remedy."""

import difflib
import errno
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc")
_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


class MarionetteError(Exception):
    """Shown to the user as it is, without a traceback."""


class ChoreographyError(MarionetteError):
    pass


class TerrainError(MarionetteError):
    pass


class TakeError(MarionetteError):
    pass


class PackError(MarionetteError):
    pass


class BackendError(MarionetteError):
    pass


class ModelError(MarionetteError):
    pass


class MarionetteWarning(UserWarning):
    pass


@contextmanager
def explained() -> Iterator[None]:
    """Running out of memory or disk space is no fault of the program's, wherever it happens."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # torch has an error class for this only on some devices.
        if isinstance(error, RuntimeError) and not any(words in str(error).lower() for words in _OUT_OF_MEMORY):
            raise
        raise MarionetteError(
            "there is not enough memory; close other programs, or try fewer frames, a smaller picture or less terrain"
        ) from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise MarionetteError(
            f"cannot write {error.filename or 'a file'}: {error.strerror}; free some space"
        ) from error


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the closest known one, or else all of them."""
    names = {name.lower(): name for name in known}
    closest = difflib.get_close_matches(word.lower(), names, n=1)
    return f"did you mean {names[closest[0]]!r}?" if closest else f"choose one of: {', '.join(names.values())}"


def warn(message: str) -> None:
    """Says that the work goes on, but that its result may not be what the user meant."""
    if listener := _listener.get():
        listener(message)
    else:
        warnings.warn(message, MarionetteWarning, stacklevel=2)


@contextmanager
def warnings_to(listener: Callable[[str], None]) -> Iterator[None]:
    """Hands what `warn` is told to a command's or an operator's own display. Scripts get Python's warnings."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
