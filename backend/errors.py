"""Errors that a user can cause. Each message names the cause and, where there is one, the remedy."""

import difflib
from collections.abc import Iterable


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


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the closest known one, or else all of them."""
    names = list(known)
    closest = difflib.get_close_matches(word.lower(), names, n=1)
    return f"did you mean {closest[0]!r}?" if closest else f"choose one of: {', '.join(names)}"
