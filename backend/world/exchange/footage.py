"""Footage: a folder of what Blender has read of a scene's shots, from which the backend makes an editor's files."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ...archives import unpack_arrays
from ..shots.shot import Shot
from .sound import Sound

USUAL_HANDLES, MOST_HANDLES = 8, 240  # frames
TIMELINE_FILE, CUT_FILE, CUT_SOUND_FILE = "edit.otio", "cut.mp4", "cut.wav"  # among the editor's files
SOUND_FILE = "sound.wav"  # in the footage's folder, if the scene has sound. It begins on the first frame
STYLE_FILE = "style.npz"  # there too, if the add-on has chosen how to paint
_INDEX_FILE = "footage.json"


@dataclass(frozen=True)
class FilmedShot:
    camera: str  # its name
    first: int  # the scene frames that the cut shows
    last: int
    head: int  # frames of handle before those
    tail: int  # and after them
    files: list[str]  # which hold the geometry of all its frames, in order

    @property
    def frames(self) -> range:
        """Those of its movie, which includes the handles."""
        return range(self.first - self.head, self.last + self.tail + 1)

    def pieces(self, folder: Path) -> Iterator[Shot]:
        for name in self.files:
            yield Shot.from_arrays(unpack_arrays((folder / name).read_bytes()))


@dataclass(frozen=True)
class Footage:
    name: str  # of the timeline
    fps: float
    seed: int  # the take's
    shots: list[FilmedShot]  # in order, and without gaps
    events: list[dict[str, Any]]  # as in an export's events file
    inputs: list[str]  # the paths of the files that the scene uses, which no output may replace

    @property
    def frames(self) -> range:
        return range(self.shots[0].first, self.shots[-1].last + 1)

    def save(self, folder: Path) -> None:
        (folder / _INDEX_FILE).write_text(json.dumps(asdict(self)))

    @classmethod
    def load(cls, folder: Path) -> "Footage":
        fields = json.loads((folder / _INDEX_FILE).read_bytes())
        shots = [FilmedShot(**each) for each in fields.pop("shots")]
        return cls(shots=shots, **fields)


def movie_name(number: int) -> str:
    """Return the name of a shot's movie. Shots count from 1, and no text of the user's becomes part of a path."""
    return f"shot_{number:03}.mp4"


def outputs_of(source: Path) -> list[str]:
    """Return the names of the editor's files that the footage in the folder `source` gives."""
    movies = [movie_name(number + 1) for number in range(len(Footage.load(source).shots))]
    sounds = [CUT_SOUND_FILE] if (source / SOUND_FILE).exists() else []
    return [TIMELINE_FILE, CUT_FILE, *movies, *sounds]


def leftovers(folder: Path, footage: Footage) -> list[str]:
    """Return a warning if the editor's folder still holds movies of an earlier edit that had more shots."""
    name = movie_name(len(footage.shots) + 1)
    if not (folder / name).exists():
        return []
    return [f"{name} and any later shots in {folder} are of an earlier edit, and the timeline does not use them"]


def sound_in(folder: Path) -> Sound | None:
    path = folder / SOUND_FILE
    return Sound.from_wav(path.read_bytes()) if path.exists() else None
