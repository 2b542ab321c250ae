"""Everything that touches Blender data. Nothing under this package imports torch."""
