"""Work on many rows at once: the state of several fights, or the frames of a long one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrays import Array

_CHUNK = 256


@dataclass(frozen=True, eq=False)
class Rows:
    """A dataclass of arrays, and of other `Rows`, whose first axis runs over fights. They are never written to."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(each[0].joined(each) if isinstance(each[0], Rows) else np.concatenate(each) for each in columns))

    def __getitem__(self, rows: slice | Array) -> Self:
        return type(self)(*[value[rows] for value in vars(self).values()])

    def split(self, count: int) -> list[Self]:
        return [self] if count == 1 else [self[row : row + 1] for row in range(count)]


def chunks(count: int) -> list[slice]:
    """Runs of rows that are short enough for their intermediate results to stay in the processor's cache."""
    return [slice(start, min(start + _CHUNK, count)) for start in range(0, count, _CHUNK)]
