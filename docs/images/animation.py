"""Makes the README's animation of the demo fight: `.venv/bin/python docs/images/animation.py`."""

import os
import tempfile
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

from marionette_fights.backend.world.body.skeleton import HIPS
from marionette_fights.backend.world.geometry.rotations import UP, bearing, yaw_matrix
from marionette_fights.backend.world.planner.hits import sides_of
from marionette_fights.backend.world.shots.camera import Camera
from marionette_fights.backend.world.take.take import Take
from marionette_fights.cli.demo import DEMO_FIGHT
from marionette_fights.marionette_blender import registration
from marionette_fights.marionette_blender.api import Fight
from marionette_fights.marionette_blender.fight.cameras import add_camera

TARGET = Path(__file__).with_name("fight.webp")
WIDTH, HEIGHT, EVERY, QUALITY = 560, 315, 2, 55  # pixels; one frame in so many is kept
CALM_FRAMES = 18  # over which the camera's moves are smoothed


def cameras_for(take: Take) -> list[Camera]:
    """Return a camera for each frame. It moves from hit to hit, and sees each from the side on which it already is."""
    shots = []
    yaw = 0.0
    for hit in take.choreography.hits:
        sides = sides_of(hit, take.cast)
        by, on = (take.bodies[each].scene_points[take.row_of(hit.frame), HIPS] for each in sides)
        yaw += float(bearing(on - by) - yaw) % np.pi - np.pi / 2
        distance = 2.5 + 1.7 * max(take.cast[each].skeleton.height for each in sides) + (hit.knock_back or 0) / 2
        shots.append([hit.frame, *(by + on) / 2 + 0.3 * UP, yaw, distance])
    hit_frames, *channels = np.array(shots).T
    per_frame = np.array([np.interp(take.frames, hit_frames, each) for each in channels]).T
    weights = np.exp(-0.5 * ((take.frames[:, None] - take.frames) / CALM_FRAMES) ** 2)
    smoothed = weights @ per_frame / weights.sum(1)[:, None]
    *middle_xyz, yaws, distances = smoothed.T
    middles = np.column_stack(middle_xyz)
    eyes = middles + distances[:, None] * (yaw_matrix(yaws)[..., 2] + 0.25 * UP)
    eyes[:, 1] = np.fmax(eyes[:, 1], take.terrain.ground(eyes, middles[:, 1]).height + 1.5)
    return [Camera.looking(eye, middle, WIDTH / HEIGHT) for eye, middle in zip(eyes, middles, strict=True)]


def main() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    registration.register()
    scene = bpy.context.scene
    fight = Fight()
    fight.load(DEMO_FIGHT)
    take = fight.take()
    scene.camera = add_camera(scene.collection, take.frames, cameras_for(take))
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = (0.3, 0.42, 0.6)

    render = scene.render
    render.engine = "BLENDER_WORKBENCH"
    render.resolution_x = WIDTH
    render.resolution_y = HEIGHT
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
    first.save(TARGET, save_all=True, append_images=rest, duration=milliseconds, quality=QUALITY, kmax=1)
    registration.unregister()


if __name__ == "__main__":
    main()
    os._exit(0)  # bpy can hang while Python shuts down
