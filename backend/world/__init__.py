"""The world and its weightless geometry. Only numpy is imported, so Blender and the backend share it."""
