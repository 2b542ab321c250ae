"""Makes the README's animation of the demo fight: `.venv/bin/python docs/images/animation.py`."""

import os
import tempfile
from pathlib import Path

import av
import bpy

from marionette_fights.cli.demo import DEMO_FIGHT
from marionette_fights.marionette_blender import registration
from marionette_fights.marionette_blender.api import Fight

HERE = Path(__file__).resolve().parent
SIZE, EVERY, QUALITY = (640, 360), 2, 40  # pixels; one frame in so many is kept


def main() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    registration.register()
    scene, fight = bpy.context.scene, Fight()
    fight.load(DEMO_FIGHT)
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.display.shading.show_shadows, scene.world = True, bpy.data.worlds.new("Sky")
    scene.world.color = (0.45, 0.6, 0.8)
    fight.bake_camera()
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.marionette.playblast(filepath=f"{folder}/fight.mp4")
        with av.open(f"{folder}/fight.mp4") as movie:
            first, *rest = [frame.to_image() for frame in movie.decode()][::EVERY]
    milliseconds = round(1000 * EVERY / fight.choreography.fps)
    first.save(HERE / "fight.webp", save_all=True, append_images=rest, duration=milliseconds, quality=QUALITY)
    registration.unregister()


if __name__ == "__main__":
    main()
    os._exit(0)  # bpy can hang while Python shuts down
