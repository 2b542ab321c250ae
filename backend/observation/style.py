"""What a user chooses about a painting. It needs no torch, so Blender uses it too."""

import hashlib
import json
import math
from dataclasses import dataclass, field, fields
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import MarionetteError, PackError, suggest
from ..pack import VIDEO_FOLDER
from ..progress import gigabytes
from ..world.geometry.arrays import Array
from ..world.shots.looks import DEFAULT_LOOK
from ..world.shots.shot import View
from ..world.terrain.terrain import Terrain

EMBEDDED, STILLS, VIDEO, PAPER = "embedded", "stills", "video", "paper"
CONTROLS = ("bones", "solid", "depth", "normal", "mask")  # painters that show a control frame as it is
EXACT = ("bones", "solid", "mask")  # those whose colours are ids, which a lossy file would spoil
PAINTERS = (EMBEDDED, STILLS, VIDEO, PAPER, *CONTROLS)
PAPER_SIZE = (1280, 704)
DEFAULT_PROMPT = "a knight with a sword fights a giant reptilian monster on open ground, cinematic, daylight"
LOOKS_FOLDER = "looks"
SCENE_LOOK = "scene"  # the one look of a painter that was taught a user's scene
RESTART_FRAMES = 12  # the embedded painter begins anew on every frame whose number is a multiple of this
RELAYED_FRAMES = 5  # painted frames that a chunk of video goes on from: two of its model's latent frames
LEAD_IN = max(RESTART_FRAMES, RELAYED_FRAMES)  # frames before a range that a painter may need
_ENOUGH_BYTES = 4 * 2**20  # of a file of 10 GB, to tell it from another
MAX_GUIDANCE, MAX_CONTROL_STRENGTH = 30.0, 2.0
_SIDES, _MAX_STEPS = (16, 8192), 500
# Left out of the JSON at these values, so that earlier backends take it and earlier pictures keep their keys.
_UNSET = {"guidance": None, "control_strength": 1.0}


@dataclass(frozen=True)
class Models:
    """Hub names or folders. They are settings of a computer: neither a .blend nor a request can name one."""

    stills: str = "stable-diffusion-v1-5/stable-diffusion-v1-5"
    controlnet: str = "lllyasviel/control_v11f1p_sd15_depth"
    video: str = "Wan-AI/Wan2.1-VACE-1.3B-diffusers"
    online: bool = True
    paper: str = "Wan-AI/Wan2.2-TI2V-5B-Diffusers"  # only its VAE and text encoder; an imported pack has the rest

    def of(self, painter: str) -> tuple[str, ...]:
        return {STILLS: (self.stills, self.controlnet), VIDEO: (self.video,), PAPER: (self.paper,)}.get(painter, ())


@dataclass(frozen=True)
class Style:
    painter: str = EMBEDDED
    look: str = ""  # one of the pack's, in place of a `reference`
    prompt: str = ""
    negative_prompt: str = ""
    seed: int = 0
    steps: int = 0  # of denoising; 0 for the model's usual number
    size: tuple[int, int] | None = None  # None for about as many pixels as the model is trained at
    reference: Array | None = field(default=None, compare=False)  # (H, W, 3) uint8
    guidance: float | None = None  # towards the prompt: None for the model's usual amount, and 1 or less for none
    control_strength: float = 1.0  # how firmly the depth frames hold the stills and the video painter

    def __post_init__(self) -> None:
        if self.painter not in PAINTERS:
            raise MarionetteError(f"no painter {self.painter!r}; {suggest(str(self.painter), PAINTERS)}")
        if not all(isinstance(getattr(self, each.name), each.type) for each in fields(self) if each.type in (str, int)):  # type: ignore[arg-type]
            raise MarionetteError("a painter's setting has the wrong type; names and prompts are text")
        if not 0 <= self.steps <= _MAX_STEPS or not 0 <= self.seed < 2**63:
            raise MarionetteError(f"the steps must be from 0 to {_MAX_STEPS}, and the seed not negative")
        if self.size and not (
            len(self.size) == 2 and all(type(n) is int and _SIDES[0] <= n <= _SIDES[1] for n in self.size)
        ):
            raise MarionetteError(f"a picture's width and height must be whole numbers from {_SIDES[0]} to {_SIDES[1]}")
        if self.guidance is not None:
            object.__setattr__(self, "guidance", _amount("guidance", self.guidance, MAX_GUIDANCE))
        strength = _amount("control strength", self.control_strength, MAX_CONTROL_STRENGTH)
        object.__setattr__(self, "control_strength", strength)
        picture = self.reference
        if picture is not None and not (picture.shape[2:] == (3,) and picture.dtype == "uint8" and picture.size):
            raise MarionetteError("the reference is not an 8-bit RGB picture; save it as a PNG")

    def size_for(self, aspect: float, pixels: int) -> tuple[int, int]:
        """Width and height: those chosen or else, for a camera's `aspect`, even numbers that make about `pixels`."""
        height = math.sqrt(pixels / (aspect := min(max(aspect, 0.1), 10.0)))
        return self.size or (2 * round(height * aspect / 2), 2 * round(height / 2))

    def to_json(self) -> dict[str, Any]:
        settings = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "reference"}
        return {name: value for name, value in settings.items() if (name, value) not in _UNSET.items()}

    @classmethod
    def from_json(cls, data: dict[str, Any], reference: Array | None = None) -> "Style":
        return cls(**{**data, "size": tuple(data["size"]) if data.get("size") else None, "reference": reference})


def painter_digest(style: Style, models: Models, painter_folder: Path) -> bytes:
    """Of everything but the geometry that decides a picture. What the chosen painter ignores is left out."""
    ignored = {
        EMBEDDED: ("prompt", "negative_prompt", "steps", "guidance", "control_strength"),
        STILLS: ("look",),
        VIDEO: ("look",),
        PAPER: ("control_strength",),
    }
    settings = {name: value for name, value in style.to_json().items() if name not in ignored.get(style.painter, ())}
    digest = hashlib.sha256(json.dumps([style.painter, style.size] if style.painter in CONTROLS else settings).encode())
    digest.update(json.dumps(models.of(style.painter)).encode())
    if style.reference is not None and style.painter in (EMBEDDED, VIDEO, PAPER):
        digest.update(style.reference.tobytes())
    patterns = ("*.safetensors", f"{LOOKS_FOLDER}/*.json") if style.painter in (EMBEDDED, PAPER) else ()
    for file in (file for pattern in patterns for file in sorted(painter_folder.glob(pattern))):
        digest.update(_file_digest(file, file.stat().st_mtime_ns))
    for weights in painter_folder.with_name(VIDEO_FOLDER).glob("*.safetensors") if style.painter == PAPER else ():
        digest.update(_file_digest(weights, weights.stat().st_mtime_ns, _ENOUGH_BYTES))
    return digest.digest()


def picture_key(painter: bytes, terrain: Terrain, view: View) -> str:
    return hashlib.sha256(painter + terrain.digest.encode() + view.to_bytes()).hexdigest()[:32]


def describe_needs(needs: dict[str, Any], size: tuple[int, int] | None = None) -> str:
    """With `size`, for pictures of that width and height. An earlier backend's answer has no pixels or licences."""
    memory, free, offloads = needs["memory_bytes"], needs["free_bytes"], bool(needs["offload"])
    if size and needs.get("pixels"):
        memory += needs["pixel_bytes"] * (size[0] * size[1] - needs["pixels"])
        offloads = needs["can_offload"] and memory > free
    download = f"{gigabytes(needs['download_bytes'])} to download" if needs["download_bytes"] else "nothing to download"
    costs = f"{download}; about {gigabytes(memory)} of memory, of {gigabytes(free)} free"
    costs += ", so parts of it will wait outside the graphics card" * offloads
    terms = [f"Licence of {model}: {name or 'not stated'} ({page})" for model, name, page in needs.get("licences", ())]
    return "\n".join([costs, *terms])


def chain_start(frame: int) -> int:
    return frame - frame % RESTART_FRAMES


def look_names(painter_folder: Path) -> list[str]:
    """The first is the default."""
    return _looks(painter_folder, ".json") or _looks(painter_folder, ".png")


def look_file(painter_folder: Path, name: str, suffix: str) -> Path:
    """Of the default look, if `name` is empty. A look is a ".png" in version 1 of a painter, and a ".json" in 2."""
    if not (names := _looks(painter_folder, suffix)):
        raise PackError(f"the painter in {painter_folder} has no looks; give it a reference picture")
    if name and name not in names:
        raise MarionetteError(f"no look {name!r}; {suggest(name, names)}")
    return painter_folder / LOOKS_FOLDER / f"{name or names[0]}{suffix}"


def _looks(painter_folder: Path, suffix: str) -> list[str]:
    names = sorted(path.stem for path in (painter_folder / LOOKS_FOLDER).glob(f"*{suffix}"))
    return sorted(names, key=lambda name: (name != SCENE_LOOK, name != DEFAULT_LOOK))


def _amount(name: str, value: object, most: float) -> float:
    """Rounded, so that Blender's single-precision 0.6 and a command's 0.6 paint the same picture."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= most:
        raise MarionetteError(f"the {name} must be a number from 0 to {most:g}, not {value!r}")
    return round(float(value), 4)


@lru_cache(maxsize=64)
def _file_digest(path: Path, changed: int, most: int = -1) -> bytes:
    with path.open("rb") as file:
        return hashlib.sha256(file.read(most)).digest()
