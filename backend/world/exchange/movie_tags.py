"""Says in an MP4 how its colours are stored. Before 4.4 Blender does not, and players then guess wrongly."""

import struct
from pathlib import Path

_BT709, _BT601 = 1, 6  # their numbers in ITU-T H.273
_HEADER = struct.Struct(">I4s")  # of a box: its size and its type
_LONG_HEADER = struct.Struct(">I4sQ")  # of one whose size is given as 1
# The boxes that lead to the video's description, each with the bytes between its header and its first child.
_WAY = ((b"moov", 0), (b"trak", 0), (b"mdia", 0), (b"minf", 0), (b"stbl", 0), (b"stsd", 8), (b"avc1", 0))
# Primaries, transfer curve, matrix and limited range, as those versions write them.
_COLOURS = b"nclx" + struct.pack(">HHHB", _BT709, _BT709, _BT601, 0)


def tag_colours(path: Path) -> None:
    """For an H.264 movie of Blender's. Its description comes after its pictures and sound, so those do not move."""
    movie = bytearray(path.read_bytes())
    box = _HEADER.pack(_HEADER.size + len(_COLOURS), b"colr") + _COLOURS
    place = end = 0
    for kind, preamble in _WAY:
        place = _find(movie, place, kind)
        size, _ = _HEADER.unpack_from(movie, place)
        _HEADER.pack_into(movie, place, size + len(box), kind)
        end = place + size
        place += _HEADER.size + preamble
    movie[end:end] = box
    path.write_bytes(movie)


def _find(movie: bytearray, place: int, kind: bytes) -> int:
    """The place of the next box of that type."""
    while (header := _HEADER.unpack_from(movie, place))[1] != kind:
        place += _LONG_HEADER.unpack_from(movie, place)[2] if header[0] == 1 else max(header[0], _HEADER.size)
    return place
