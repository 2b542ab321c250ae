"""Reads objects' surfaces as a terrain: with their marks, and with a track for each part that moves."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...backend.archives import pack_arrays, unpack_arrays
from ...backend.errors import TerrainError
from ...backend.world.exchange.transforms import rigid
from ...backend.world.geometry import axes
from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import quaternion_from, without_flips
from ...backend.world.terrain.movers import Mover
from ...backend.world.terrain.terrain import Terrain, check_triangles
from ...backend.world.terrain.underfoot import Use
from ..data import units
from ..data.meshes import read_mesh
from . import marks, object_motion

USES = {marks.GROUND: Use.GROUND, marks.OBSTACLE: Use.OBSTACLE}
_FIELD = "marionette_heights"  # on an object whose mesh only stands for a larger height map: all of that terrain
_STILL = 1e-5  # metres, or parts of a rotation matrix, within which an object has not moved
_FLOOR_GRID = 50.0  # metres. The edges of a floor for obstacles keep to this grid, so that moving one seldom moves them


def read_set(scene: Any, items: Sequence[Any], frames: range, depsgraph: Any) -> Terrain:
    """Return the objects as one terrain, which is flat if they have no faces.

    Those that are animated have the shape and the size of the first frame, so the playhead makes no difference.
    """
    metres = units.metres(scene)
    animated = [item for item in items if object_motion.is_animated(item) or object_motion.changes_shape(item)]
    others = set(items) - set(animated)
    parts = [_marked(*each) for each in _parts(others, depsgraph, metres)]
    if animated:
        parts += _animated_parts(scene, animated, frames)
    return Terrain.joined(parts) if parts else Terrain.flat()


def read_objects(items: Sequence[Any], depsgraph: Any, metres: float) -> Terrain:
    """Their surfaces and those of their instances as they are now, as one terrain. It is flat if they have none."""
    parts = [part for _, part in _parts(set(items), depsgraph, metres)]
    return Terrain.joined(parts) if parts else Terrain.flat()


def with_floor(obstacles: Terrain) -> Terrain:
    """Add level ground at height 0, under the obstacles and far round them and the origin."""
    plan = np.vstack([obstacles.frozen().vertices[:, ::2], np.zeros(2)]) / _FLOOR_GRID
    left, front = _FLOOR_GRID * (np.round(plan.min(0)) - 2)
    right, back = _FLOOR_GRID * (np.round(plan.max(0)) + 2)
    corners = np.array([(left, 0, front), (left, 0, back), (right, 0, back), (right, 0, front)])
    return Terrain.joined([Terrain(corners, np.array([(0, 1, 2), (0, 2, 3)], np.int32)), obstacles])


def keep_field(item: Any, terrain: Terrain, origin: Array) -> None:
    assert terrain.field is not None
    field = replace(terrain.field, corner=terrain.field.corner - origin)
    item[_FIELD] = pack_arrays(replace(terrain, vertices=terrain.vertices - origin, field=field).to_arrays())


def _animated_parts(scene: Any, items: Sequence[Any], frames: range) -> list[Terrain]:
    """Objects that move alike become one mover. Those that turn out not to move are still."""
    with object_motion.evaluated_on(scene, items, frames[0]) as depsgraph:
        shapes = list(_parts(set(items), depsgraph, units.metres(scene)))
    shapes.sort(key=lambda shape: shape[0].name_full)
    leaders = {owner: object_motion.mover_of(owner) for owner, _ in shapes}
    played = list(dict.fromkeys(filter(None, leaders.values())))
    tracks = dict(zip(played, map(_track_of, object_motion.world_matrices(scene, played, frames)), strict=True))
    still, moving = [], defaultdict(list)
    for owner, part in shapes:
        track = tracks.get(leaders[owner])
        if track is None:
            still.append(_marked(owner, part))
        elif part.field:
            raise TerrainError(f"{owner.name!r} is a large height map, which cannot move; delete its keys")
        else:
            moving[track.round(4).tobytes()].append((track, _marked(owner, part)))
    movers = (Mover(Terrain.joined([part for _, part in each]), each[0][0], frames[0]) for each in moving.values())
    return [*still, replace(Terrain.flat(), movers=tuple(movers))] if moving else still


def _track_of(matrices: Array) -> Array | None:
    """Return a mover's track (F, 7) for an object's matrices (F, 4, 4), or None if it stays where it is."""
    poses = rigid(matrices)
    if np.ptp(poses, axis=0).max() < _STILL:
        return None
    moves = poses @ np.linalg.inv(poses[0])
    turns = without_flips(quaternion_from(axes.rotation_to_state(moves[:, :3, :3])))
    return np.hstack([axes.to_state(moves[:, :3, 3]), turns]).round(9) + 0.0


def _marked(owner: Any, part: Terrain) -> Terrain:
    use = USES.get(marks.mark_of(owner))
    return part if use is None else part.marked(use)


def _parts(items: set[Any], depsgraph: Any, metres: float) -> Iterator[tuple[Any, Terrain]]:
    """Yield each surface with the object that it comes from."""
    count = 0
    for owner, (vertices, triangles), matrix in _surfaces(items, depsgraph):
        if len(triangles):
            check_triangles(count := count + len(triangles))
            world = metres * axes.to_state(vertices @ matrix[:3, :3].T + matrix[:3, 3])
            yield owner, _with_field(owner, Terrain(world, triangles))


def _surfaces(wanted: set[Any], depsgraph: Any) -> Iterator[tuple[Any, tuple[Array, Array], Array]]:
    """Curves, text and geometry nodes all come as meshes here. Each is read once, however often it is instanced."""
    meshes = {}
    for instance in depsgraph.object_instances:
        owner = (instance.parent if instance.is_instance else instance.object).original
        if owner in wanted and instance.object.type == "MESH":
            if (key := instance.object.data.as_pointer()) not in meshes:
                meshes[key] = read_mesh(instance.object)
            yield owner, meshes[key], np.array(instance.matrix_world)


def _with_field(owner: Any, part: Terrain) -> Terrain:
    """The full height map counts while its mesh has only been moved, scaled or mirrored. Otherwise the mesh does."""
    if _FIELD not in owner:
        return part
    try:
        whole = Terrain.from_arrays(unpack_arrays(bytes(owner[_FIELD])))
    except (KeyError, TypeError, ValueError) as error:
        raise TerrainError(f"the height map kept with {owner.name!r} is damaged; import it again") from error
    if not whole.field or whole.vertices.shape != part.vertices.shape:
        return part
    scales, shifts = _stretch_between(whole.vertices, part.vertices)
    misfit = np.abs(whole.vertices * scales + shifts - part.vertices).max()
    if misfit > 1e-3 + 1e-6 * np.abs(part.vertices).max() or not scales[::2].all():
        return part
    return replace(whole, vertices=part.vertices, field=whole.field.stretched(scales, shifts))


def _stretch_between(before: Array, after: Array) -> tuple[Array, Array]:
    """The factors (3,) and then the shifts (3,) that best take one set of points to the other, axis by axis."""
    middle, new_middle = before.mean(0, dtype=float), after.mean(0, dtype=float)
    spread = ((before - middle) ** 2).sum(0)
    together = ((before - middle) * (after - new_middle)).sum(0)
    scales = np.divide(together, spread, out=np.ones(3), where=spread > 0).round(7)
    return scales, (new_middle - scales * middle).round(4)
