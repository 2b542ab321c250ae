"""Makes the README's animation of a directed fight: `.venv/bin/python docs/images/animation.py`."""

import os
import tempfile
from pathlib import Path

import av
import bpy

from marionette_fights.marionette_blender import registration
from marionette_fights.marionette_blender.api import Fight

HERE, FPS = Path(__file__).resolve().parent, 20


def direct(fight: Fight) -> None:
    fight.import_terrain(HERE.parents[1] / "scenes" / "hills.png", size=(96, 96), height=4.5)
    fight.key_action("monster", 1, "idle")
    fight.key_hit("hunter", 50, "slash", reaction="flinch")
    fight.key_hit("monster", 105, "bite", reaction="guard")
    fight.key_action("hunter", 118, "roll_left")
    fight.key_hit("hunter", 175, "heavy")
    fight.key_action("monster", 177, "topple")


def main() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    registration.register()
    scene, fight = bpy.context.scene, Fight()
    scene.frame_end, scene.render.fps, scene.render.resolution_percentage = 215, FPS, 35
    scene.display.shading.show_shadows, scene.world = True, bpy.data.worlds.new("Sky")
    scene.world.color = (0.45, 0.6, 0.8)
    direct(fight)
    fight.simulate()
    fight.bake_camera().data.lens *= 1.25
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.marionette.playblast(filepath=f"{folder}/fight.mp4")
        with av.open(f"{folder}/fight.mp4") as movie:
            first, *rest = (frame.to_image() for frame in movie.decode())
    first.save(HERE / "fight.webp", save_all=True, append_images=rest, duration=1000 // FPS, quality=60)
    registration.unregister()


if __name__ == "__main__":
    main()
    os._exit(0)  # bpy can hang while Python shuts down
