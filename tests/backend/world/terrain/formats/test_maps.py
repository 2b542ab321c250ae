"""Georeferenced files. Sizes are checked against published lengths of a degree and the definitions of the feet."""

import math
import warnings

import numpy as np
import OpenEXR
import pytest
import rasterio
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from rasterio.crs import CRS
from rasterio.enums import ColorInterp
from rasterio.transform import Affine

from marionette_fights.backend.archives import pack_arrays, unpack_arrays
from marionette_fights.backend.errors import MarionetteWarning, TerrainError, warnings_to
from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.terrain.formats.height_images import read_image
from marionette_fights.backend.world.terrain.formats.height_maps import HeightMap
from marionette_fights.backend.world.terrain.formats.loading import load_terrain
from marionette_fights.backend.world.terrain.formats.raw_heights import raw_height_map
from marionette_fights.backend.world.terrain.source import TerrainSource

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

GRID = 1200.0 + np.add.outer(np.arange(5) ** 2, np.arange(7) % 3)  # 18 of relief
UTM, US_FOOT = Affine(10, 0, 5e5, 0, -10, 4e6), 1200 / 3937
HOLE = np.zeros(GRID.shape, bool)
HOLE[0, 0] = True


def loaded(path, **fields):
    heard = []
    with warnings_to(heard.append):
        return load_terrain(TerrainSource(path.name, **fields), path.parent), " ".join(heard)


def extent(terrain):
    return np.ptp(axes.to_blender(terrain.vertices[np.unique(terrain.triangles)]), axis=0)


def tiff(path, values=GRID, crs="EPSG:32613", transform=UTM, nodata=None, mask=None, options=None, **settings):
    bands = np.array(values, ndmin=3)
    shape = dict(zip(("count", "height", "width"), bands.shape, strict=True))
    place = {"crs": crs, "transform": transform, "nodata": nodata}
    with rasterio.open(path, "w", "GTiff", dtype=bands.dtype, **shape, **place, **options or {}) as file:
        for name, value in settings.items():
            setattr(file, name, value)
        file.write(bands)
        if mask is not None:
            file.write_mask(mask)
    return path


def asc(path, projection, corner=(6e6, 2.1e6), cell=10):
    header = f"ncols 7\nnrows 5\nxllcorner {corner[0]}\nyllcorner {corner[1]}\ncellsize {cell}"
    np.savetxt(path, GRID, "%g", header=header, comments="")
    path.with_suffix(".PRJ").write_text(projection, "utf-16")
    return path


@pytest.mark.parametrize(
    ("crs", "settings", "across", "up", "said"),
    [
        ("EPSG:32613", {}, 1, 1, ""),
        ("EPSG:2227", {}, US_FOOT, US_FOOT, 'if they are metres, give "height": 18'),
        ("EPSG:2222", {}, 0.3048, 0.3048, "taken to be feet"),
        ("EPSG:2227+6360", {}, US_FOOT, US_FOOT, ""),
        ("EPSG:2227+5703", {}, US_FOOT, 1, ""),
        ("EPSG:32613+8228", {}, 1, 0.3048, ""),
        ("EPSG:32613", {"units": ["ft"]}, 1, 0.3048, ""),
        ("EPSG:32613", {"units": ["US survey foot"]}, 1, US_FOOT, ""),
        ("EPSG:32613", {"units": ["fathom"]}, 1, 1, "'fathom'"),
        ("EPSG:32613", {"scales": [0.1], "offsets": [500]}, 1, 0.1, ""),
        ("EPSG:32613", {"scales": [0.5], "units": ["feet"]}, 1, 0.1524, ""),
    ],
)
def test_units_become_metres(tmp_path, crs, settings, across, up, said):
    place = Affine(10, 0, 6.5e6, 0, -10, 2.1e6) if "2227" in crs else UTM
    terrain, heard = loaded(tiff(tmp_path / "a.tif", GRID.astype("i2"), crs, place, **settings))
    assert extent(terrain) == pytest.approx([60 * across, 40 * across, 18 * up], rel=1e-9)
    assert said in heard and bool(said) == bool(heard)
    assert not loaded(tmp_path / "a.tif", height=5)[1]


@pytest.mark.parametrize(
    ("keys", "across", "up"),
    [((3076, 0, 1, 9002, 4099, 0, 1, 9001), 0.3048, 1), ((3072, 0, 1, 32613, 4099, 0, 1, 9003), 1, US_FOOT)],
)
@pytest.mark.parametrize("tie", [[], [(33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0))]])
def test_units_count_without_a_whole_coordinate_system(tmp_path, keys, across, up, tie):
    tags = [(33550, "d", 3, (10, 10, 0)), (34735, "H", 16, (1, 1, 0, 3, 1024, 0, 1, 1, *keys)), *tie]
    tifffile.imwrite(tmp_path / "a.tif", GRID, extratags=tags)
    assert extent(loaded(tmp_path / "a.tif")[0]) == pytest.approx([60 * across, 40 * across, 18 * up], rel=1e-9)


def test_depths_go_down(tmp_path):
    terrain, _ = loaded(tiff(tmp_path / "a.tif", crs="EPSG:32613+5715"))
    assert terrain.vertices[:, 1].reshape(GRID.shape) == pytest.approx(GRID.max() - GRID)


@pytest.mark.parametrize(
    ("crs", "cell", "y", "sides"),
    [
        ("EPSG:3857", 10, 8399738, (5.0126, 5.0042)),
        ("EPSG:3857", 10, -8399738, (5.0126, 5.0042)),
        ("EPSG:4087", 10, 6679169, (5.0126, 10.0083)),
        ("EPSG:4326", 1e-4, 60, (5.58, 11.1412)),
        ("+proj=longlat +R=3396190", 1e-4, 60, (2.97, 5.93)),
    ],
)
@pytest.mark.parametrize("kind", ["tif", "asc"])
def test_a_stretched_map_gets_its_size_on_the_ground(tmp_path, crs, cell, y, sides, kind):
    """At 60 degrees, a degree is 55.80 km of longitude and 111.41 km of latitude. On the equator it is 111.32 km."""
    if kind == "tif":
        path = tiff(tmp_path / "a.tif", crs=crs, transform=Affine(cell, 0, 7, 0, -cell, y))
    else:
        path = asc(tmp_path / "a.asc", CRS.from_string(crs).to_wkt(version="WKT1_ESRI"), (7, y), cell)
    terrain, heard = loaded(path)
    assert extent(terrain) == pytest.approx([6 * sides[0], 4 * sides[1], 18], rel=1e-3) and not heard


@pytest.mark.parametrize(
    ("projection", "across", "up", "said"),
    [
        (CRS.from_string("EPSG:2227+6360").to_wkt(version="WKT1_ESRI"), US_FOOT, US_FOOT, ""),
        (CRS.from_string("EPSG:2227+5703").to_wkt(version="WKT2_2019"), US_FOOT, 1, ""),
        (CRS.from_string("EPSG:2227+5703").to_wkt(), US_FOOT, 1, ""),
        ("EPSG:2227", US_FOOT, US_FOOT, "taken to be feet"),
        ("Projection UTM\r\nZone 10\r\nDatum NAD83\r\nZunits FEET\r\nUnits METERS\r\nParameters", 1, 0.3048, ""),
        ("unknown", 1, 1, ".prj file beside it is not readable"),
    ],
    ids=["esri", "wkt2", "wkt1", "code", "arcinfo", "junk"],
)
def test_every_kind_of_projection_file_counts(tmp_path, projection, across, up, said):
    terrain, heard = loaded(asc(tmp_path / "a.asc", projection))
    assert extent(terrain) == pytest.approx([60 * across, 40 * across, 18 * up], rel=1e-9)
    assert said in heard and bool(said) == bool(heard)


@given(st.floats(-180, 180) | st.sampled_from([90, 180, -90]), st.floats(-20, 20), st.booleans())
def test_a_turned_grid_lies_where_the_map_has_it(tmp_path_factory, degrees, shear, mirrored):
    place = Affine.rotation(degrees) @ Affine.shear(shear) @ Affine.scale(10, 7 if mirrored else -7)
    path = tiff(tmp_path_factory.getbasetemp() / "turned.tif", transform=Affine.translation(5e5, 4e6) @ place)
    sent = HeightMap.from_arrays(unpack_arrays(pack_arrays(read_image(path).to_arrays())))
    row, column = np.mgrid[1:4, 1:6]
    points = axes.to_state(np.stack([*(place @ (column - 3, row - 2)), 0 * row], -1))
    ground = sent.terrain(TerrainSource("")).ground(points, 0.0)
    assert ground.height == pytest.approx(GRID[1:4, 1:6] - 1200, abs=1e-5)


def test_a_large_turned_grid_says_where_north_is(tmp_path):
    place = UTM @ Affine.rotation(-30)
    terrain, heard = loaded(tiff(tmp_path / "a.tif", np.ones((1100, 1100), "i2"), transform=place))
    assert extent(terrain)[:2] == pytest.approx([10990, 10990]) and "north is 30.0 degrees clockwise" in heard


def masked_beside(path):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False):
        tiff(path, np.where(HOLE, 900, GRID), mask=~HOLE)


def with_aux_file(path):
    tiff(path, np.where(HOLE, 900, GRID))
    band = '<PAMRasterBand band="1"><NoDataValue>900</NoDataValue></PAMRasterBand>'
    path.with_name(path.name + ".aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")


def with_world_file(path):
    tiff(path, np.where(HOLE, np.nan, GRID), None, None)
    path.with_suffix(".tfw").write_text("10\n0\n0\n-10\n500000\n4000000\n")


def alpha(path):
    tiff(path, np.array([np.where(HOLE, 900, GRID), ~HOLE], "f4"), colorinterp=[ColorInterp.gray, ColorInterp.alpha])


def marked(mark, kind):
    return lambda path: tiff(path, np.where(HOLE, mark, GRID).astype(kind), options={"compress": "lzw"})


@pytest.mark.parametrize(
    ("write", "said"),
    [
        (lambda path: tiff(path, np.where(HOLE, 900, GRID), mask=~HOLE), ""),
        (lambda path: tiff(path, np.where(HOLE, 900, GRID), nodata=900, mask=np.ones(GRID.shape, bool)), ""),
        (masked_beside, ""),
        (with_aux_file, ""),
        (with_world_file, ""),
        (alpha, ""),
        (marked(-3.4028234e38, "f4"), ""),
        (marked(-32768, "i2"), "-32768 in 1 cell"),
        (marked(-9999.9, "f4"), "-9999.9 in 1 cell"),
        (marked(-9999, "f8"), "-9999 in 1 cell"),
        (marked(65535, "u2"), "65535 in 1 cell"),
        (marked(-(2**31), "i4"), "in 1 cell"),
        (marked(0, "u2"), "0 in 1 cell"),
    ],
)
def test_masks_and_marks_are_holes(tmp_path, write, said):
    write(tmp_path / "a.tif")
    terrain, heard = loaded(tmp_path / "a.tif")
    assert extent(terrain) == pytest.approx([60, 40, 18]) and len(terrain.triangles) == 2 * 6 * 4 - 1
    assert said in heard and bool(said) == bool(heard)


@pytest.mark.parametrize("lowest", [-9999, -999, 0])
def test_a_true_height_is_no_mark(tmp_path, lowest):
    terrain, heard = loaded(tiff(tmp_path / "a.tif", GRID - 1200 + lowest))
    assert len(terrain.triangles) == 2 * 6 * 4 and not heard


def test_transparency_in_pictures_is_a_hole(tmp_path):
    levels = np.where(HOLE, 7, GRID - 1100)
    Image.fromarray(levels.astype("u1")).save(tmp_path / "8.png", transparency=7)
    Image.fromarray(levels.astype("u2")).save(tmp_path / "16.png", transparency=7)
    Image.fromarray(levels.astype("u1")).convert("RGB").save(tmp_path / "rgb.png", transparency=(7, 7, 7))
    OpenEXR.File({}, {"Y": levels.astype("f4"), "A": (~HOLE).astype("f4")}).write(str(tmp_path / "a.exr"))
    for path in tmp_path.iterdir():
        terrain, _ = loaded(path, size=(60, 40), height=18)
        assert terrain.vertices[1:, 1] == pytest.approx(GRID.ravel()[1:] - 1200) and len(terrain.triangles) == 47


def test_an_srtm_tile_is_placed_by_its_name(tmp_path):
    values = np.add.outer(np.arange(1201), np.arange(1201) // 2).astype(">i2")
    values[5, 5] = -32768
    for name in ("n59e006 (1).hgt", "renamed.hgt"):
        values.tofile(tmp_path / name)
    found = read_image(tmp_path / "n59e006 (1).hgt")
    assert found.cell == pytest.approx((56_640 / 1200, 111_404 / 1200), rel=1e-3)
    assert np.array_equal(found.values, np.where(values < 0, np.nan, values), equal_nan=True)
    with pytest.raises(TerrainError, match="no units"):
        loaded(tmp_path / "renamed.hgt")


@given(st.integers(0, 2**32 - 1), st.sampled_from("<>"), st.sampled_from([(0, 65535), (1200, 400), (-900, 2000)]))
def test_raw_heights_are_read_in_either_byte_order(seed, order, levels):
    random = np.random.default_rng(seed)
    y, x = np.indices([random.integers(17, 90)] * 2) / 20
    hills = np.sin(random.uniform(0.5, 3) * x) + np.cos(random.uniform(0.5, 3) * y + x)
    values = np.rint(levels[0] + levels[1] * (hills - hills.min()) / np.ptp(hills))
    assert np.array_equal(raw_height_map(values.astype(order + "ui"[levels[0] < 0] + "2").tobytes()).values, values)


def test_spikes_and_walls_leave_a_raw_file_as_it_is():
    values = np.add.outer(np.arange(33), np.arange(33)).astype("<u2")
    values[9, 9] = 65535
    assert np.array_equal(raw_height_map(values.tobytes()).values, values)


@pytest.mark.parametrize(
    ("values", "cell", "words"),
    [
        (GRID * 10, 100, "no ground on Earth"),
        (GRID, 0.1, "too small"),
        (GRID, 1e5, "smaller unit"),
        (GRID * 5, 1, "high on"),
    ],
)
def test_unlikely_ground_is_warned_of(tmp_path, values, cell, words):
    tiff(tmp_path / "a.tif", values, transform=Affine(cell, 0, 5e5, 0, -cell, 4e6))
    with pytest.warns(MarionetteWarning, match=f"a.tif: .*{words}"):
        load_terrain(TerrainSource("a.tif"), tmp_path)
    with warnings.catch_warnings(action="error"):
        load_terrain(TerrainSource("a.tif", None, (60, 40), 9), tmp_path)


def test_the_command_prints_a_warning_and_goes_on(tmp_path, marionette):
    tiff(tmp_path / "a.tif", GRID + 20_000)
    (tmp_path / "a.json").write_text('{"frames": [1, 2], "terrain": {"file": "a.tif"}}')
    status, _, errors = marionette("simulate", tmp_path / "a.json", "-o", tmp_path / "take.npz")
    assert status == 0 and "marionette: warning: terrain" in errors and "21,200 to 21,218 m" in errors


def test_a_photograph_is_not_taken_for_metres(tmp_path):
    tiff(tmp_path / "a.tif", np.array([GRID - 1100, GRID - 1000, GRID - 1200], "u1"), options={"photometric": "RGB"})
    with pytest.raises(TerrainError, match='add "height"'):
        loaded(tmp_path / "a.tif")
    assert "in colour" in loaded(tmp_path / "a.tif", height=3)[1]


def test_a_file_cannot_make_gdal_open_another(tmp_path):
    other = tiff(tmp_path / "other.tif")
    source = f"<SimpleSource><SourceFilename>{other}</SourceFilename></SimpleSource>"
    band = f'<VRTRasterBand dataType="Float32" band="1">{source}</VRTRasterBand>'
    virtual = f'<VRTDataset rasterXSize="7" rasterYSize="5">{band}</VRTDataset>'
    for name in ("a.tif", "N00E000.hgt", "b.tif.msk"):
        (tmp_path / name).write_text(virtual)
    tiff(tmp_path / "b.tif")
    (tmp_path / "b.tif.msk").write_text(virtual)
    with rasterio.open(tiff(tmp_path / "c.tif"), "r+") as file:
        file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(other))
    for name, words in {"a.tif": "TIFF", "N00E000.hgt": "SRTM", "b.tif": ".msk", "c.tif": "another file"}.items():
        with pytest.raises(TerrainError, match=words):
            loaded(tmp_path / name, size=(9, 9))


def test_a_sinusoidal_map_is_unskewed(tmp_path):
    """Going north on it, the ground's east changes by the longitude in radians times the latitude's sine."""
    radius, latitude, longitude = 6371007.181, math.radians(45), 0.5
    place = Affine(10, 0, radius * longitude * math.cos(latitude), 0, -10, radius * latitude)
    corners = loaded(tiff(tmp_path / "a.tif", 0 * GRID, f"+proj=sinu +R={radius}", place))[0].vertices
    assert np.linalg.norm(corners[28] - corners[0]) == pytest.approx(40 * math.hypot(1, 0.5 * 0.7071), rel=5e-3)
