"""A terrain file, and what the file itself may not say about its axes and size."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TerrainSource:
    file: str
    up: str | None = None  # default: the file type's own convention
    size: tuple[float, ...] | None = None
    height: float | None = None
