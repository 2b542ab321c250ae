"""Retimes an exported glTF. Blender's exporter gets fractional frame rates wrong: it plays 23.976 fps at 24.024."""

from pathlib import Path

import numpy as np

from ...backend.world.exchange.gltf import read_gltf, write_gltf


def stretch_time(path: Path, factor: float) -> None:
    """Multiply every key's time, in a .glb or in a .gltf and the buffer beside it."""
    gltf = read_gltf(path)
    animations, views = gltf.fields.get("animations", ()), gltf.fields.get("bufferViews", ())
    for number in {sampler["input"] for animation in animations for sampler in animation["samplers"]}:
        accessor = gltf.fields["accessors"][number]
        offset = views[accessor["bufferView"]].get("byteOffset", 0) + accessor.get("byteOffset", 0)
        times = np.frombuffer(gltf.buffer, "<f4", accessor["count"], offset)
        times *= factor
        accessor["min"], accessor["max"] = [float(times.min())], [float(times.max())]
    write_gltf(path, gltf)
