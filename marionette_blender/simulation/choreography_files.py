"""The timeline to and from a choreography file."""

from pathlib import Path
from typing import Any

import bpy

from ...backend.errors import ChoreographyError, warn
from ...backend.world.choreography.crowd_checks import with_crowd_files_read
from ...backend.world.choreography.file import load_choreography
from ...backend.world.planner.fight_files import load_sources, save_fight
from ...backend.world.planner.planner import plan
from ...backend.world.terrain.underfoot import Use
from ..fight import outfit_files, roster
from ..fight.crowds import crowd_files
from ..fight.fight_objects import create_fight, look_at_starts
from ..fight.ground import terrain_objects
from ..fight.own import prop_files
from ..service import jobs
from ..service.preferences import current_pack
from ..timeline.writing import write_choreography
from .tasks import Order, start_simulation
from .terrain_import import read_terrain_file, use_terrain

EXAMPLES = Path(__file__).resolve().parents[2] / "scenes"


def save(scene: Any, depsgraph: Any, path: Path) -> None:
    order = Order.of(scene, depsgraph)
    if order.terrain.movers:
        raise ChoreographyError(
            "a choreography file cannot hold ground that moves; save the .blend, or export the take"
        )
    if (order.terrain.triangle_uses == Use.OBSTACLE).any():
        warn("a terrain file has no marks, so in the saved fight obstacles are ground like the rest")
    choreography = prop_files.with_files_named(scene, order.choreography, path.parent)
    save_fight(path, choreography, order.terrain, order.revision.sources)


def load(scene: Any, path: Path, simulate: bool = True) -> None:
    """Replace the fight's fighters, props, keys and terrain. Its takes stay, and the result becomes a new one."""
    choreography, fight = load_choreography(path), scene.marionette
    choreography = outfit_files.with_files_read(scene, choreography, path.parent, current_pack())
    choreography = with_crowd_files_read(
        choreography, lambda wearers: outfit_files.with_files_read(scene, wearers, path.parent, current_pack())
    )
    choreography = prop_files.with_sizes_read(scene, choreography, path.parent)
    cast = current_pack().cast_of(choreography)
    terrain, sources = read_terrain_file(choreography.terrain, path.parent), load_sources(choreography, path.parent)
    plan(choreography, cast, terrain, sources)
    jobs.cancel()
    roster.enlist(scene, choreography)
    create_fight(scene, cast)
    use_terrain(scene, terrain)
    fight.terrain_collection = None
    if marked := [item.name for item in terrain_objects(scene) if item != fight.terrain]:
        warn(f"marked objects such as {marked[0]!r} still count, besides the file's terrain")
    prop_files.bring_in(scene, choreography, path.parent)
    write_choreography(scene, choreography, cast, terrain, sources)
    outfit_files.bring_in(scene, choreography, cast, path.parent)
    crowd_files.bring_in(scene, choreography, path.parent)
    scene.frame_set(choreography.frames[0])
    look_at_starts(scene)
    if simulate:
        start_simulation(Order.of(scene, bpy.context.evaluated_depsgraph_get()), new_name=path.stem)
