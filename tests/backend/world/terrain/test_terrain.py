import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from marionette_fights.backend.training.simulator.walls import along_walls
from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.terrain.surfaces import HeightField
from marionette_fights.backend.world.terrain.terrain import Terrain
from marionette_fights.backend.world.terrain.walls import Walls


def sheet(height, size, flipped=False):
    grid = Terrain.from_heights(np.full((2, 2), float(height)), (size, size))
    return grid.vertices, grid.triangles[:, ::-1] if flipped else grid.triangles


def stacked(*sheets):
    return Terrain(np.concatenate([s[0] for s in sheets]), np.concatenate([s[1] + 4 * i for i, s in enumerate(sheets)]))


def height_at(terrain, x, y, reference=0.0):
    return float(terrain.ground(axes.to_state([x, y, 0]), reference).height)


@given(st.integers(0, 2**32 - 1), st.sampled_from([0.0, 1e4]))
def test_heights_lie_on_the_source_triangles(seed, far):
    random = np.random.default_rng(seed)
    grid = Terrain.from_heights(random.normal(size=(7, 9)), (20, 11))
    terrain = Terrain(grid.vertices + far, grid.triangles)
    corners = terrain.vertices[random.choice(terrain.triangles, 50)]
    points = np.einsum("nk,nkd->nd", random.dirichlet([1, 1, 1], 50), corners)
    assert np.allclose(terrain.ground(points, far).height, points[:, 1], rtol=0, atol=1e-8)
    assert np.isnan(terrain.ground(points + np.array([21, 0, 0]), far).height).all()


@pytest.mark.parametrize("flipped", [False, True])
def test_a_body_under_a_bridge_stands_on_the_floor(flipped):
    terrain = stacked(sheet(0, 20, flipped), sheet(3.8, 4, not flipped), sheet(4, 4, flipped))
    assert [height_at(terrain, 0, 0, reference) for reference in (-5, 0, 2.9, 4, 9)] == pytest.approx([0, 0, 0, 4, 4])
    assert terrain.lowest_floor(np.zeros(3)) == 0


@pytest.mark.parametrize("flipped", [False, True])
def test_a_start_is_on_top_of_a_solid_block(flipped):
    block = stacked(sheet(-5, 20, not flipped), sheet(5, 20, flipped))
    assert block.lowest_floor(np.zeros(3)) == height_at(block, 0, 0, -5) == 5


def test_a_floor_without_headroom_is_passed_over():
    assert stacked(sheet(0, 20), sheet(1, 4)).lowest_floor(np.zeros(3)) == 1


def box(low, high):
    corners = np.array(
        [(x, y, z) for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])], float
    )
    quads = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3), (0, 4, 5, 1)])
    return Terrain(corners, quads[:, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3))


def test_a_start_is_not_inside_a_tall_block_that_is_open_underneath():
    block = box((-2, -1, -2), (2, 5, 2))
    assert Terrain.joined([Terrain(*sheet(0, 20)), block]).lowest_floor(np.zeros(3)) == 5


def test_each_part_may_have_its_own_flipped_normals():
    bridge = box((-2, 3, -2), (2, 3.5, 2))
    terrain = Terrain.joined([Terrain(*sheet(0, 20)), Terrain(bridge.vertices, bridge.triangles[:, ::-1])])
    assert [height_at(terrain, 0, 0, reference) for reference in (0, 2.4, 3.5)] == [0, 0, 3.5]
    assert terrain.headroom(np.array([[0.0, 0, 0], [5, 0, 0]])).tolist() == [3, np.inf]


def test_only_the_body_that_fits_goes_under_a_roof():
    terrain, start = Terrain.joined([Terrain(*sheet(0, 20)), box((-9, 2.4, 1), (9, 3, 9))]), np.array([0.0, 0, 0.6])
    hunter, monster = (along_walls(terrain, start, np.array([0.0, 0, 0.8]), 1.0, tall) for tall in (1.8, 3.2))
    assert hunter[2] == pytest.approx(0.8) and monster[2] == pytest.approx(0.6)


@given(st.integers(0, 2**32 - 1))
def test_a_height_field_is_the_surface_of_its_triangles(seed):
    random = np.random.default_rng(seed)
    heights = np.where(random.random((6, 9)) < 0.05, np.nan, random.normal(size=(6, 9)))
    field = HeightField(heights, random.normal(size=3), random.uniform(0.5, 2, 2))
    meshed, points = Terrain(*field.grid_mesh()), random.uniform(-3, 15, (300, 3))
    vertices, triangles = HeightField(np.zeros((2, 2)), field.corner, field.cell).grid_mesh()
    whole = Terrain.from_arrays(Terrain(vertices, triangles, field, len(triangles)).to_arrays())
    for name in ("height", "normal"):
        assert np.allclose(*(getattr(each.ground(points, 0.0), name) for each in (meshed, whole)), equal_nan=True)
    near = points[(np.abs(points[:, ::2] - 4) < 1.5).all(1)]
    assert np.allclose(
        field.cropped(np.full(2, 2.5), np.full(2, 5.5)).crossings(near).height, field.crossings(near).height
    )


def test_many_walls_are_looked_up_as_exactly_as_few():
    random = np.random.default_rng(0)
    feet = random.uniform(-30, 30, (3000, 1, 3)) * [1, 0, 1]
    corners = feet + np.array([[0, 0, 0], [0.5, 0, 0.3], [0, 3, 0]])
    starts = random.uniform(-3, 3, (200, 3)) + np.array([10, 1, -20])
    ends = starts + random.normal(size=(200, 3))
    by_halves = Walls(corners[:1500]).crossed(starts, ends) | Walls(corners[1500:]).crossed(starts, ends)
    assert by_halves.any() and np.array_equal(Walls(corners).crossed(starts, ends), by_halves)


@given(st.integers(0, 2**32 - 1))
def test_walls_are_crossed_exactly_where_the_plane_says(seed):
    corners = np.array([(0.0, y, z) for z in (-1, 1) for y in (0, 2)])
    starts, ends = np.random.default_rng(seed).uniform(-2, 3, (2, 200, 3))
    share = starts[:, 0] / (starts[:, 0] - ends[:, 0])
    _, y, z = (starts + share[:, None] * (ends - starts)).T
    expected = (np.abs(share - 0.5) <= 0.5) & (np.abs(y - 1) <= 1) & (np.abs(z) <= 1)
    assert np.array_equal(Terrain(corners, np.array([[0, 1, 2], [1, 2, 3]])).walls.crossed(starts, ends), expected)
