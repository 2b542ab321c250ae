"""A pack: a folder of bodies with their trained weights, and a painter. Reading it needs no torch."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from .errors import PackError
from .files import read_bytes, write_bytes
from .networks.bodies.config import BodyConfig, NetworkSize
from .networks.pair.config import DynamicsConfig, TransformerConfig
from .networks.pair.paper.features import PaperFeatures
from .world.body.bodies import Bodies, Body, bodies_digest, bodies_from_json, bodies_to_json, body_from_json
from .world.choreography.checked_json import decoded
from .world.choreography.choreography import Choreography
from .world.choreography.fighters import cast_from

PACK_VERSION = 3
DEFAULT_PACK = Path(__file__).resolve().parent / "packs" / "default"
MANIFEST_FILE = "pack.json"
PAINTER_FOLDER = "painter"
VIDEO_FOLDER = "video"  # the paper's video model, in an imported pack
BODIES_FOLDER = "bodies"
BODY_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")  # it names files too


@dataclass(frozen=True)
class TrainedBody:
    """A body that has networks of its own."""

    body: Body
    config: BodyConfig
    credit: str


@dataclass(frozen=True)
class Pack:
    folder: Path
    cast: Bodies  # the monster and the hunter that the pair's networks play together
    dynamics: DynamicsConfig
    credits: tuple[str, ...] = ()
    licence: str = ""  # terms that users must be shown
    senses: PaperFeatures | None = None  # only a pack that is imported from the paper's release has them
    bodies: Mapping[str, TrainedBody] = field(default_factory=dict)

    @property
    def kinds(self) -> dict[str, Body]:
        """Every body that a fighter can have."""
        return {body.name: body for body in self.cast} | {name: each.body for name, each in self.bodies.items()}

    @property
    def digest(self) -> str:
        return bodies_digest(tuple(self.kinds.values()))

    def cast_of(self, choreography: Choreography) -> Bodies:
        return cast_from(choreography, {name: each.body for name, each in self.bodies.items()}, self.cast)

    def weights_of(self, body: str) -> Path:
        return self.folder / BODIES_FOLDER / f"{body}.safetensors"

    @property
    def painter_folder(self) -> Path:
        return self.folder / PAINTER_FOLDER

    @property
    def files(self) -> list[Path]:
        return pack_files(self.folder)


def pack_files(folder: Path) -> list[Path]:
    """Its manifest, weights and painter. Users may keep takes and pictures of their own beside those."""
    patterns = (
        MANIFEST_FILE,
        "*.safetensors",
        *(f"{each}/**/*" for each in (BODIES_FOLDER, PAINTER_FOLDER, VIDEO_FOLDER)),
    )
    return [path for pattern in patterns for path in folder.glob(pattern) if path.is_file()]


def load_pack(folder: Path | None = None) -> Pack:
    """The pack in `folder`, or the one that ships with the add-on."""
    folder = folder or DEFAULT_PACK
    path = folder / MANIFEST_FILE
    try:
        data = decoded(read_bytes(path, "pack", PackError))
        if data["version"] > PACK_VERSION:
            raise PackError(f"{path} has version {data['version']}, newer than this release; update Marionette Fights")
        sizes = {network: TransformerConfig(**size) for network, size in data["dynamics"].items()}
        senses = PaperFeatures(**data["senses"]) if data.get("senses") else None
        licence = str(data.get("licence", ""))
        bodies = {name: _load_body(folder, name) for name in data.get("bodies", ())}
        cast = bodies_from_json(data)
        return Pack(folder, cast, DynamicsConfig(**sizes), tuple(data["credits"]), licence, senses, bodies)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise PackError(f"{path} is damaged ({error!r}); copy or train the pack again") from error


def _load_body(folder: Path, name: str) -> TrainedBody:
    if not BODY_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is no name for a body")
    path = folder / BODIES_FOLDER / f"{name}.json"
    try:
        data = decoded(read_bytes(path, "body", PackError))
        config = BodyConfig(**{network: NetworkSize(**size) for network, size in data["networks"].items()})
        body = replace(body_from_json(name, data["body"]), rival_girth=float(data["rival_girth"]))
        return TrainedBody(body, config, str(data["credit"]))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise PackError(f"{path} is damaged ({error!r}); copy or train the pack again") from error


def save_pack(pack: Pack) -> None:
    """Writes the manifest alone. The trainers write the weights, and `save_body` a body's description."""
    data = {
        "version": PACK_VERSION if pack.bodies else 1,  # an earlier release still reads a pack of the pair alone
        **({"bodies": list(pack.bodies)} if pack.bodies else {}),
        "credits": pack.credits,
        "licence": pack.licence,
        "dynamics": asdict(pack.dynamics),
        "senses": pack.senses and asdict(pack.senses),
        **bodies_to_json(pack.cast),
    }
    _write_json(pack.folder / MANIFEST_FILE, data)


def save_body(pack: Pack, name: str) -> None:
    trained = pack.bodies[name]
    data = {
        "credit": trained.credit,
        "networks": asdict(trained.config),
        "rival_girth": trained.body.rival_girth,
        "body": json.loads(trained.body.described),
    }
    _write_json(pack.folder / BODIES_FOLDER / f"{name}.json", data)


def is_pack(folder: Path) -> bool:
    return (folder / MANIFEST_FILE).exists()


def _write_json(path: Path, data: object) -> None:
    write_bytes(path, json.dumps(data, separators=(",", ":")).encode() + b"\n")


def check_output(output: Path) -> None:
    if output.exists() and not is_pack(output) and (output.is_file() or any(output.iterdir())):
        raise PackError(f"{output} exists and is not a pack; choose a new or empty folder")
