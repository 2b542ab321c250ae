"""State that is kept per fight, in a form that lets several fights step through the same arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .rotations import Array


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
