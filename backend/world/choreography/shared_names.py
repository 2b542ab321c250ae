"""Files as a take names them. People share takes, so no name says where a file lies on this computer."""

from dataclasses import replace
from pathlib import Path, PureWindowsPath

from ...files import named_in
from ...user_folder import known_places, remember_place
from ..body.performers.outfit import Outfit
from .choreography import Choreography
from .outfits import with_files


def shared_name(typed: str) -> str:
    """A relative name as it is, and of any other only the last part. Windows' rules know both kinds of separator."""
    path = PureWindowsPath(typed)
    return path.name if path.anchor else typed


def with_shared_names(choreography: Choreography) -> Choreography:
    """Those of its terrain, its locks and its props, whose contents a take holds itself."""
    terrain = choreography.terrain and replace(choreography.terrain, file=shared_name(choreography.terrain.file))
    locks = tuple(replace(lock, take=shared_name(lock.take)) for lock in choreography.locks)
    props = tuple(replace(prop, file=prop.file and shared_name(prop.file)) for prop in choreography.props)
    return replace(choreography, terrain=terrain, locks=locks, props=props)


def remembered(outfit: Outfit, typed: dict[str, str]) -> Outfit:
    """An outfit that has been read, under its shared names. `typed` has the name that was given for each full one."""
    shared = with_files(outfit, lambda file: shared_name(typed[file]))
    for full, name in zip(outfit.files, shared.files, strict=True):
        remember_place(_mark(shared, name), Path(full))
    return shared


def place_of(outfit: Outfit, name: str, folder: Path | None) -> Path:
    """Where one of its files is: where this computer read it, or else in the `folder` of the file that names it."""
    nearby = [named_in(folder or Path(), each).resolve() for each in (name, PureWindowsPath(name).name)]
    known = known_places(_mark(outfit, name))
    choices = (*(each for each in nearby if each in known), *known, *filter(Path.is_file, nearby))
    return next(iter(choices), nearby[0])


def _mark(outfit: Outfit, name: str) -> str:
    """The name with what was read from that file, so that another file of the same name is not taken for it."""
    weapon = outfit.weapon
    if name == outfit.rig:
        return f"{name} {outfit.fitted_rig}"
    if weapon and name == weapon.file:
        return f"{name} {weapon.fitted}"
    if outfit.shield and name == outfit.shield.file:
        return f"{name} {outfit.shield.fitted}"
    return f"{name} {next((clip.motion for clip in outfit.clips if clip.file == name), None)}"
