"""Operators: each is a poll, its properties and one call into marionette_blender."""

from . import backend, drive, fight, files, keys, takes

CLASSES = tuple(item for module in (fight, keys, takes, files, drive, backend) for item in module.CLASSES)
