"""A scene's fight: its properties, objects, terrain, takes and cameras."""
