"""A pack: the folder that holds both bodies, their actions and the trained weights. Reading it needs no torch."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from .dynamics.config import DynamicsConfig, TransformerConfig
from .errors import PackError
from .files import read_bytes, write_bytes
from .world.body.bodies import Bodies, bodies_from_json, bodies_to_json
from .world.motion.paper_features import PaperFeatures

PACK_VERSION = 1
DEFAULT_PACK = Path(__file__).resolve().parent / "packs" / "default"
MANIFEST_FILE = "pack.json"
PAINTER_FOLDER = "painter"
VIDEO_FOLDER = "video"  # the paper's video model, in an imported pack


@dataclass(frozen=True)
class Pack:
    folder: Path
    cast: Bodies
    dynamics: DynamicsConfig
    credits: tuple[str, ...] = ()
    licence: str = ""  # terms that users must be shown
    senses: PaperFeatures | None = None  # only a pack that is imported from the paper's release has them

    @property
    def painter_folder(self) -> Path:
        return self.folder / PAINTER_FOLDER


def load_pack(folder: Path | None = None) -> Pack:
    """The pack in `folder`, or the one that ships with the add-on."""
    folder = folder or DEFAULT_PACK
    path = folder / MANIFEST_FILE
    try:
        data = json.loads(read_bytes(path, "pack", PackError))
        if data["version"] > PACK_VERSION:
            raise PackError(f"{path} has version {data['version']}, newer than this release; update Marionette Fights")
        sizes = {network: TransformerConfig(**size) for network, size in data["dynamics"].items()}
        senses, terms = PaperFeatures(**data["senses"]) if data.get("senses") else None, str(data.get("licence", ""))
        return Pack(folder, bodies_from_json(data), DynamicsConfig(**sizes), tuple(data["credits"]), terms, senses)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise PackError(f"{path} is damaged ({error!r}); copy or train the pack again") from error


def save_pack(pack: Pack) -> None:
    """Writes the manifest; the trainers write the weights."""
    data = {
        "version": PACK_VERSION,
        "credits": pack.credits,
        "licence": pack.licence,
        "dynamics": asdict(pack.dynamics),
        "senses": pack.senses and asdict(pack.senses),
        **bodies_to_json(pack.cast),
    }
    write_bytes(pack.folder / MANIFEST_FILE, json.dumps(data, separators=(",", ":")).encode() + b"\n")


def check_output(output: Path) -> None:
    if output.exists() and not (output / MANIFEST_FILE).exists() and (output.is_file() or any(output.iterdir())):
        raise PackError(f"{output} exists and is not a pack; choose a new or empty folder")
