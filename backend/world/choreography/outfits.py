"""Reads a fighter's `rig`, `weapon` and `clips`."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Any

from ...errors import ChoreographyError
from ..body.actions import FREE
from ..body.performers.outfit import FIRST_CLIP, UNARMED, Clip, Outfit, Weapon
from .checked_json import checked
from .schema import OUTFIT

_LONGEST_NAME = 48


def parse_outfit(data: Any, where: str) -> Outfit:
    try:
        return outfit_from(checked(data, OUTFIT, where), where)
    except ValueError as error:
        raise ChoreographyError(str(error)) from None


def outfit_from(fields: dict[str, Any], where: str) -> Outfit:
    """Build the outfit from a fighter's checked `fields`, and remove from them the fields that it uses."""
    weapon = fields.pop("weapon", {})
    if weapon and "object" in weapon and "file" not in weapon:
        raise ChoreographyError(f"{where}.weapon: it has an `object` but no `file`; name the file that has it")
    listed = fields.pop("clips", ())
    clips: list[Clip] = []
    unused = (each for each in count(FIRST_CLIP) if each not in {clip.get("id") for clip in listed})
    for place, clip in enumerate(listed):
        own = {**clip, "name": clip["name"].strip().lower(), "id": clip.get("id") or next(unused)}
        clips.append(_checked_clip(Clip(**own), clips, f"{where}.clips[{place}]"))
    held = Weapon(**weapon) if weapon else None
    if weapon is None:  # an explicit null, whereas a missing field leaves the body its own weapon
        held = UNARMED
    return Outfit(fields.pop("rig", None), fields.pop("fitted_rig", None), held, tuple(clips))


def with_files(outfit: Outfit, renamed: Callable[[str], str]) -> Outfit:
    def own(file: str | None) -> str | None:
        return file and renamed(file)

    weapon = outfit.weapon and replace(outfit.weapon, file=own(outfit.weapon.file))
    clips = tuple(replace(clip, file=own(clip.file)) for clip in outfit.clips)
    return replace(outfit, rig=own(outfit.rig), weapon=weapon, clips=clips)


def _checked_clip(clip: Clip, others: list[Clip], where: str) -> Clip:
    if not (clip.name.isprintable() and 0 < len(clip.name) <= _LONGEST_NAME) or clip.name in (FREE, "any"):
        raise ChoreographyError(f"{where}: a move cannot be called {clip.name[:60]!r}; give it another name")
    for other in (other for other in others if clip.name == other.name or clip.id == other.id):
        raise ChoreographyError(f"{where}: it has the name or the id of the clip {other.name!r}; change that")
    if clip.loop and (clip.impact is not None or clip.part):
        raise ChoreographyError(f"{where}: an attack cannot loop; remove `loop`, or its `impact` and `part`")
    return clip
