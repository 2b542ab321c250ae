"""Operators: each is a poll, its properties and one call into marionette_blender."""

from . import backend, fight, keys

CLASSES = (*fight.CLASSES, *keys.CLASSES, *backend.CLASSES)
