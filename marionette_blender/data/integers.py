"""Seeds and ids have 32 bits. Blender's integers have a sign, so those from 2³¹ up are stored as negative ones."""

_RANGE = 2**32


def to_stored(number: int) -> int:
    return (number + _RANGE // 2) % _RANGE - _RANGE // 2


def from_stored(stored: int) -> int:
    return stored % _RANGE
