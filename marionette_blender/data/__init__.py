"""Blender's own data, to and from arrays. Nothing here knows about a fight."""
