"""Random props and materials, so that the painter learns light and not our bodies."""

import numpy as np

from ...world.geometry.arrays import Array
from ...world.geometry.rotations import UP, yaw_matrix
from ...world.shots import outdoors
from ...world.shots.scenery import Faces, Mesh, SceneObject, plain_faces

# Outlines that are turned about the vertical: rows of radius and height. Each has its usual numbers of sides.
_BALL = np.c_[np.sin(np.linspace(0, np.pi, 9)), 0.4 - 0.6 * np.cos(np.linspace(0, np.pi, 9))]
_DRUM = np.array([[0, -0.3], [1, -0.3], [1, 1], [0, 1]])
_TREE = np.array([[0.12, -0.2], [0.1, 0.45], [1, 0.5], [0.5, 0.75], [0.7, 0.75], [0, 1.2]])
_TABLE = np.array([[0.3, -0.3], [0.25, 0.85], [1, 0.88], [1, 1], [0, 1]])
_KINDS = ((_BALL, (7, 10, 18)), (_BALL, (6, 9)), (_DRUM, (4,)), (_DRUM, (4, 6, 16)), (_TREE, (7,)), (_TABLE, (4, 12)))


def random_colours(random: np.random.Generator, count: int) -> Array:
    """(count, 3) linear, from near black to near white, and from grey to pure hues."""
    hues = random.random((count, 3)) ** 2
    hues /= hues.max(1, keepdims=True)
    purity = random.random((count, 1)) ** 0.8
    return (1 - purity + purity * hues) * (0.02 + 0.85 * random.random((count, 1)) ** 1.6)


def random_faces(random: np.random.Generator, vertices: Array, triangles: Array, parts: Array, smooth: bool) -> Faces:
    """Triangles of the same number in `parts` (N,) share a colour. A third of all surfaces get a texture too."""
    faces = plain_faces(triangles, random_colours(random, parts.max() + 1)[parts], smooth)
    if random.random() > 1 / 3:
        return faces
    blotches = np.digitize(outdoors.pattern()[::4, ::4, 0], np.sort(random.integers(90, 170, 2)))
    tints = np.c_[random.integers(110, 256, (3, 1)) * random.uniform(0.7, 1, (3, 3)), [255] * 3].astype(np.uint8)
    uvs = (vertices @ random.normal(0, random.uniform(0.03, 0.25), (3, 2)))[triangles].astype(np.float32)
    return Faces(triangles, faces.smooth, uvs, faces.colours, tints[blotches])


def random_mesh(random: np.random.Generator) -> Mesh:
    """A rock, box, pillar, tree or table, about 2 m wide and 1 m high."""
    outline, choices = _KINDS[random.integers(len(_KINDS))]
    sides = int(random.choice(choices))
    angles = 2 * np.pi * np.arange(sides) / sides
    rings = outline[:, None, :1] * np.c_[np.sin(angles), 0 * angles, np.cos(angles)] + outline[:, None, 1:] * UP
    if outline is _BALL and sides < 12:
        rings[1:-1] += random.normal(0, 0.08, rings[1:-1].shape)
    grid = np.arange(len(outline) * sides).reshape(-1, sides)
    below, above = grid[:-1], grid[1:]
    next_below = np.roll(below, -1, 1)
    next_above = np.roll(above, -1, 1)
    # Each quad between two rings is two triangles. One whose edge lies on a ring that is a point would have no area.
    has_width = outline[:, 0] > 1e-6
    lower = np.stack([below, next_below, next_above], -1)[has_width[:-1]]
    upper = np.stack([below, next_above, above], -1)[has_width[1:]]
    vertices = rings.reshape(-1, 3).astype(np.float32)
    triangles = np.concatenate([lower, upper]).reshape(-1, 3)
    smooth = outline is _BALL and random.random() < 0.5
    return Mesh(vertices, (random_faces(random, vertices, triangles, np.zeros(len(triangles), int), smooth),))


def random_prop(random: np.random.Generator, foot: Array) -> SceneObject:
    sizes = np.exp(random.uniform(np.log([0.25, 0.3, 0.25]), np.log([2.0, 4.5, 1.2])))
    return SceneObject(random_mesh(random), np.c_[yaw_matrix(random.uniform(0, 2 * np.pi)) * sizes, foot][None])
