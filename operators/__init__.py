"""Operators: each is a poll, its properties and one call into marionette_blender."""

from . import backend, drive, export, fight, files, keys, paint, paper, takes, training, user_rigs

CLASSES = tuple(
    item
    for module in (fight, keys, takes, user_rigs, training, paper, paint, export, files, drive, backend)
    for item in module.CLASSES
)
