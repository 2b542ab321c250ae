"""Sorts the files of a folder into one rig with its named clips, and the uncut takes beside it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from ...errors import MarionetteError
from ...world.geometry.arrays import Array
from ..rigs.rig_motion import SAMPLE_RATE, RigMotion

SUFFIXES = (".blend", ".glb", ".gltf", ".fbx", ".bvh")
CREDIT_FILE = "credit.txt"
MOST_FILES = 2000
_LONGEST_CLIP = 10.0  # seconds. A longer one is an uncut take
_SAME_REST = 1e-3  # of the rig's size


class Sorted(NamedTuple):
    rig_file: str
    rig: RigMotion
    takes: dict[str, RigMotion]  # by file


def files_in(folder: Path) -> list[Path]:
    """Those that may hold a rig, at any depth. Hidden ones, such as the copies that macOS leaves, are passed over."""
    found = [path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and path.is_file()]
    files = [path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts)]
    if not files:
        raise MarionetteError(f"{folder} has no {', '.join(SUFFIXES)} file; put the rig and its takes there, unpacked")
    if len(files) > MOST_FILES:
        raise MarionetteError(f"{folder} has {len(files)} files, and a body learns from {MOST_FILES} at most")
    return sorted(files, key=lambda path: path.relative_to(folder).as_posix())


def sorted_files(files: Mapping[str, RigMotion], folder: Path) -> Sorted:
    """The rig is the file with a mesh, and then with the most clips. Short clips on that same rig join its own."""
    rig_file = max(files, key=lambda name: (files[name].surface is not None, len(files[name].clips)))
    rig = files[rig_file]
    if rig.surface is None and len(rig.clips) < 2:
        raise MarionetteError(f"{folder} has takes, but no rig; add a file with the body's mesh or its named clips")
    clips: dict[str, Array] = {}
    takes = {}
    for name in sorted(files, key=lambda each: each != rig_file):
        own = files[name]
        is_same_rig = _is_same_rig(own, rig)
        short = {clip: each for clip, each in own.clips.items() if is_same_rig and _is_short(each)}
        for clip, transforms in short.items():
            named = PurePosixPath(name).stem if len(own.clips) == 1 else clip  # an exporter names every one alike
            clips[f"{named} ({name})" if named in clips else named] = transforms
        if uncut := {clip: each for clip, each in own.clips.items() if clip not in short}:
            takes[name] = replace(own, clips=uncut)
    if not clips:
        raise MarionetteError(f"{folder / rig_file} has only uncut takes; add a short clip of the body standing")
    return Sorted(rig_file, replace(rig, clips=clips), takes)


def _is_short(transforms: Array) -> bool:
    return len(transforms) <= _LONGEST_CLIP * SAMPLE_RATE


def _is_same_rig(one: RigMotion, other: RigMotion) -> bool:
    return one.bones == other.bones and np.abs(one.heads - other.heads).max() <= _SAME_REST * np.ptp(other.heads)
