"""All of a body's captured takes, with what was found in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...errors import MarionetteError, suggest
from ...world.body.skeleton import Skeleton
from ..clips.found import DUCK, KICKS, KINDS, LOCOMOTION, PUNCHES, SKIP, Found
from ..rigs.normalising import normalised
from ..rigs.rig_motion import SAMPLE_RATE, RigMotion
from .captured import Captured
from .locomotion import find_locomotion
from .retargeting import retargeted
from .signals import rows_in
from .strikes import find_strikes

_SHORTEST_TAKE = 0.5  # seconds
_SHORTEST_FOUND = 0.1
_KEPT_BACK = 6  # one in so many takes of locomotion is kept out of training, to measure the result on


@dataclass(frozen=True)
class Footage:
    takes: Mapping[str, Captured]
    found: tuple[Found, ...]

    def of_kind(self, *kinds: str) -> list[Found]:
        return [each for each in self.found if each.kind in kinds]

    def take_of(self, found: Found) -> Captured:
        take = self.takes[found.take]
        return take.mirrored if found.mirrored else take

    def parted(self) -> tuple["Footage", "Footage"]:
        """What is trained on, and what is kept back. A take with any blow or stance in it is too rare to keep back."""
        rare = {each.take for each in self.found if each.kind not in (*LOCOMOTION, SKIP)}
        walked = sorted({each.take for each in self.of_kind(*LOCOMOTION)} - rare)
        kept_back = set(walked[_KEPT_BACK - 1 :: _KEPT_BACK])
        return self._only(set(self.takes) - kept_back), self._only(kept_back)

    def _only(self, names: set[str]) -> "Footage":
        takes = {name: take for name, take in self.takes.items() if name in names}
        return Footage(takes, tuple(each for each in self.found if each.take in names))


NO_FOOTAGE = Footage({}, ())


def footage_of(skeleton: Skeleton, files: Mapping[str, RigMotion], corrected: Sequence[Found] | None = None) -> Footage:
    """The takes in these `files`, by their names. What is in them is searched for, unless it has been `corrected`."""
    takes = {}
    for file, given in files.items():
        rig = _upright(given, file)
        for clip, transforms in rig.clips.items():
            name = file if len(rig.clips) == 1 else f"{file}: {clip}"
            if len(transforms) >= rows_in(_SHORTEST_TAKE):
                takes[name] = Captured(name, retargeted(skeleton, rig, clip, name))
    if corrected is None:
        return Footage(takes, tuple(each for take in takes.values() for each in _found_in(take)))
    for number, found in enumerate(corrected):
        _check(found, takes, f"found[{number}]")
    return Footage(takes, tuple(corrected))


def _upright(rig: RigMotion, file: str) -> RigMotion:
    try:
        return normalised(rig, "hunter")[0]
    except MarionetteError as error:
        raise MarionetteError(f"{file} has no pair of legs; move that file out of the folder") from error


def _found_in(take: Captured) -> list[Found]:
    """A take with blows in it is a fighter's, whose steps are no plain walk."""
    strikes = find_strikes(take)
    return strikes if any(each.kind in (*PUNCHES, *KICKS) for each in strikes) else find_locomotion(take) + strikes


def _check(found: Found, takes: Mapping[str, Captured], where: str) -> None:
    if found.take not in takes:
        raise MarionetteError(f"{where}: no take {found.take!r}; {suggest(found.take, takes)}")
    if found.kind not in KINDS:
        raise MarionetteError(f"{where}: no kind {found.kind!r}; {suggest(found.kind, KINDS)}")
    if found.rows.stop > len(takes[found.take]):
        seconds = (len(takes[found.take]) - 1) / SAMPLE_RATE
        raise MarionetteError(f"{where}: it ends after its take; write at most {seconds:.2f} seconds")
    if found.ends - found.begins < _SHORTEST_FOUND:
        raise MarionetteError(f"{where}: it lasts under {_SHORTEST_FOUND:g} seconds; let it end later than it begins")
    if found.kind in (*PUNCHES, *KICKS, DUCK) and not found.begins < (found.impact or 0.0) < found.ends:
        raise MarionetteError(f"{where}: a {found.kind} needs an `impact`; write one between its beginning and its end")
