"""Arrays as text, so that they can travel in a choreography and be compared and hashed at once."""

import base64
import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from ....archives import pack_arrays, unpack_arrays
from ....errors import ChoreographyError
from ...geometry.arrays import Array

_VERSION = 1
_MOST_BYTES = 32 * 2**20


def packed(arrays: Mapping[str, Any]) -> str:
    return base64.b64encode(pack_arrays({**arrays, "version": _VERSION}, compress=True)).decode()


@contextmanager
def unpacking(text: str, what: str) -> Iterator[dict[str, Array]]:
    """Whatever goes wrong while its arrays are read is reported as damage to `what`."""
    try:
        arrays = unpack_arrays(base64.b64decode(text, validate=True), _MOST_BYTES)
        if int(arrays["version"]) > _VERSION:
            raise ChoreographyError(f"{what} is from a newer release; update Marionette Fights")
        if not all(np.isfinite(each).all() for each in arrays.values() if each.dtype.kind == "f"):
            raise ValueError("a number is not finite")
        yield arrays
    except (ValueError, KeyError, TypeError, IndexError) as error:
        raise ChoreographyError(f"{what} is damaged ({error}); remove it, and name its file instead") from error


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
