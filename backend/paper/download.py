"""A download of the release: its terms, where its files lie, and where a missing one comes from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..archives import unpack_arrays
from ..errors import PackError, TerrainError
from ..files import read_bytes
from ..world.geometry.arrays import Array
from ..world.terrain.formats.chunks import Chunks, chunk_files, read_chunks

HUB = "huggingface.co/AlayaLab/Marionette"
LICENCE = (
    "The weights, seeds and terrain of the paper (arXiv 2608.14530) are for non-commercial research only, and may not "
    f"be redistributed. So is a pack made from them. Their authors' full terms are at {HUB}."
)
CREDIT = "Imported from the release of the authors of arXiv 2608.14530"
SEEDS, SKELETONS = "data/seeds", "dynamics/data/skeleton"
VIDEO_WEIGHTS = "weights/observation/diffusion_pytorch_model.safetensors"
VIDEO_CONFIG = "weights/observation/config.json"
EXAMPLE_FILE, TERRAIN_FOLDER = "example.json", "terrain"  # in the imported pack
_WEIGHTS = "weights/"


def origin(name: str) -> str:
    if name == VIDEO_CONFIG:
        return "huggingface.co/alibaba-pai/Wan2.2-Fun-5B-Control"
    if name.startswith(_WEIGHTS):
        return f"{HUB}, where it is {name.removeprefix(_WEIGHTS)}"
    if name.startswith("expected/"):
        return "a run of the authors' code on these inputs"
    return "the authors' code release, which arXiv 2608.14530 links to"


@dataclass(frozen=True)
class Release:
    folder: Path

    def __post_init__(self) -> None:
        if not self.folder.is_dir():
            raise PackError(f"there is no folder {self.folder}; give the one that holds weights, data and dynamics")

    def find(self, name: str) -> Path | None:
        """Weights may also lie as the hub has them, without a folder of their own."""
        paths = (self.folder / each for each in (name, name.removeprefix(_WEIGHTS)))
        return next((path for path in paths if path.is_file()), None)

    def require(self, *names: str) -> None:
        if missing := [name for name in names if not self.find(name)]:
            raise PackError(self.lacks(*missing))

    def lacks(self, *names: str) -> str:
        return f"{self.folder} lacks " + "; and ".join(f"{name}: get it from {origin(name)}" for name in names)

    @contextmanager
    def reading(self, name: str) -> Iterator[Path]:
        """Whatever is wrong with the file's content is reported with its name and origin."""
        self.require(name)
        path = self.find(name) or Path()
        try:
            yield path
        except (
            ValueError,
            KeyError,
            IndexError,
            TypeError,
            AttributeError,
            EOFError,
            OSError,
            RecursionError,
        ) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).strip().partition("\n")[0]
            raise PackError(f"{path} is damaged or incomplete ({cause}); get it again from {origin(name)}") from error

    @contextmanager
    def arrays(self, name: str) -> Iterator[dict[str, Array]]:
        with self.reading(name) as path:
            yield unpack_arrays(read_bytes(path, "file", PackError))

    def chunk_files(self, stage: int) -> list[Path]:
        return chunk_files(self.folder / terrain_folder(stage))

    def chunks(self, stage: int) -> Chunks:
        if not (files := self.chunk_files(stage)):
            raise PackError(self.lacks(f"{terrain_folder(stage)}/c_*.bin"))
        try:
            return read_chunks(files)
        except TerrainError as error:
            raise PackError(f"{error}. It comes from {origin(terrain_folder(stage))}") from error


def terrain_folder(stage: int) -> str:
    return f"data/terrain/stage_{stage}"


def scratch_of(pack: Path) -> Path:
    """Where an import builds it."""
    return pack.resolve().parent / f".marionette-importing-{pack.resolve().name}"
