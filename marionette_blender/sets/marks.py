"""What each object is to a fighter: ground to stand on, an obstacle to go round, or neither."""

from collections.abc import Iterable
from typing import Any

import bpy

from ...backend.errors import MarionetteError, suggest
from ..data.rigs import BODY_OF, MARKER

AUTO, GROUND, OBSTACLE, NEITHER = MARKS = ("auto", "ground", "obstacle", "neither")  # by stored number


def own_mark(item: Any) -> str:
    """Asking an object for its settings would store some on it, so those that have none are not asked."""
    return item.marionette.mark if item.is_property_set("marionette") else AUTO


def mark_of(item: Any) -> str:
    """Its own mark, or else that of its nearest parent that has one."""
    while item and own_mark(item) == AUTO:
        item = item.parent
    return own_mark(item) if item else AUTO


def is_the_fights_own(item: Any) -> bool:
    return BODY_OF in item or MARKER in item


def set_marks(items: Iterable[Any], mark: str) -> None:
    """Mark all of the objects, or refuse and mark none."""
    if mark not in MARKS:
        raise MarionetteError(f"there is no mark {mark!r}; {suggest(str(mark), MARKS)}")
    for item in (items := list(items)):
        if not isinstance(item, bpy.types.Object):
            raise MarionetteError(f"{item!r} is no object; pass one from bpy.data.objects")
        if is_the_fights_own(item):
            raise MarionetteError(f"{item.name!r} belongs to a fighter, and cannot be part of the set; deselect it")
        if not item.is_editable:
            raise MarionetteError(f"{item.name!r} is linked from another file; mark it there, or override it")
    for item in items:
        item.marionette.mark = mark
        item.update_tag()
