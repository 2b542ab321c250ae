import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.errors import MarionetteWarning
from marionette_fights.backend.world.terrain.formats.loading import load_terrain
from marionette_fights.backend.world.terrain.formats.obj_files import read_obj
from marionette_fights.backend.world.terrain.source import TerrainSource


def obj(points, backwards=False):
    corners = range(-len(points), 0) if backwards else range(1, len(points) + 1)
    return ("".join(f"v {x} {y} {z}\n" for x, y, z in points) + "f " + " ".join(map(str, corners))).encode()


@given(st.integers(0, 2**32 - 1), st.integers(4, 14), st.booleans())
def test_a_face_of_any_shape_and_tilt_keeps_its_area_and_its_side(seed, count, backwards):
    random = np.random.default_rng(seed)
    angles, radii = 2 * np.pi * (np.arange(count) + random.uniform(0, 0.9, count)) / count, random.uniform(1, 9, count)
    area = (radii * np.roll(radii, -1) * np.sin(np.roll(angles, -1) - angles)).sum() / 2
    across, along, _ = np.linalg.qr(random.normal(size=(3, 3)))[0]
    points = 1000 + np.outer(radii * np.cos(angles), across) + np.outer(radii * np.sin(angles), along)
    vertices, triangles = read_obj(obj(points, backwards))
    first, second, third = vertices[triangles.T]
    areas = np.cross(second - first, third - first) @ np.cross(across, along) / 2
    assert areas.min() > 0 and areas.sum() == pytest.approx(area)


def test_a_ridge_across_a_quad_stays_a_ridge():
    assert read_obj(obj([(0, 0, 0), (0, -1, 1), (1, 0, 1), (1, -9, 0)]))[1].tolist() == [[0, 1, 2], [0, 2, 3]]


@pytest.mark.parametrize(
    "text",
    [
        "v 0 0,5 0\nv 0 0 1,5\nv 1 0 0\nf 1 2 3",
        "# C:\\levels\\\nv 0 0.5 0\nv 0 0 1.5\nv 1 0 0\nf 1 \\\n2 3",
        "v\u00a00\u00a00.5\u00a00\nv 0 0 1.5\nv 1 0 0\nf 1 2 3",
    ],
)
def test_no_vertex_is_lost_to_the_way_it_was_saved(text):
    vertices, triangles = read_obj(text.encode())
    assert vertices[triangles].tolist() == [[[0, 0.5, 0], [0, 0, 1.5], [1, 0, 0]]]


@pytest.mark.parametrize(
    ("points", "words"),
    [
        ([(0, 0, 0), (0, 0, 9000), (9000, 0, 0)], "centimetres"),
        ([(0, 0, 0), (0, 0, 1), (1, 0, 0)], "too small"),
        ([(0, 0, 0), (50, 0, 1), (0, 50, 2)], '"up"'),
        ([(0, 0, 0), (20, 0, 9), (20, 0, 0), (10, 0, -1), (0, 0, 30)], "face 1 crosses itself"),
    ],
)
def test_an_unlikely_mesh_is_warned_of(tmp_path, points, words):
    (tmp_path / "a.obj").write_bytes(obj(points))
    with pytest.warns(MarionetteWarning, match=words):
        load_terrain(TerrainSource("a.obj"), tmp_path)
