import contextlib
import io
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from marionette_fights.backend.archives import check_zip_file, pack_arrays, packing, unpack_arrays, unpacking
from marionette_fights.backend.errors import TakeError
from marionette_fights.backend.progress import at_once
from marionette_fights.backend.world.take.take import load_take

ARRAYS = arrays.arrays(st.sampled_from(["f2", ">f8", "i4", "?", "U3"]), arrays.array_shapes(min_dims=0, min_side=0))


@given(ARRAYS, st.booleans())
def test_numpy_reads_what_we_write_and_we_what_it_does(array, compress):
    theirs = io.BytesIO()
    np.savez(theirs, a=array.T)
    for read in (np.load(io.BytesIO(pack_arrays({"a": array.T}, compress))), unpack_arrays(theirs.getvalue())):
        assert read["a"].dtype == array.dtype and read["a"].shape == array.T.shape
        assert read["a"].tobytes() == array.T.tobytes()


@given(st.integers(0, 400), st.integers(0, 255), st.booleans())
def test_a_damaged_archive_is_refused_or_unchanged(place, value, compress):
    data = bytearray(pack_arrays({"a": np.arange(9.0)}, compress))
    data[place % len(data)] = value
    with contextlib.suppress(ValueError):
        assert all(np.array_equal(each, np.arange(9.0)) for each in unpack_arrays(bytes(data)).values())


def test_pickles_and_archives_that_swell_are_refused():
    np.savez(pickled := io.BytesIO(), a=np.array([{}]))
    with pytest.raises(ValueError, match="pickled"):
        unpack_arrays(pickled.getvalue())
    with pytest.raises(ValueError, match="unpacks to over 1 MiB"):
        unpack_arrays(pack_arrays({"a": np.zeros(10**6)}, True), 2**20)


def test_objects_are_never_written():
    with pytest.raises(ValueError, match="not an array of numbers or text"):
        pack_arrays({"a": [{}]})


@pytest.mark.parametrize(("kind", "shape"), [("<f8", (2**27,)), ("<f8", (2**40, 2**40)), ("|V0", (2**50,))])
def test_a_header_that_claims_a_huge_shape_is_refused(kind, shape):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive, archive.open("a.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": kind, "fortran_order": False, "shape": shape})
    with pytest.raises(ValueError, match="not as long as it says"):
        unpack_arrays(file.getvalue(), 2**20)


def test_the_tasks_give_the_same_arrays_and_errors():
    data = at_once(packing({"a": np.arange(10**6)}))
    assert np.array_equal(at_once(unpacking(data))["a"], np.arange(10**6))
    with pytest.raises(ValueError, match="unpacks to over"):
        at_once(unpacking(data, 2**20))


def test_a_small_file_that_unpacks_to_much_is_refused_before_it_is_read(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("state.npy", "w") as member,
    ):
        np.lib.format.write_array_header_1_0(member, {"descr": "|u1", "fortran_order": False, "shape": (520 << 20,)})
        for _ in range(520):
            member.write(bytes(1 << 20))
    tracemalloc.start()
    with pytest.raises(TakeError, match="unpacks to over 512 MiB"):
        load_take(tmp_path / "a.npz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 << 20
    with pytest.raises(ValueError, match="unpacks to over 512 MiB"):
        check_zip_file(tmp_path / "a.npz")
