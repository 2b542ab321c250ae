"""Operators: each is a poll, its properties and one call into marionette_blender."""

from . import backend, drive, export, fight, files, keys, paint, releases, takes, targets, training

CLASSES = tuple(
    item
    for module in (fight, keys, takes, targets, training, releases, paint, export, files, drive, backend)
    for item in module.CLASSES
)
