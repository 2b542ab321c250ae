"""Everything that runs without Blender. Nothing under this package imports bpy."""
