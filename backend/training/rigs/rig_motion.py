"""An artist's rig and its clips as plain arrays: what Blender hands to the trainer."""

from dataclasses import dataclass

import numpy as np

from ...world.geometry.arrays import Array

SAMPLE_RATE = 30  # samples per second
ROOT_BONE = "marionette root"  # added to a rig that is fitted automatically


@dataclass(frozen=True)
class Surface:
    """The meshes that a rig moves, at rest."""

    vertices: Array
    triangles: Array
    weights: Array  # (V, B)


@dataclass(frozen=True)
class RigMotion:
    """Positions are in the state's axes and the file's units."""

    bones: tuple[str, ...]
    heads: Array  # (B, 3) at rest
    clips: dict[str, Array]  # (F, B, 3, 4): each bone's transform from its rest pose into the world
    parents: tuple[int, ...] = ()  # -1 for none
    surface: Surface | None = None

    def to_arrays(self) -> dict[str, Array]:
        return {
            "bones": np.array(self.bones),
            "heads": self.heads,
            "parents": np.array(self.parents, int),
            **(vars(self.surface) if self.surface else {}),
            "clips": np.array(list(self.clips), str),
            **{f"clip_{index}": transforms for index, transforms in enumerate(self.clips.values())},
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "RigMotion":
        clips = {str(name): arrays[f"clip_{index}"] for index, name in enumerate(arrays["clips"])}
        surface = Surface(*(arrays[name] for name in Surface.__annotations__)) if "weights" in arrays else None
        return cls(tuple(map(str, arrays["bones"])), arrays["heads"], clips, tuple(arrays["parents"].tolist()), surface)
