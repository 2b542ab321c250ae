"""The timeline to and from a choreography file."""

import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..backend.world.choreography_file import load_choreography
from ..backend.world.fight_files import load_sources, save_fight
from ..backend.world.planner import plan
from ..backend.world.rotations import Array
from ..backend.world.terrain_files import load_terrain
from . import jobs, stage
from .fight import create_fight, in_scene, look_at_starts
from .preferences import current_pack
from .tasks import Order, start_simulation
from .timeline_writing import write_choreography

EXAMPLES = Path(__file__).resolve().parents[1] / "scenes"
_LOADED = "marionette_loaded"  # on a terrain that came from a choreography file


def save(scene: Any, depsgraph: Any, path: Path) -> None:
    order = Order.of(scene, depsgraph)
    save_fight(path, order.choreography, order.terrain, order.revision.sources)


def load(scene: Any, path: Path, simulate: bool = True) -> None:
    """Replace the fight's keys and terrain. Its takes stay, and the result becomes a new one."""
    choreography, cast, fight = load_choreography(path), current_pack().cast, scene.marionette
    terrain, sources = (
        load_terrain(choreography.terrain, path.parent, _grey_levels),
        load_sources(choreography, path.parent),
    )
    plan(choreography, cast, terrain, sources)
    jobs.cancel()
    create_fight(scene, cast)
    if in_scene(scene, fight.terrain) and fight.terrain.get(_LOADED):
        fight.terrain.hide_viewport = fight.terrain.hide_render = True
    fight.obstacles, fight.terrain = None, None if terrain.is_flat else stage.add_ground(scene, terrain)
    if fight.terrain:
        fight.terrain[_LOADED] = True
    write_choreography(scene, choreography, cast, terrain, sources)
    scene.frame_set(choreography.frames[0])
    look_at_starts(scene)
    if simulate:
        start_simulation(Order.of(scene, bpy.context.evaluated_depsgraph_get()), new_name=path.stem)


def _grey_levels(data: bytes) -> Array:
    """A PNG's rows from the top, in its own 8 or 16 bits."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "heights.png").write_bytes(data)
        image = bpy.data.images.load(str(Path(folder, "heights.png")))
        try:
            image.colorspace_settings.is_data = True
            if not all(image.size):
                raise ValueError("it is not a readable PNG image")
            pixels = np.empty((image.size[1], image.size[0], image.channels), np.float32)
            image.pixels.foreach_get(pixels.ravel())
            return np.rint(pixels[::-1, :, :3] @ [0.299, 0.587, 0.114] * (65535 if image.is_float else 255))
        finally:
            bpy.data.images.remove(image)
