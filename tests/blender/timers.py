"""bpy without a window fires no timers."""

import bpy


def look(addon):
    bpy.context.view_layer.update()
    for _ in range(3):
        addon.auto_simulate.tick()
