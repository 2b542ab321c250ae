import struct
import zlib

import numpy as np
import OpenEXR
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from marionette_fights.backend.errors import TerrainError
from marionette_fights.backend.world.geometry import axes
from marionette_fights.backend.world.terrain.formats.loading import load_terrain
from marionette_fights.backend.world.terrain.source import TerrainSource

pytestmark = pytest.mark.filterwarnings("ignore::marionette_fights.backend.errors.MarionetteWarning")

RAMP = np.array([[8, 9.123, 12], [4, 5.007, 6], [2, 3, 4]])  # highest at Blender's +X, +Y corner
PLACES, HEIGHTS = [(5, 5), (-5, 5), (-5, -5), (5, -5), (0, 0), (0, 5)], [10, 6, 0, 2, 3.007, 7.123]
LEVELS = np.rint((RAMP - 2) * 6553.5).astype(np.uint16)


def heights(terrain, places=PLACES):
    return terrain.ground(axes.to_state([(x, y, 0) for x, y in places]), 0.0).height


def png(path, rows, width, bits, colour_type):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, len(rows), bits, colour_type, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))


def geotiff(path, values, cell=(5, 5), model=1, top=0.0, extra=(), **options):
    keys = (1, 1, 0, 1, 1024, 0, 1, model)
    tags = [(33550, "d", 3, (*cell, 0)), (33922, "d", 6, (0, 0, 0, 7, top, 0)), (34735, "H", 8, keys), *extra]
    tifffile.imwrite(path, values, extratags=tags, **options)


def text(separator, number=str, start="", end="\n"):
    return start + end.join(separator.join(map(number, row)) for row in RAMP.tolist())


def comma(value):
    return str(value).replace(".", ",")


ASC = "ncols 3\nnrows 3\nxllcorner 5e6\nyllcorner 0\ncellsize 5\n"
OBJ = "".join(f"v {5 * c - 5} {RAMP[r, c] - 2} {5 * r - 5}\n" for r in range(3) for c in range(3))
SIZED, SCALED = {"size": (10, 10)}, {"size": (10, 10), "height": 10}
WRITERS = {  # how to write it, what the choreography must add, and the format's precision in metres
    "8.png": (lambda path: Image.fromarray((LEVELS / 257).round().astype(np.uint8)).save(path), SCALED, 0.02),
    "16.png": (lambda path: Image.fromarray(LEVELS).save(path), SCALED, 1e-4),
    "rgb16.png": (
        lambda path: png(path, [row.repeat(3).astype(">u2").tobytes() for row in LEVELS], 3, 16, 2),
        SCALED,
        1e-4,
    ),
    "16.r16": (lambda path: path.write_bytes(LEVELS.astype("<u2").tobytes()), SCALED, 1e-4),
    "16.RAW": (lambda path: path.write_bytes(LEVELS.astype("<u2").tobytes()), SCALED, 1e-4),
    "16.tif": (lambda path: tifffile.imwrite(path, LEVELS, photometric="minisblack"), SCALED, 1e-4),
    "lzw.tiff": (
        lambda path: Image.fromarray((RAMP - 50).astype("f4")).save(path, compression="tiff_lzw"),
        SIZED,
        1e-5,
    ),
    "geo.tif": (lambda path: geotiff(path, RAMP - 400, compression="zlib", photometric="minisblack"), {}, 1e-9),
    "south_up.tif": (lambda path: geotiff(path, RAMP[::-1], (5, -5), photometric="minisblack"), {}, 1e-9),
    "grey.exr": (lambda path: OpenEXR.File({}, {"Y": (RAMP - 7).astype("f4")}).write(str(path)), SIZED, 1e-5),
    "half.exr": (lambda path: OpenEXR.File({}, dict.fromkeys("RGB", RAMP.astype("f2"))).write(str(path)), SIZED, 0.005),
    "a.asc": (lambda path: path.write_text(ASC + text(" ")), {}, 1e-9),
    "windows.asc": (lambda path: path.write_text(text("\t", comma, "My hill\n\n" + ASC.upper()), "utf-16"), {}, 1e-9),
    "a.csv": (lambda path: path.write_text(text(",")), SIZED, 1e-9),
    "german.csv": (
        lambda path: path.write_text(text(";", comma, "sep=;\nHöhe 2024;;\n", ";\r\n\r\n") + ";", "utf-8-sig"),
        SIZED,
        1e-9,
    ),
    "quoted.csv": (lambda path: path.write_text(text(",", lambda v: f'"{comma(v)}"', "A,B,C\n")), SIZED, 1e-9),
    "spaces.csv": (lambda path: path.write_text(text(" ", comma)), SIZED, 1e-9),
    "a.obj": (
        lambda path: path.write_text(OBJ + "f 1/1 4/1 5/1 2/1\nf 2 5 6 3\nf 4 7 8\nf 4 8 5\nf 5//2 8 9 6"),
        {},
        1e-9,
    ),
    "backwards.obj": (lambda path: path.write_text(OBJ + "f 1 4 5 2\nf 2 5 6 3\nf 4 7 8 5\nf -5 -2 -1 -4"), {}, 1e-9),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_ramp(tmp_path, name):
    write, fields, precision = WRITERS[name]
    write(tmp_path / name)
    assert heights(load_terrain(TerrainSource(name, **fields), tmp_path)) == pytest.approx(HEIGHTS, abs=precision)


def test_no_data_is_a_hole(tmp_path):
    geotiff(
        tmp_path / "a.tif",
        np.array([[-32768, -5, -3], [-7, -6, -5]], np.int16),
        extra=[(42113, "s", 0, "-32768")],
        photometric="minisblack",
    )
    found = heights(load_terrain(TerrainSource("a.tif"), tmp_path), [(-4, 2), (5, 2.5)])
    assert np.isnan(found[0]) and found[1] == 4


@pytest.mark.parametrize("name", ["a.tif", "a.asc", "coarse.asc"])
def test_degrees_become_metres(tmp_path, name):
    """At 60 degrees north a degree is 55.80 km of longitude and 111.41 km of latitude."""
    cell = 0.05 if name == "coarse.asc" else 1 / 3600
    geotiff(tmp_path / "a.tif", RAMP, (cell, cell), model=2, top=60 + 1.5 * cell, photometric="minisblack")
    header = f"ncols 3\nnrows 3\nxllcorner 7\nyllcorner {60 - 1.5 * cell}\ncellsize {cell}\n"
    (tmp_path / name).with_suffix(".asc").write_text(header + text(" "))
    (tmp_path / "coarse.prj").write_text('GEOGCS["WGS 84"]')
    extent = np.ptp(load_terrain(TerrainSource(name), tmp_path).vertices, axis=0)
    assert extent == pytest.approx([2 * cell * 55_800, 10, 2 * cell * 111_412], rel=1e-4)


def test_a_large_height_map_keeps_every_cell(tmp_path):
    levels = np.random.default_rng(0).integers(0, 65536, (1100, 1100)).astype("<u2")
    (tmp_path / "a.r16").write_bytes(levels.tobytes())
    terrain = load_terrain(TerrainSource("a.r16", None, (1099, 1099), 65.535), tmp_path)
    places, wanted = [(column - 549.5, 549.5 - 601) for column in range(500, 520)], levels[601, 500:520] / 1000
    for each in (terrain, terrain.cropped(axes.to_state([-40, -50, 0]), 30)):
        assert heights(each, places) == pytest.approx(wanted, abs=1e-5) and len(each.triangles) < 600_000


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("gone.obj", None, "No such file"),
        ("a.las", b"", "unknown type"),
        ("a.xyz", b"", "no heights"),
        ("a.hgt", bytes(8), "not an SRTM tile"),
        ("a.obj", b"v 0 0\n", "line 1"),
        ("a.obj", b"v 0 0 0\nf 1 2 3", "does not exist"),
        ("a.obj", b"v 0 0 nan\nf 1 1 1", "finite"),
        ("a.glb", b"", "only Blender reads"),
        ("a.png", b"text", "not a readable PNG"),
        ("a.png", b"\x89PNG" + bytes(12) + struct.pack(">IIBB", 30000, 30000, 8, 0), "30000 x 30000 is too large"),
        ("a.tif", b"II*\0junk", "not a readable TIFF"),
        ("a.exr", b"\x76\x2f\x31\x01junk", "not a readable EXR"),
        ("a.r16", bytes(8), "no units"),
        ("a.raw", bytes(7), "not a square"),
        ("a.asc", b"ncols 90000\nnrows 90000\n", "too large"),
        ("a.csv", b"#REF!,2\n3,4\n5,6", "line 1: '#REF!' is not a number"),
        ("a.csv", b"1.201;1.202\n1.203;1.204", "thousands separator"),
        ("a.csv", b"1,2\n3", "line 2"),
        ("a.csv", b"1,2\n3,4\nTotal,6", "line 3: 'Total' is not a number"),
    ],
)
def test_bad_files_are_refused_by_name(tmp_path, name, content, words):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(TerrainError, match=words) as refusal:
        load_terrain(TerrainSource(name), tmp_path)
    assert name in str(refusal.value)


@given(st.sampled_from(["obj", "asc", "csv", "xyz", "raw"]), st.text('vf 0123-.,;"e/\nncolsrw', max_size=60))
def test_noise_is_read_or_refused(tmp_path_factory, suffix, noise):
    folder = tmp_path_factory.getbasetemp()
    (folder / f"noise.{suffix}").write_text(noise)
    try:
        source = TerrainSource(f"noise.{suffix}", **({} if suffix == "obj" else SCALED))
        assert len(load_terrain(source, folder).triangles) > 0
    except TerrainError as error:
        assert f"noise.{suffix}" in str(error)


@given(
    st.sampled_from(["16.png", "rgb16.png", "geo.tif", "lzw.tiff", "grey.exr"]), st.floats(0, 0.99), st.integers(0, 256)
)
def test_damaged_images_are_read_or_refused(tmp_path_factory, name, where, byte):
    path, (write, fields, _) = tmp_path_factory.getbasetemp() / name, WRITERS[name]
    write(path)
    data = path.read_bytes()
    cut = int(where * len(data))
    path.write_bytes(data[:cut] if byte % 2 else data[:cut] + bytes([byte % 256]) + data[cut + 1 :])
    try:
        assert len(load_terrain(TerrainSource(name, **fields), path.parent).triangles) > 0
    except TerrainError as error:
        assert name in str(error)
