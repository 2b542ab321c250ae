"""Operators: each is a poll, its properties and one call into marionette_blender."""

from . import (
    backend,
    beats,
    drive,
    editing,
    export,
    fight,
    fighters,
    files,
    hand_over,
    keys,
    notes,
    paint,
    paper,
    strips,
    takes,
    training,
    user_rigs,
    viewport,
)

_MODULES = (
    fight,
    fighters,
    beats,
    keys,
    notes,
    strips,
    viewport,
    takes,
    hand_over,
    user_rigs,
    training,
    paper,
    paint,
    editing,
    export,
    files,
    drive,
    backend,
)
CLASSES = tuple(item for module in _MODULES for item in module.CLASSES)
