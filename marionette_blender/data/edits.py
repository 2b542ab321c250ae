"""Counts changes to the scene, so that what was worked out from it can be kept until the next one."""

from typing import Any

import bpy

_count = 0


@bpy.app.handlers.persistent
def on_change(*_: Any) -> None:
    global _count
    _count += 1


def count() -> int:
    """Changes with every edit and every frame."""
    return _count
