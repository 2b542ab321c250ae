"""Tables and point lists, written as the programs that users have would write them."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rasterio.crs import CRS

from marionette_fights.backend.errors import TerrainError
from marionette_fights.backend.world.terrain.formats.height_grids import read_text_grid
from marionette_fights.backend.world.terrain.formats.height_images import read_image

SEEDS, SEPARATORS = st.integers(0, 2**32 - 1), st.sampled_from(",;\t ")
GRID = 1200 + np.add.outer(np.arange(6), np.arange(7)) % 4


def written(rows, separator=",", **options):
    csv.writer(text := io.StringIO(), delimiter=separator, **options).writerows(rows)
    return text.getvalue().encode()


def ground(seed, base):
    random = np.random.default_rng(seed)
    return (base + random.uniform(0, 9, random.integers(5, 12, 2))).round(2)


def labelled(rows, header=None, name=None):
    rows = [[name(n), *row] for n, row in enumerate(rows)] if name else rows
    return [header, *rows] if header else rows


def series(rows, pattern, start=0):
    return [pattern.format(start + n) for n in range(len(rows[0]))]


LAYOUTS = {
    "plain": lambda rows: rows,
    "pandas": lambda rows: labelled(rows, ["", *series(rows, "{}")], str),
    "pandas, filtered": lambda rows: labelled(rows, ["", *series(rows, "{}")], lambda n: n * n + 3),
    "pandas, cropped": lambda rows: labelled(rows, None, lambda n: 40 + n),
    "pandas, named index": lambda rows: labelled(rows, ["row", *series(rows, "{}")], str),
    "pandas, no index": lambda rows: labelled(rows, series(rows, "{}")),
    "pandas, no header": lambda rows: labelled(rows, None, str),
    "R write.csv": lambda rows: labelled(rows, ["", *series(rows, "V{}", 1)], lambda n: n + 1),
    "R write.table": lambda rows: labelled(rows, series(rows, "V{}", 1), lambda n: n + 1),
    "names": lambda rows: labelled(rows, ["Line", *series(rows, "col{}")], "r{}".format),
    "remarks": lambda rows: [[*series(rows, "c{}"), "Remarks"], *([*row, "checked"] for row in rows)],
    "reversed": lambda rows: [row[::-1] for row in labelled(rows, series(rows, "V{}", 1))],
    "titles": lambda rows: [["Survey"], ["# cell", "2.5"], [], *rows, ["# end"]],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@given(SEEDS, SEPARATORS, st.sampled_from([-400, 300, 1200]), st.booleans())
def test_labels_are_not_heights(layout, seed, separator, base, quoted):
    values = ground(seed, base)
    data = written(LAYOUTS[layout](values.tolist()), separator, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL)
    assert np.array_equal(read_text_grid(".csv", data).values, values)


@pytest.mark.parametrize("point", ".,")
@pytest.mark.parametrize("thousands", ["", ",", ".", " ", "\u00a0", "'"])
@pytest.mark.parametrize("separator", ",;\t")
@given(seed=SEEDS)
def test_numbers_are_read_in_every_spelling(seed, separator, thousands, point):
    values = ground(seed, 995)
    marks = {ord(","): thousands.replace(point, ""), ord("."): point}
    rows = [[f"{value:,.2f}".translate(marks) for value in row] for row in values]
    assert np.array_equal(read_text_grid(".csv", written(rows, separator)).values, values)


@pytest.mark.parametrize(
    ("separator", "mark"), [(",", ","), (";", ","), (";", "."), ("\t", ","), ("\t", "."), (" ", ",")]
)
@pytest.mark.parametrize("base", [0, -202])
def test_what_could_be_thousands_or_decimals_is_refused(separator, mark, base):
    data = written([[f"{value + base:,}".replace(",", mark) for value in row] for row in GRID], separator)
    with pytest.raises(TerrainError, match=r"line 1: '1.[02]00' could be 1[02]00 or 1.[02], .*thousands separator"):
        read_text_grid(".csv", data)
    if separator == " ":
        with pytest.raises(TerrainError, match=r"line 4: .*thousands separator"):
            read_text_grid(".asc", b"ncols 7\nnrows 6\ncellsize 1\n" + data)


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), (";", "."), ("\t", ","), (" ", ",")])
def test_three_decimals_are_decimals(separator, mark):
    rows = [[f"{value / 8:.3f}".replace(".", mark) for value in row] for row in GRID]
    assert np.array_equal(read_text_grid(".csv", written(rows, separator)).values, GRID / 8)


@pytest.mark.parametrize(("separator", "mark"), [(";", ","), (";", "."), ("\t", ","), ("\t", "."), (" ", ",")])
def test_low_ground_with_three_decimals_is_refused_until_a_cell_settles_it(separator, mark):
    rows = [[cell.replace(".", mark) for cell in row.split()] for row in ("1.250 4.500 9.125", "2.750 12.500 3.375")]
    with pytest.raises(TerrainError, match=r"line 1: '1.250' could be 1250 or 1\.25, .*three decimals"):
        read_text_grid(".csv", written(rows, separator))
    rows[1][2] = f"0{mark}375"
    assert read_text_grid(".csv", written(rows, separator)).values.tolist() == [[1.25, 4.5, 9.125], [2.75, 12.5, 0.375]]


def test_large_coordinates_do_not_settle_a_mark():
    points = [[f"{500_000 + x:,}", f"{400_000 - y:,}", z - 1000] for (y, x), z in np.ndenumerate(GRID)]
    with pytest.raises(TerrainError, match="line 1: '500,000' could be 500000 or 500"):
        read_text_grid(".xyz", written(points, "\t"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_encoding_gives_the_same_heights(encoding):
    text = "Höhe über NN\r\n\r\n1\u00a0200,5;1\u00a0203\r\n1\u00a0207;998,25\r\n"
    assert read_text_grid(".csv", text.encode(encoding)).values.tolist() == [[1200.5, 1203], [1207, 998.25]]


@pytest.mark.parametrize(
    "text",
    [
        "A,B,C,Remarks\n7,1,5,ok\n2,9,4,ok\n8,3,6,wet; soft",
        "7,0 1,0 5,0\n2,0 9,0 4,0\n8 3 6",
        "7\t1\t5\n2 9 4\n8\t3\t6",
    ],
)
def test_the_separator_is_the_one_that_every_row_has(text):
    assert read_text_grid(".csv", text.encode()).values.tolist() == [[7, 1, 5], [2, 9, 4], [8, 3, 6]]


@given(st.integers(0, 1), st.integers(-3, 3), st.integers(3, 9), st.integers(3, 9), st.booleans())
def test_a_ramp_that_counts_is_ground(start, rise, rows, columns, turned):
    values = start + np.add.outer(rise * np.arange(rows), np.arange(columns))
    values = values.T if turned else values
    assert np.array_equal(read_text_grid(".csv", written(values.tolist())).values, values)


@pytest.mark.parametrize("title", [list("ABCDEFGHIJKLMNOPQRSTUVWXY"), ["Heights", "m", ""], ["", "Heights", "m"]])
def test_a_title_takes_no_column_with_it(title):
    values = np.random.default_rng(0).uniform(0, 9, (5, len(title))).round(2)
    assert np.array_equal(read_text_grid(".csv", written([title, *values.tolist()])).values, values)


def test_pandas_labels_with_gaps_are_not_heights():
    rows = labelled(GRID.tolist(), ["", *(n * n for n in range(7))], lambda n: n**3)
    assert np.array_equal(read_text_grid(".csv", written(rows)).values, GRID)


def test_a_wavy_ramp_is_ground():
    values = np.add.outer(np.arange(9), np.sin(np.arange(3))).round(2)
    assert np.array_equal(read_text_grid(".csv", written(values.tolist())).values, values)


def test_a_hole_in_the_corner_is_no_header():
    values = 1200.0 + np.add.outer(np.arange(5), 2 * np.arange(6))
    found = read_text_grid(".csv", written(values.tolist()).replace(b"1200.0", b"", 1)).values
    assert np.isnan(found[0, 0]) and np.array_equal(found.ravel()[1:], values.ravel()[1:])


@pytest.mark.parametrize("corner", ["", "y", "y\\x"])
def test_coordinates_in_the_margins_place_the_grid(corner):
    rows = labelled(GRID[::-1].tolist(), [corner, *(5e5 + 2.5 * np.arange(7))], lambda n: 4e6 + 2 * n)
    found = read_text_grid(".csv", written(rows))
    assert np.array_equal(found.values, GRID) and found.cell == (2.5, 2)


POINTS = {
    "bare": lambda rows: rows,
    "named": lambda rows: [["X", "Y", "Z"], *rows],
    "numbered": lambda rows: labelled(rows, ["", "x", "y", "dem_2m"], str),
    "R write.table": lambda rows: labelled(rows, ["x", "y", "z"], str),
    "survey": lambda rows: [["Elevation_m", "Northing", "Easting", "Code"], *([*row[::-1], "GND"] for row in rows)],
    "trailing separator": lambda rows: [["x", "y", "z"], *([*row, ""] for row in rows)],
    "commented": lambda rows: [["//X", "Y", "Z", "Intensity"], *([*row, 7] for row in rows)],
}


@pytest.mark.parametrize("layout", POINTS)
@given(SEEDS, SEPARATORS, st.sampled_from([".csv", ".xyz"]), st.sampled_from([1 / 3, 1, 2.5, 30]))
def test_points_in_any_order_give_their_grid(layout, seed, separator, suffix, cell):
    values, random = ground(seed, 1200), np.random.default_rng(seed)
    values[2, 2] = np.nan
    points = [[round(5e5 + cell * x, 3), round(4e6 - 2 * cell * y, 3), z] for (y, x), z in np.ndenumerate(values)]
    points = [points[n] for n in random.permutation(len(points)) if not np.isnan(points[n][2])]
    found = read_text_grid(suffix, written(POINTS[layout](points), separator))
    assert np.array_equal(found.values, values, equal_nan=True)
    assert found.cell == pytest.approx((cell, 2 * cell), rel=1e-3) and not found.doubts


@pytest.mark.parametrize(
    ("header", "step", "cell", "up"),
    [
        ([["lon", "lat", "alt"]], 0.02, (1116, 2228), 1),
        ([["X (ft)", "Y (ft)", "Z (ft)"]], 10, (3.048, 3.048), 0.3048),
        ([["x", "y", "z"], ["m", "m", "cm"]], 10, (10, 10), 0.01),
        ([], 10, (3.048, 3.048), 0.3048),
    ],
)
def test_the_units_of_points_count(tmp_path, header, step, cell, up):
    points = [[7 + step * x, 60 - step * (y - 2.5), z] for (y, x), z in np.ndenumerate(GRID)]
    (tmp_path / "a.xyz").write_bytes(written(header + points))
    (tmp_path / "a.prj").write_text("" if header else CRS.from_epsg(2222).to_wkt())
    found = read_image(tmp_path / "a.xyz")
    assert found.cell == pytest.approx(cell, rel=1e-3) and found.values == pytest.approx(GRID * up)


@pytest.mark.parametrize("digits", [0, 3])
def test_scattered_points_are_refused(digits):
    points = np.unique(np.random.default_rng(0).uniform(0, 100, (900, 2)).round(digits), axis=0)
    with pytest.raises(TerrainError, match="regular grid"):
        read_text_grid(".csv", written([["x", "y", "z"], *([*point, 5] for point in points)]))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,y,z\n0,0,1\n1,0,2\n0,1,3\n1,1,4\n1,0,9", "lines 3 and 6 give one place two heights"),
        ("x,y,z\n0,0,1\n,0,2\n0,1,3\n1,1,4", "line 3 has no x"),
        ("x,y,a,b\n0,0,1,2\n1,0,2,3", "name the one with the heights z"),
        ("1,200,1,201\n1,202,1,203", "commas between thousands"),
        ("1 200,1 201\n1 202,1 203", "line 2: .* either the commas or the spaces"),
        ("1;2\n3;4\n5,6", "lines 2 and 3 have different separators"),
        (",A,B\nr1,1,2\nr2,3,4\nTotal,4,6", "line 4: 'Total'"),
        ("12 m,13 m\n14,15\n16,17", "line 1: '1. m' is not a number"),
        ("1;2\n#NV;3\n4;5", "line 2: '#NV' is not a number"),
        ("about 5,6,9\n7,8,4\n1,5,2", "line 1: 'about 5' is not a number"),
        ("0,1,2,3,4\n1,3,2,2,5\n2,1,4,0,3\n0,2,2,1,1", "line 1 counts 0, 1, 2"),
    ],
)
def test_what_is_unclear_is_named(text, words):
    with pytest.raises(TerrainError, match=words):
        read_text_grid(".csv", text.encode())


def test_an_untagged_void_is_a_hole_and_is_mentioned():
    found = read_text_grid(".csv", written(GRID.tolist()).replace(b"1201", b"-9999", 1))
    assert np.isnan(found.values[0, 1]) and np.nanmin(found.values) == 1200 and "-9999" in found.doubts[0].text
