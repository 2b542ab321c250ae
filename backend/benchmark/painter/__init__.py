"""The trials of a painter, against Blender's renders."""
