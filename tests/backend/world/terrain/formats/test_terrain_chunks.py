"""The paper's terrain chunks, and its follow camera."""

import contextlib
import gzip
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny_release import write_chunk

from marionette_fights.backend.errors import TerrainError
from marionette_fights.backend.world.shots.shoulder_camera import shoulder_cameras
from marionette_fights.backend.world.terrain.formats.chunks import chunk_files, read_chunks
from marionette_fights.backend.world.terrain.formats.loading import load_terrain
from marionette_fights.backend.world.terrain.source import TerrainSource
from marionette_fights.backend.world.terrain.terrain import Terrain


def height(terrain, x, z, reference=0.0):
    return float(terrain.ground(np.array([x, 0.0, z]), reference).height)


def test_a_folder_of_chunks_joins_fills_and_keeps_its_layers(tmp_path):
    west, east = np.full((2, 10, 10, 3), np.nan)
    west[..., 2], east[..., 1] = 1.0, 1.0
    west[4, 9] = east[4, 0] = np.nan  # a hole across the seam
    east[2:8, 4:8, 0], east[9, 9, 2], west[:3, :3, 0] = 6.0, 20.0, 1.4  # a bridge, a lone plate, and a near layer
    write_chunk(tmp_path / "c_-1_2.bin", -1, 2, west, hits=np.array([1, 1, 3]))
    (tmp_path / "c_0_2.bin.gz").write_bytes(gzip.compress(write_chunk(tmp_path / "east", 0, 2, east).read_bytes()))
    terrain = load_terrain(TerrainSource(tmp_path.name), tmp_path.parent)
    found = [height(terrain, *at) for at in ((-0.5, 24), (5, 25), (5, 25, 6), (9.5, 29.5, 20), (-9, 21))]
    assert found == pytest.approx([1, 1, 6, 20, 1.1]) and np.isnan(height(terrain, 0, 19))
    assert np.isnan(height(load_terrain(TerrainSource("c_0_2.bin.gz"), tmp_path), -5, 25))
    with pytest.raises(TerrainError, match="own axes"):
        load_terrain(TerrainSource("c_-1_2.bin", "Z"), tmp_path)


@given(st.integers(0, 2**32 - 1), st.sampled_from([0.5, 1.0, 2.0]))
def test_all_three_lookups_follow_a_plane(tmp_path_factory, seed, cell):
    random = np.random.default_rng(seed)
    slope, (x, z) = random.uniform(-0.4, 0.4, 2), random.integers(-50, 50, 2)
    corners = cell * np.stack(np.meshgrid(8 * x + np.arange(8), 8 * z + np.arange(8)), -1)
    chunks = read_chunks(
        [write_chunk(tmp_path_factory.mktemp("c") / "a.bin", x, z, (corners @ slope)[..., None], cell=cell)]
    )
    points = np.zeros((9, 3))
    points[:, ::2] = plan = corners[0, 0] + cell * random.uniform(1, 6, (9, 2))
    assert np.allclose(chunks.terrain().ground(points, plan @ slope).height, plan @ slope, atol=1e-3)
    assert np.allclose(chunks.collider(points, points[:, 1]), (plan - cell / 2) @ slope, atol=1e-3)
    assert np.allclose(chunks.network(points, points[:, 1]), cell * np.trunc(plan / cell) @ slope, atol=1e-3)


@given(st.integers(0, 400), st.binary(min_size=1, max_size=8), st.booleans())
def test_a_damaged_chunk_is_read_or_refused(tmp_path_factory, at, junk, cut):
    path = write_chunk(tmp_path_factory.mktemp("c") / "c_0_0.bin", 0, 0, np.ones((4, 4, 1)))
    data = path.read_bytes()
    path.write_bytes(data[: at % 40] + junk + data[at % 40 + len(junk) : at if cut else None])
    with contextlib.suppress(TerrainError):
        assert np.isfinite(read_chunks(chunk_files(Path(path.parent))).terrain().vertices).all() and not cut


def test_the_papers_camera_stands_behind_the_hunter_and_turns_within_its_limit():
    angles = np.r_[np.zeros(10), np.full(110, 2.5)]
    monster = 10 * np.stack([np.sin(angles), 0 * angles, np.cos(angles)], 1)
    cameras = shoulder_cameras(monster, 0 * monster, Terrain.flat(), 30, 2.0)
    assert cameras[0].eye == pytest.approx([0, 2.41 - 6.15 * np.sin(np.radians(5)), -6.15 * np.cos(np.radians(5))])
    assert np.cross(cameras[0].axes[:, 2], cameras[0].eye - [0, 1.68, 3]) == pytest.approx(0, abs=1e-9)
    assert np.diag(cameras[0].projection)[:2] == pytest.approx(np.array([0.5, 1]) / np.tan(np.radians(21)))
    yaws = np.degrees([np.arctan2(-each.eye[0], -each.eye[2]) for each in cameras])
    assert yaws[-1] == pytest.approx(np.degrees(2.5) - 12, abs=0.1) and 4 < np.diff(yaws).max() < 7


def test_the_papers_camera_swerves_round_a_rock_widens_for_a_high_monster_and_cuts_on_a_jump():
    heights = np.zeros((81, 81))
    heights[34:38, 39:42] = 8.0
    hunter, monster = np.zeros((40, 3)), np.tile([0.0, 0, 8], (40, 1))
    hunter[20:, 0], monster[20:] = 30, [30, 8, 8]
    cameras = shoulder_cameras(monster, hunter, Terrain.from_heights(heights, (80, 80)), 30, 1.0)
    assert abs(cameras[10].eye[0]) > 2 and cameras[20].eye[0] == pytest.approx(30)
    assert cameras[20].projection[1, 1] == pytest.approx(1 / np.tan(np.radians(67 / 2)))
