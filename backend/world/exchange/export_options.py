"""What an export is to hold, and what the engines' presets choose."""

from dataclasses import dataclass

from ...errors import MarionetteError, suggest

GLTF, USD = (".glb", ".gltf"), (".usd", ".usda", ".usdc")
FORMATS = (*GLTF, ".fbx", ".bvh", *USD)
Z_UP = (*USD, ".blend")  # the others are written Y up
PRESETS = {"none": ".glb", "unity": ".fbx", "unreal": ".fbx", "godot": ".glb"}  # and the suffix that each suggests


@dataclass(frozen=True)
class ExportOptions:
    preset: str = "none"
    separate: bool = False  # a file for each fighter
    in_place: bool = False
    with_camera: bool = False
    with_terrain: bool = False
    with_events: bool = False
    frames: tuple[int, int] | None = None  # None for the whole take
    at_markers: bool = False  # a clip from each timeline marker to the next
    handles: int = 0  # frames to add before and after each clip
    all_bones: bool = False  # also controls and mechanisms

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise MarionetteError(f"no preset {self.preset!r}; {suggest(self.preset, PRESETS)}")
        if self.handles < 0:
            raise MarionetteError(f"handles cannot be {self.handles} frames long; give 0 or more")
        if self.in_place and (self.with_camera or self.with_terrain):
            raise MarionetteError("bodies that stay in place do not fit a camera or terrain; leave those out")

    def splits(self, suffix: str) -> bool:
        """The engines take one skeleton from a file, and BVH holds one."""
        return self.separate or self.preset != "none" or suffix == ".bvh"
