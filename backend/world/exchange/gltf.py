"""Opens and saves a glTF with one buffer, as Blender writes it: a .glb, or a .gltf with its .bin."""

import json
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

_FILE, _CHUNK = struct.Struct("<4sII"), struct.Struct("<I4s")  # magic, version and length; length and type


@dataclass(frozen=True)
class Gltf:
    fields: dict[str, Any]
    buffer: bytearray


def read_gltf(path: Path) -> Gltf:
    """Read a .glb, or a .gltf with its .bin. Raise ValueError if any of it is missing."""
    data = path.read_bytes()
    if path.suffix.lower() == ".glb":
        start = _FILE.size + _CHUNK.size
        if len(data) < start or _FILE.unpack_from(data) != (b"glTF", 2, len(data)):
            raise ValueError("it is not as long as its header says")
        end = start + _CHUNK.unpack_from(data, _FILE.size)[0]
        fields = json.loads(data[start:end])
        buffer = data[end + _CHUNK.size :]
    else:
        fields = json.loads(data)
        buffer = _buffer_file(path, fields).read_bytes() if fields.get("buffers") else b""
    if len(buffer) < sum(each["byteLength"] for each in fields.get("buffers", ())):
        raise ValueError("its buffer is cut short")
    return Gltf(fields, bytearray(buffer))


def write_gltf(path: Path, gltf: Gltf) -> None:
    text = json.dumps(gltf.fields, separators=(",", ":")).encode()
    if path.suffix.lower() == ".glb":
        text += b" " * (-len(text) % 4)
        chunks = [(b"JSON", text), (b"BIN\0", bytes(gltf.buffer))]
        body = b"".join(_CHUNK.pack(len(chunk), kind) + chunk for kind, chunk in chunks if chunk)
        path.write_bytes(_FILE.pack(b"glTF", 2, _FILE.size + len(body)) + body)
        return
    if gltf.buffer:
        _buffer_file(path, gltf.fields).write_bytes(gltf.buffer)
    path.write_bytes(text)


def _buffer_file(path: Path, fields: dict[str, Any]) -> Path:
    return path.with_name(unquote(fields["buffers"][0]["uri"]))
