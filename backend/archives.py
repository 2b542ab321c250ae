"""numpy's .npz archives as bytes, with the checks that a stranger's file needs."""

import io
import math
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from .progress import Task
from .threads import in_thread

_ALWAYS_UNPACKED, _MOST_UNPACKED = 512 * 2**20, 16 * 2**30  # bytes
_LARGEST_RATIO = 50  # of unpacked to packed size, between those two
_QUICKLY_FROM = 32 * 2**20  # bytes, beyond which an archive is compressed less, and several times as fast
_HEADER_BYTES = 1024  # more than an array's header and its two entries in the zip file take
_HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}
# What zipfile, and numpy's reader of headers, raise for damaged bytes besides ValueError.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, KeyError, SyntaxError, TokenError)


def pack_arrays(arrays: Mapping[str, Any], compress: bool = False) -> bytes:
    plain: dict[str, Any] = {name: np.asarray(value, order="C") for name, value in arrays.items()}
    for name, array in plain.items():
        if array.dtype.hasobject:  # numpy would pickle it
            raise ValueError(f"{name} is not an array of numbers or text")
    # The room is there from the start: growing copies all that is written so far, and no other thread runs meanwhile.
    file = io.BytesIO(bytes(sum(array.nbytes + _HEADER_BYTES for array in plain.values())))
    if compress and sum(array.nbytes for array in plain.values()) > _QUICKLY_FROM:
        _save_quickly(file, plain)
    else:
        save = np.savez_compressed if compress else np.savez
        save(file, **plain)
    file.truncate()
    return file.getvalue()


def with_array(archive: bytes, name: str, value: Any) -> bytes:
    """The archive with one more array, which is compressed. The others are not packed again."""
    file = io.BytesIO(archive)
    with (
        zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as added,
        added.open(f"{name}.npy", "w", force_zip64=True) as member,
    ):
        npy.write_array(member, np.asarray(value), allow_pickle=False)
    return file.getvalue()


def _save_quickly(file: io.BytesIO, arrays: Mapping[str, NDArray[Any]]) -> None:
    """As numpy's own, which has no setting for how hard it compresses."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, array, allow_pickle=False)


def unpack_arrays(data: bytes, most: int | None = None) -> dict[str, NDArray[Any]]:
    """Raises ValueError for anything but an archive, for pickled objects, and for one that unpacks to too much.

    That is more than `check_unpacked_size` allows, or than `most` bytes.
    """
    if not data.startswith(b"PK"):
        raise ValueError("it is not an .npz archive")
    try:
        with NpzFile(io.BytesIO(data), allow_pickle=False) as archive:  # type: ignore[arg-type]
            check_unpacked_size(archive.zip, len(data), most)
            return {name.removesuffix(".npy"): archive[name] for name in _checked_members(archive.zip)}
    except _DAMAGE as error:
        raise ValueError(f"the archive is damaged ({error})") from error


def packing(arrays: Mapping[str, Any], compress: bool = False) -> Task[bytes]:
    """`pack_arrays` for Blender, whose main thread a large terrain would hold for too long."""
    return in_thread(lambda: pack_arrays(arrays, compress))


def unpacking(data: bytes, most: int | None = None) -> Task[dict[str, NDArray[Any]]]:
    return in_thread(lambda: unpack_arrays(data, most))


def check_unpacked_size(archive: Any, packed: int, most: int | None = None) -> None:
    """Raises ValueError if a zip file of `packed` bytes lists too much. zipfile never reads more than is listed."""
    limit = min(max(_ALWAYS_UNPACKED, _LARGEST_RATIO * packed), most or _MOST_UNPACKED)
    if sum(entry.file_size for entry in archive.infolist()) > limit:
        raise ValueError(f"it unpacks to over {limit >> 20} MiB")


def check_zip_file(path: Path) -> None:
    """For a file that another library will unpack, if it is a zip file at all."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_unpacked_size(archive, path.stat().st_size)


def _checked_members(archive: Any) -> list[str]:
    """The arrays' file names. numpy allocates whatever a header claims, so each claim is checked first."""
    entries = [entry for entry in archive.infolist() if entry.filename.endswith(".npy")]
    for entry in entries:
        with archive.open(entry) as member:
            shape, _, dtype = _HEADER_READERS[npy.read_magic(member)](member)
            if dtype.hasobject:
                raise ValueError("it holds pickled objects, which are never loaded")
            # Items of no size would let any shape through.
            if math.prod(shape) * max(dtype.itemsize, 1) != entry.file_size - member.tell():
                raise ValueError("the archive is damaged (an array is not as long as it says)")
    return [entry.filename for entry in entries]
