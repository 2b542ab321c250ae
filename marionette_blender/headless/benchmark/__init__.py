"""The trials of `marionette bench` that run in Blender. The extension leaves them out."""
