import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from marionette_fights.backend.errors import TerrainError
from marionette_fights.backend.world import axes
from marionette_fights.backend.world.choreography import TerrainSource
from marionette_fights.backend.world.terrain import Terrain
from marionette_fights.backend.world.terrain_files import load_terrain

RAMP = np.array([[8, 9, 12], [4, 5, 6], [2, 3, 4]])  # highest at Blender's +X, +Y corner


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


def write_ramp(path):
    if path.suffix == ".png":
        Image.fromarray((RAMP * 1000).astype(np.uint16)).save(path)
    elif path.suffix == ".r16":
        path.write_bytes((RAMP * 1000).astype("<u2").tobytes())
    elif path.suffix == ".csv":
        path.write_text("\r\n".join(";".join(f"{v},0" for v in row) for row in RAMP), encoding="utf-16")
    elif path.suffix == ".asc":
        path.write_text(
            "NCOLS 3\nnrows 3\nxllcorner 5e6\ncellsize 5\n" + "\n".join(" ".join(map(str, r)) for r in RAMP)
        )
    else:
        vertices = [f"v {5 * c - 5} {5 - 5 * r} {RAMP[r, c] - 2}" for r in range(3) for c in range(3)]
        path.write_text("\n".join([*vertices, "f 1/1 4/1 5/1 2/1", "f 2 5 6 3", "f 4 7 8 5", "f -5 -2 -1 -4"]))


@pytest.mark.parametrize("name", ["ramp.png", "ramp.r16", "ramp.csv", "ramp.asc", "ramp.obj"])
def test_every_format_gives_the_same_ramp(tmp_path, name):
    write_ramp(tmp_path / name)
    source = TerrainSource(name, "Z") if name.endswith(("asc", "obj")) else TerrainSource(name, None, (10, 10), 10)
    terrain = load_terrain(source, tmp_path)
    assert [height_at(terrain, *at) for at in ((5, 5), (-5, 5), (-5, -5), (0, 0))] == pytest.approx([10, 6, 0, 3])


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("gone.obj", None, "No such file"),
        ("a.xyz", b"", "unknown type"),
        ("a.obj", b"v 0 0\n", "line 1"),
        ("a.obj", b"v 0 0 0\nf 1 2 3", "does not exist"),
        ("a.obj", b"v 0 0 nan\nf 1 1 1", "finite"),
        ("a.png", b"text", "not a readable PNG"),
        ("a.r16", bytes(8), "no units"),
        ("a.raw", bytes(7), "not a square"),
        ("a.csv", b"1,2\n3", "line 2"),
    ],
)
def test_bad_files_are_refused_by_name(tmp_path, name, content, words):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(TerrainError, match=words) as refusal:
        load_terrain(TerrainSource(name), tmp_path)
    assert name in str(refusal.value)


@given(st.sampled_from(["obj", "asc", "csv", "raw"]), st.text("vf 0123-.,;e/\nncolsrw", max_size=60))
def test_noise_is_read_or_refused(tmp_path_factory, suffix, text):
    folder = tmp_path_factory.getbasetemp()
    (folder / f"noise.{suffix}").write_text(text)
    try:
        assert len(load_terrain(TerrainSource(f"noise.{suffix}", None, (4, 4), 1), folder).triangles) > 0
    except TerrainError as error:
        assert f"noise.{suffix}" in str(error)


@given(st.integers(0, 2**32 - 1))
def test_walls_are_crossed_exactly_where_the_plane_says(seed):
    corners = np.array([(0.0, y, z) for z in (-1, 1) for y in (0, 2)])
    starts, ends = np.random.default_rng(seed).uniform(-2, 3, (2, 200, 3))
    share = starts[:, 0] / (starts[:, 0] - ends[:, 0])
    _, y, z = (starts + share[:, None] * (ends - starts)).T
    expected = (np.abs(share - 0.5) <= 0.5) & (np.abs(y - 1) <= 1) & (np.abs(z) <= 1)
    assert np.array_equal(Terrain(corners, np.array([[0, 1, 2], [1, 2, 3]])).walls.crossed(starts, ends), expected)
