"""Pretrained models: where their files are, what fetching and running them takes, and where they go in memory."""

import json
import math
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import huggingface_hub as hub
import psutil
import safetensors
import torch
from huggingface_hub import constants
from huggingface_hub import errors as hub_errors
from huggingface_hub.utils import tqdm as hub_bar

from ..errors import ModelError
from ..files import write_bytes
from ..progress import Progress, gigabytes

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_SETTINGS = (".json", ".txt", ".model")
# Needed besides the weights, whatever the picture's size. It holds one tile of Wan's VAE, which peaks at 1.4 GB.
WORKING_BYTES = 2 * 2**30
_FULL_SIZE_BYTES = 2 * 2**30  # of weights; a smaller model is narrower than those measured, and works in less memory
_HALF = ".fp16"


class Licence(NamedTuple):
    model: str
    name: str  # as the model's card gives it; empty if it gives none
    page: str  # the model's page on the hub, which has the terms


@dataclass(frozen=True)
class ModelFiles:
    """The files of one model that painting needs. Only safetensors weights count: other formats can run code."""

    name: str
    sizes: dict[str, int]  # bytes, by path
    missing: tuple[str, ...] = ()  # those still to be downloaded
    folder: Path | None = None
    revision: str | None = None
    parts: tuple[str, ...] = ()  # the components, if not all of them
    parameters: dict[str, int] = field(default_factory=dict)  # by path, as the hub's copies of the files have them
    licence: Licence | None = None  # of a model that was looked up on the hub

    @property
    def variant(self) -> str | None:
        return "fp16" if any(_HALF in name for name in self.sizes) else None

    @property
    def download_bytes(self) -> int:
        return sum(self.sizes[name] for name in self.missing)

    @property
    def weight_files(self) -> list[str]:
        return [name for name in self.sizes if name.endswith(".safetensors")]

    def weight_bytes(self, dtype: torch.dtype) -> dict[str, int]:
        """Per component, once loaded. A VAE counts as float32, in which Wan's and Stable Diffusion XL's decode."""
        parts: dict[str, int] = {}
        for name in self.weight_files:
            component = str(PurePosixPath(name).parent)
            part, precision = f"{self.name}/{component}", torch.float32 if component == "vae" else dtype
            parts[part] = parts.get(part, 0) + self._count(name) * precision.itemsize
        return parts

    def _count(self, name: str) -> int:
        """A file's parameters. Its size alone is a last resort, because its name need not tell its precision."""
        if name in self.parameters:
            return self.parameters[name]
        if self.folder and name not in self.missing:
            return _parameters(self.folder / name)
        return self.sizes[name] // (2 if _HALF in name else 4)


@dataclass(frozen=True)
class Needs:
    download_bytes: int
    memory_bytes: int
    free_bytes: int  # on the device
    offload: str  # "", "model" (one component on the device at a time) or "layers"
    pixels: int = 0  # of the picture that `memory_bytes` is for
    pixel_bytes: float = 0.0  # what each further pixel adds to it
    can_offload: bool = False
    licences: tuple[Licence, ...] = ()  # of the models that are still to be downloaded


def find_model(name: str, online: bool, is_pipeline: bool = True, parts: Sequence[str] = ()) -> ModelFiles:
    """`name` is a folder or a hub name. A model that is whole in the hub's cache needs no network.

    With `parts`, only those components of a pipeline count.
    """
    folder, marker = Path(name).expanduser(), "model_index.json" if is_pipeline else "config.json"
    if folder.is_dir():
        return _needed(name, _sizes_in(folder), marker, folder, parts)
    if not _HUB_NAME.fullmatch(name):
        raise ModelError(f"there is no model folder {name}; give a diffusers folder, or a hub name such as owner/model")
    if (record := _record(name)).is_file():
        known = json.loads(record.read_bytes())
        if known.get("parts", []) == list(parts) and all(
            (Path(known["folder"]) / file).is_file() for file in known["sizes"]
        ):
            return ModelFiles(name, known["sizes"], (), Path(known["folder"]))
    if not online:
        raise ModelError(f"{name} has not been downloaded, and going online is off; allow it, or choose a model folder")
    with _asking_the_hub(name):
        info = hub.model_info(name, files_metadata=True, timeout=15)
    files = _needed(name, {each.rfilename: each.size or 0 for each in info.siblings or ()}, marker, None, parts)
    cached = {file: hub.try_to_load_from_cache(name, file, revision=info.sha) for file in files.sizes}
    with _asking_the_hub(name):  # this reads only the start of each file
        headers = [hub.parse_safetensors_file_metadata(name, file, revision=info.sha) for file in files.weight_files]
    counts = [sum(header.parameter_count.values()) for header in headers]
    return replace(
        files,
        missing=tuple(file for file, path in cached.items() if not isinstance(path, str)),
        revision=info.sha,
        parts=tuple(parts),
        parameters=dict(zip(files.weight_files, counts, strict=True)),
        licence=_licence(name, info.card_data),
    )


def fetch(files: ModelFiles, progress: Progress) -> Path:
    """The model's folder, once all that is missing has been downloaded."""
    if files.folder:
        return files.folder
    cache = Path(constants.HF_HUB_CACHE)
    free = shutil.disk_usage(next(each for each in (cache, *cache.parents) if each.exists())).free
    if free < files.download_bytes:
        raise ModelError(
            f"{files.name} needs {gigabytes(files.download_bytes)} in {cache}, which has {gigabytes(free)}; "
            "free some space, or set HF_HOME"
        )
    done, total, stage = 0, max(files.download_bytes, 1), f"Downloading {gigabytes(files.download_bytes)}"

    class Bar(hub_bar):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **{**options, "disable": True})

        def update(self, n: float | None = 1) -> None:
            nonlocal done
            done += int(n or 0)
            progress(stage, min(done / total, 1.0))

    with _asking_the_hub(files.name), _without_xet():
        for file in files.sizes:
            path = Path(hub.hf_hub_download(files.name, file, revision=files.revision, tqdm_class=Bar))
    folder = path.parents[len(PurePosixPath(file).parts) - 1]
    write_bytes(
        _record(files.name), json.dumps({"folder": str(folder), "sizes": files.sizes, "parts": files.parts}).encode()
    )
    return folder


def needs_of(
    models: Sequence[ModelFiles],
    device: torch.device,
    dtype: torch.dtype,
    working: int = WORKING_BYTES,
    pixels: int = 0,
    pixel_bytes: float = 0.0,
) -> Needs:
    """Besides its weights, a model takes `working` bytes, and `pixel_bytes` for each of a picture's `pixels`."""
    parts = [size for files in models for size in files.weight_bytes(dtype).values()]
    free = torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else free_memory()
    share, can_offload = min(sum(parts) / _FULL_SIZE_BYTES, 1.0), device.type == "cuda"
    besides = round(share * (working + pixels * pixel_bytes))
    memory, offload = sum(parts) + besides, ""
    if can_offload and memory > free:
        offload = "model" if max(parts) + besides <= free else "layers"
    download = sum(files.download_bytes for files in models)
    licences = tuple(files.licence for files in models if files.licence and files.download_bytes)
    return Needs(download, memory, free, offload, pixels, share * pixel_bytes, can_offload, licences)


def require_memory(needs: Needs, device: torch.device) -> None:
    """What a graphics card has no room for waits in the computer's own memory. The picture stays on the card."""
    memory = needs.memory_bytes - (needs.pixels * needs.pixel_bytes if needs.offload else 0)
    if (needs.offload or device.type != "cuda") and memory > free_memory():
        raise ModelError(
            f"the model needs about {gigabytes(memory)} of memory, and {gigabytes(free_memory())} is free; "
            "close other programs, or choose a smaller picture, a smaller model or the embedded painter"
        )


def place(pipeline: Any, needs: Needs, device: torch.device) -> None:
    pipeline.set_progress_bar_config(disable=True)
    if needs.offload:
        pipeline.vae.enable_tiling()
        (pipeline.enable_model_cpu_offload if needs.offload == "model" else pipeline.enable_sequential_cpu_offload)(
            device=device
        )
    else:
        pipeline.to(device)


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, AttributeError, safetensors.SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"cannot load the model {name} ({cause}); check that it is whole, and in diffusers' format"
        ) from error


def free_memory() -> int:
    return psutil.virtual_memory().available


def _sizes_in(folder: Path) -> dict[str, int]:
    files = (*folder.glob("*"), *folder.glob("*/*"))
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in files if path.is_file()}


def _needed(name: str, sizes: dict[str, int], marker: str, folder: Path | None, parts: Sequence[str]) -> ModelFiles:
    """A pipeline keeps each component in a folder. Half-precision weights are taken if every component has them."""
    depth = int(marker != "config.json")
    own = [file for file in sizes if file.count("/") == depth and not file.startswith(".")]
    own = [file for file in own if not parts or file.partition("/")[0] in parts]
    if lacking := set(parts) - {file.partition("/")[0] for file in own}:
        raise ModelError(f"the model {name} has no {min(lacking)}; choose one in diffusers' format that has")
    weights = [file for file in own if re.search(r"model(\.fp16)?(-\d+-of-\d+)?\.safetensors$", file)]
    if marker not in sizes or not weights:
        absent = "safetensors weights" if marker in sizes else marker
        raise ModelError(f"the model {name} has no {absent}; choose one in diffusers' format, with safetensors weights")
    halves = [file for file in weights if _HALF in file]
    half = {PurePosixPath(file).parent for file in halves} == {PurePosixPath(file).parent for file in weights}
    settings = [file for file in own if file.endswith(_SETTINGS) and (half or _HALF not in file)]
    chosen = [marker, *settings, *(file for file in weights if (file in halves) == half)]
    return ModelFiles(name, {file: sizes[file] for file in chosen}, (), folder)


def _licence(name: str, card: Any) -> Licence:
    """A licence of the model's own is given as "other", with its name beside it. A card may also list several."""
    given = (card.license_name or card.license or "") if card else ""
    return Licence(name, given if isinstance(given, str) else ", ".join(given), f"{constants.ENDPOINT}/{name}")


@contextmanager
def _without_xet() -> Iterator[None]:
    """Xet reports from threads of its own, where a cancel cannot stop it, and counts each byte on two bars."""
    before, constants.HF_HUB_DISABLE_XET = constants.HF_HUB_DISABLE_XET, True
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_XET = before


def _record(name: str) -> Path:
    """Notes which files a finished download had, so that an interrupted one is not mistaken for it."""
    return Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}" / "marionette_fights.json"


def _parameters(path: Path) -> int:
    with loading(str(path)), safetensors.safe_open(path, "pt") as file:
        return sum(math.prod(file.get_slice(name).get_shape()) for name in file.keys())  # noqa: SIM118


@contextmanager
def _asking_the_hub(name: str) -> Iterator[None]:
    try:
        yield
    except hub_errors.GatedRepoError as error:
        raise ModelError(f"{name} is gated; accept its licence on the hub and run: hf auth login") from error
    except hub_errors.SafetensorsParsingError as error:
        raise ModelError(f"the hub's copy of {name} has a damaged weights file; choose another model") from error
    except hub_errors.RepositoryNotFoundError as error:
        raise ModelError(f"the hub has no model {name}, and no folder has that name; check the spelling") from error
    except Exception as error:
        # The hub's client has changed its HTTP library between versions, so errors are told by where they come from.
        if not isinstance(error, OSError) and not type(error).__module__.startswith(("http", "huggingface_hub")):
            raise
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(
            f"cannot download {name} ({cause}); check the network and the disk, or choose a model folder"
        ) from error
