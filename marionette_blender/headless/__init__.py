"""Work in a Blender process of its own, for the `marionette` command."""
