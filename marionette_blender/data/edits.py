"""Counts changes to the scene, so that what was worked out from it can be kept until the next one."""

from typing import Any

import bpy

_count = _edits = 0


@bpy.app.handlers.persistent
def on_change(*_: Any) -> None:
    global _count
    _count += 1


@bpy.app.handlers.persistent
def on_edit(*_: Any) -> None:
    global _edits
    _edits += 1


def without_frames() -> int:
    """Changes with every edit, but not while the scene only plays."""
    return _edits


def count() -> int:
    """Changes with every edit and every frame."""
    return _count
