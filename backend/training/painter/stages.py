"""Random stages for the painter to learn from: fights of any bodies, in random materials, props, suns and skies."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...networks.dynamics import Dynamics
from ...simulation.simulate import simulate
from ...world.body.skeleton import HIPS, Skeleton
from ...world.choreography.choreography import Choreography
from ...world.choreography.file import parse_choreography
from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP, length, yaw_matrix
from ...world.shots.camera import Camera
from ...world.shots.daylight import SUN
from ...world.shots.looks import STAGE_LOOKS, Look, mixed_look, vectors
from ...world.shots.scenery import Mesh, SceneObject, Scenery
from ...world.shots.shot import Shot, View
from ...world.shots.stage import moved_to
from ...world.terrain.arena import rolling_arena, with_obstacles
from ...world.terrain.terrain import Terrain
from .props import random_faces, random_mesh, random_prop
from .shots import Shots, choose_pairs
from .skins import Skin, generated_skin

CROP = (256, 192)  # pixels, out of a frame of about the painter's usual size
_FRAME = np.array([768, 432])
_SAMPLES = 6
_FRAMES_PER_PAIR = 14


def random_stages(dynamics: Dynamics, skins: Sequence[Skin], seed: int, pairs: int) -> Shots:
    """Pairs of neighbouring frames from one fight. Every third fight is the pack's pair, in any `skins`."""
    random, frames = np.random.default_rng(seed), (0, _FRAMES_PER_PAIR * pairs)
    is_pair = seed % 3 == 0 or not dynamics.bodies
    fight = Choreography(frames, seed=seed) if is_pair else _group(random, list(dynamics.bodies), frames, seed)
    terrain = rolling_arena(seed, slope=3.0 + 5 * (seed % 7))
    if seed % 4 == 1:
        terrain = with_obstacles(terrain, seed)
    elif seed % 10 == 4:
        terrain = Terrain.flat()
    shot = Shot.of_take(simulate(dynamics, fight, terrain))
    worn = skins if is_pair and skins else [generated_skin(each) for each in shot.skeletons]
    chosen, views, looks = [view for _, view in choose_pairs(shot, pairs, random)], [], []
    for pair in zip(chosen[::2], chosen[1::2], strict=True):
        dress, crop = _dressing(random, shot, worn, pair[0]), _cropping(random, pair[0])
        views += [replace(view, camera=crop(view.camera), scenery=dress(view)) for view in pair]
        looks += [_random_look(random)] * 2
    roughness = tuple(random.uniform(0.45, 0.75, pairs).repeat(2).tolist())
    settings = {"whole_stage": True, "roughness": roughness, "quick_denoiser": True, "seed": seed}
    return Shots(shot.with_views(views), CROP, tuple(looks), samples=_SAMPLES, **settings)  # type: ignore[arg-type]


def _group(random: np.random.Generator, bodies: list[str], frames: tuple[int, int], seed: int) -> Choreography:
    fighters = [
        {"name": f"Fighter {place}", "body": str(body), "scale": round(random.uniform(0.8, 1.4), 2)}
        for place, body in enumerate(random.choice(bodies, random.integers(2, 4)))
    ]
    return parse_choreography({"frames": list(frames), "seed": seed, "fighters": fighters})


def _random_look(random: np.random.Generator) -> Look:
    if random.random() < 0.3:
        return list(STAGE_LOOKS.values())[random.integers(len(STAGE_LOOKS))]
    look = mixed_look(random)
    [sunlight] = vectors(np.array(look.sunlight) * np.exp(random.normal(-0.1, 0.3) + random.normal(0, 0.08, (1, 3))))
    clouds, metres, relief = random.uniform([0, 60, 0], [0.8, 250, 1.4]).tolist()
    return replace(look, sunlight=sunlight, clouds=clouds, haze=1 / metres, relief=relief)


def _dressing(random: np.random.Generator, shot: Shot, skins: Sequence[Skin], first: View) -> Callable[[View], Scenery]:
    """What gives each view of a pair the same sun, props and costumes."""
    height = np.radians(random.uniform(15, 75))
    sun = yaw_matrix(random.uniform(0, 2 * np.pi))[:, 2] * np.cos(height) + UP * np.sin(height)
    sun = SUN if random.random() < 0.3 else sun
    props = [random_prop(random, foot) for foot in _feet(random, shot.terrain, first)]
    costumes = [_costume(random, *each, place) for place, each in enumerate(zip(shot.skeletons, skins, strict=True))]

    def dress(view: View) -> Scenery:
        worn = [each for costume in costumes for each in costume(view)]
        return Scenery((*props, *worn), tuple(range(len(skins))), sun=tuple(sun.tolist()))

    return dress


def _feet(random: np.random.Generator, terrain: Terrain, view: View) -> Array:
    """Places for props round the fighters, out of the camera's way."""
    roots = np.array([points[0] for points in view.points])
    count = random.choice([0, 0, 4, 8, 14])
    feet = roots[random.integers(len(roots), size=count)] + random.normal(0, 4.5, (count, 3)) * (1 - UP)
    feet = feet[length(feet - view.camera.eye)[:, 0] > 0.75 * length(roots - view.camera.eye).min()]
    if len(feet):
        feet[:, 1] = terrain.ground(feet, feet[:, 1] + 10).height
    return feet[np.isfinite(feet[:, 1])]


def _costume(
    random: np.random.Generator, skeleton: Skeleton, skin: Skin, owner: int
) -> Callable[[View], list[SceneObject]]:
    """The skin in new materials, with shapes fixed to some bones as a helmet, a shield or a wing would be."""
    by_colour = np.unique(skin.colours, axis=0, return_inverse=True)[1].ravel()
    parts = by_colour if random.random() < 0.7 else skin.joints[skin.triangles[:, 0], 0] // 4
    faces = random_faces(random, skin.vertices, skin.triangles, parts, smooth=random.random() < 0.7)
    joints = random.integers(HIPS, len(skeleton.names), random.choice([0, 2, 5]))
    extras = [(joint, random_mesh(random), skeleton.height * random.uniform(0.015, 0.2, 3)) for joint in joints]

    def worn(view: View) -> list[SceneObject]:
        points, turns = view.points[owner], view.turns[owner]
        vertices = skin.posed(skeleton, points - points[HIPS], turns).astype(np.float32)
        body = SceneObject(Mesh(vertices, (faces,)), moved_to(points[HIPS]), owner)
        return [body, *(SceneObject(mesh, np.c_[turns[j] * size, points[j]][None], owner) for j, mesh, size in extras)]

    return worn


def _cropping(random: np.random.Generator, view: View) -> Callable[[Camera], Camera]:
    """What narrows a camera to a part of its frame, which is usually at a fighter."""
    zoom = _FRAME / CROP * np.exp(random.uniform(-0.35, 0.35))
    target = view.points[random.integers(len(view.points))][:2].mean(0)
    x, y, _, w = view.camera.projection @ [*((target - view.camera.eye) @ view.camera.axes), 1]
    middle = np.array([x, y]) / max(w, 0.1) + random.normal(0, 0.15 if random.random() < 0.85 else 0.6, 2)
    middle = np.clip(middle, 1 / zoom - 1, 1 - 1 / zoom)

    def crop(camera: Camera) -> Camera:
        lens = camera.projection.copy()
        lens[:2] = (lens[:2] - middle[:, None] * lens[3]) * zoom[:, None]
        return replace(camera, projection=lens)

    return crop
