"""Marionette Fights: a Blender add-on, its neural backend and the `marionette` command, in one tree."""

__version__ = "0.1.0"


def register() -> None:
    from .marionette_blender import registration

    registration.register()


def unregister() -> None:
    from .marionette_blender import registration

    registration.unregister()
