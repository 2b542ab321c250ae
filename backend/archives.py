""".npz archives, made and read a piece at a time, so that Blender's main thread is never held for long."""

import io
import math
import zipfile
import zlib
from collections.abc import Mapping
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from .progress import WORKING, Task, at_once

_PIECE = 2**20  # bytes
_HEADERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}


def pack_arrays(arrays: Mapping[str, Any], compress: bool = False) -> bytes:
    return at_once(packing(arrays, compress))


def unpack_arrays(data: bytes, most: int | None = None) -> dict[str, NDArray[Any]]:
    """The arrays of an .npz archive. Raises ValueError for anything else, pickled objects included."""
    return at_once(unpacking(data, most))


def packing(arrays: Mapping[str, Any], compress: bool = False) -> Task[bytes]:
    buffer = io.BytesIO()
    # Floats hardly shrink, so the quickest level does nearly as well as the best.
    with zipfile.ZipFile(
        buffer, "w", zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED, compresslevel=1
    ) as archive:
        for name, value in arrays.items():
            array = np.asarray(value, order="C")
            if array.dtype.hasobject:
                raise ValueError(f"{name} is not an array of numbers or text")
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array_header_1_0(member, npy.header_data_from_array_1_0(array))
                data = array.reshape(-1).view(np.uint8).data
                for start in range(0, len(data), _PIECE):
                    member.write(data[start : start + _PIECE])
                    yield WORKING
    return buffer.getvalue()


def unpacking(data: bytes, most: int | None = None) -> Task[dict[str, NDArray[Any]]]:
    """Raises ValueError for anything else, for pickled objects, and if it would unpack to over `most` bytes."""
    if not data.startswith(b"PK"):
        raise ValueError("it is not an .npz archive")
    arrays = {}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if most is not None and sum(entry.file_size for entry in archive.infolist()) > most:
                raise ValueError(f"it unpacks to over {most >> 20} MiB")
            for entry in (entry for entry in archive.infolist() if entry.filename.endswith(".npy")):
                with archive.open(entry) as member:
                    arrays[entry.filename.removesuffix(".npy")] = yield from _reading(member, entry.file_size)
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        NotImplementedError,
        RuntimeError,
        KeyError,
        SyntaxError,
        TokenError,
    ) as error:
        raise ValueError(f"the archive is damaged ({error})") from error
    return arrays


def _reading(member: Any, size: int) -> Task[NDArray[Any]]:
    shape, fortran, dtype = _HEADERS[npy.read_magic(member)](member)
    if dtype.hasobject:
        raise ValueError("it holds pickled objects, which are never loaded")
    if math.prod(shape) * dtype.itemsize != size - member.tell():
        raise ValueError("the archive is damaged (an array is not as long as it says)")
    data = np.empty(size - member.tell(), np.uint8)
    for start in range(0, len(data), _PIECE):
        data[start : start + _PIECE] = np.frombuffer(member.read(_PIECE), np.uint8)
        yield WORKING
    return np.ndarray(shape, dtype, data, order="F" if fortran else "C")
