"""Makes the README's animation of the demo fight: `.venv/bin/python docs/images/animation.py`."""

import os
import tempfile
from pathlib import Path

import bpy
from PIL import Image

from marionette_fights.cli.demo import DEMO_FIGHT
from marionette_fights.marionette_blender import registration
from marionette_fights.marionette_blender.api import Fight

TARGET = Path(__file__).with_name("fight.webp")
WIDTH, HEIGHT = 512, 288  # pixels
EVERY = 2  # one frame in so many is kept
QUALITIES = range(55, 0, -5)  # the first that gives a small enough file is taken
MOST_BYTES = 1_550_000


def main() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    registration.register()
    scene = bpy.context.scene
    fight = Fight()
    fight.load(DEMO_FIGHT)
    take = fight.take()
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = (0.3, 0.42, 0.6)

    render = scene.render
    render.engine = "BLENDER_WORKBENCH"
    render.resolution_x = WIDTH
    render.resolution_y = HEIGHT
    fight.cut_cameras()
    render.dither_intensity = 0.0
    scene.display.shading.show_shadows = True
    scene.display.render_aa = "FXAA"
    scene.frame_step = EVERY
    scene.view_settings.view_transform = "Standard"
    scene.view_settings.exposure = 0.6

    with tempfile.TemporaryDirectory() as folder:
        render.filepath = f"{folder}/"
        bpy.ops.render.render(animation=True)
        first, *rest = (Image.open(path).convert("RGB") for path in sorted(Path(folder).iterdir()))
    milliseconds = round(1000 * EVERY / take.choreography.fps)
    for quality in QUALITIES:
        first.save(TARGET, save_all=True, append_images=rest, duration=milliseconds, quality=quality, kmax=1)
        if TARGET.stat().st_size <= MOST_BYTES:
            break
    registration.unregister()


if __name__ == "__main__":
    main()
    os._exit(0)  # bpy can hang while Python shuts down
