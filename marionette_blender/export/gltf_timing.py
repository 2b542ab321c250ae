"""Retimes an exported glTF. Blender's exporter gets fractional frame rates wrong: it plays 23.976 fps at 24.024."""

import json
import struct
from pathlib import Path
from urllib.parse import unquote

import numpy as np

_JSON_START, _CHUNK_HEADER = 20, 8  # bytes, in a .glb


def stretch_time(path: Path, factor: float) -> None:
    """Multiply every key's time, in a .glb or in a .gltf and the buffer beside it."""
    data, is_binary = path.read_bytes(), path.suffix == ".glb"
    end = _JSON_START + struct.unpack_from("<I", data, 12)[0] if is_binary else len(data)
    gltf = json.loads(data[_JSON_START * is_binary : end])
    beside = None if is_binary else path.with_name(unquote(gltf["buffers"][0]["uri"]))
    buffer = bytearray(beside.read_bytes() if beside else data[end + _CHUNK_HEADER :])

    for number in {sampler["input"] for animation in gltf["animations"] for sampler in animation["samplers"]}:
        accessor = gltf["accessors"][number]
        offset = gltf["bufferViews"][accessor["bufferView"]].get("byteOffset", 0) + accessor.get("byteOffset", 0)
        times = np.frombuffer(buffer, "<f4", accessor["count"], offset)
        times *= factor
        accessor["min"], accessor["max"] = [float(times.min())], [float(times.max())]

    text = json.dumps(gltf, separators=(",", ":")).encode()
    if beside:
        beside.write_bytes(buffer)
        path.write_bytes(text)
        return
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + data[end : end + _CHUNK_HEADER] + buffer
    path.write_bytes(data[:8] + struct.pack("<I", 12 + len(chunks)) + chunks)
