"""Marionette Fights: a Blender add-on, its neural backend and the `marionette` command, in one tree."""

from .backend.version import __version__ as __version__


def register() -> None:
    from .marionette_blender import registration

    registration.register()


def unregister() -> None:
    from .marionette_blender import registration

    registration.unregister()
