"""Simulating fights without Blender. docs/reference/scripting.md describes it. Only a pair's networks import torch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from .backend.errors import ChoreographyError, MarionetteError, explained
from .backend.pack import load_pack
from .backend.progress import Progress, silent
from .backend.world.body.actions.action import Action
from .backend.world.choreography.choreography import Choreography
from .backend.world.choreography.file import load_choreography, parse_choreography
from .backend.world.exchange.blender_process import with_files_read
from .backend.world.planner.fight_files import load_sources
from .backend.world.planner.locks import Sources
from .backend.world.report.contacts import ContactResult
from .backend.world.report.report import HitResult, Problem, Report, build_report
from .backend.world.take import take as take_files
from .backend.world.take.take import Take
from .backend.world.terrain.formats.loading import load_terrain
from .backend.world.terrain.terrain import Terrain

__all__ = [
    "Action",
    "ContactResult",
    "HitResult",
    "MarionetteError",
    "Problem",
    "Report",
    "Simulator",
    "Take",
    "Terrain",
    "load_take",
    "report",
    "save_take",
    "simulate",
]

File = str | PathLike[str]
# A choreography file, or the same fields in a dictionary. The files that a dictionary names are in the working folder.
Fight = File | Mapping[str, Any]


class Simulator:
    """A pack's networks, loaded once for any number of fights. Use it on one thread."""

    def __init__(self, pack: File | None = None, device: str = "auto") -> None:
        from .backend.loading import load_dynamics
        from .backend.simulation.snapshots import Snapshots

        self._pack = load_pack(None if pack is None else Path(pack))
        self._dynamics = load_dynamics(self._pack, device)
        self._snapshots = Snapshots()

    @property
    def actions(self) -> dict[str, list[Action]]:
        """By the body's name."""
        return {name: list(body.actions) for name, body in self._pack.kinds.items()}

    def simulate(
        self,
        fight: Fight,
        *,
        seed: int | None = None,
        terrain: Terrain | None = None,
        base: Take | None = None,
        progress: Progress = silent,
    ) -> Take:
        """`seed` and `terrain` replace the fight's own. The rows of `base` are kept up to the first that differs."""
        from .backend.simulation.simulate import simulate

        read = _Read.of(fight, terrain, self._pack.folder)
        choreography = read.choreography if seed is None else replace(read.choreography, seed=_checked(seed))
        options: dict[str, Any] = {"sources": read.sources, "base": base, "snapshots": self._snapshots}
        with explained():
            return simulate(self._dynamics, choreography, read.terrain, progress, **options)

    def variations(
        self, fight: Fight, seeds: Iterable[int], *, terrain: Terrain | None = None, progress: Progress = silent
    ) -> list[Take]:
        """A take for each seed."""
        from .backend.simulation.variations import simulate_variations

        read = _Read.of(fight, terrain, self._pack.folder)
        checked = [_checked(seed) for seed in seeds]
        if not checked:
            return []
        with explained():
            return simulate_variations(
                self._dynamics, read.choreography, read.terrain, checked, progress, sources=read.sources
            )


def simulate(fight: Fight, *, seed: int | None = None, pack: File | None = None, device: str = "auto") -> Take:
    """One fight. For several, a `Simulator` loads the networks only once."""
    return Simulator(pack, device).simulate(fight, seed=seed)


def report(take: Take) -> Report:
    """The take's measures, problems, hits and contacts."""
    return build_report(take)


def save_take(take: Take, path: File) -> None:
    take_files.save_take(take, Path(path))


def load_take(path: File) -> Take:
    return take_files.load_take(Path(path))


@dataclass(frozen=True)
class _Read:
    """A choreography with what the files that it names hold."""

    choreography: Choreography
    terrain: Terrain
    sources: Sources

    @classmethod
    def of(cls, fight: Fight, terrain: Terrain | None, pack: Path) -> "_Read":
        if isinstance(fight, Mapping):
            choreography, folder = parse_choreography(dict(fight)), Path()
        elif isinstance(fight, str | PathLike):
            choreography, folder = load_choreography(Path(fight)), Path(fight).parent
        else:
            raise ChoreographyError(f"a fight is a file's path or a dictionary, not a {type(fight).__name__}")
        if terrain is not None:
            choreography = replace(choreography, terrain=None)
        ground = terrain or load_terrain(choreography.terrain, folder)
        return cls(with_files_read(choreography, folder, pack), ground, load_sources(choreography, folder))


def _checked(seed: int) -> int:
    """By the same rule as a file's."""
    return parse_choreography({"frames": [1, 2], "seed": seed}).seed
