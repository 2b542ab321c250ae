"""Reads a fighter's `rig`, `weapon`, `shield` and `clips`."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Any

from ...errors import ChoreographyError
from ..body.actions.action import FREE, LOOP_ROLES
from ..body.performers.outfit import FIRST_CLIP, LONGEST_NAME, UNARMED, Clip, Outfit, Shield, Weapon
from .checked_json import checked
from .schema import OUTFIT


def parse_outfit(data: Any, where: str) -> Outfit:
    try:
        return outfit_from(checked(data, OUTFIT, where), where)
    except ValueError as error:
        raise ChoreographyError(str(error)) from None


def outfit_from(fields: dict[str, Any], where: str) -> Outfit:
    """Build the outfit from a fighter's checked `fields`, and remove from them the fields that it uses."""
    weapon = fields.pop("weapon", {})
    shield = fields.pop("shield", False)
    for name, given in (("weapon", weapon), ("shield", shield)):
        if isinstance(given, dict) and "object" in given and "file" not in given:
            raise ChoreographyError(f"{where}.{name}: it has an `object` but no `file`; name the file that has it")
    listed = fields.pop("clips", ())
    clips: list[Clip] = []
    unused = (each for each in count(FIRST_CLIP) if each not in {clip.get("id") for clip in listed})
    for place, clip in enumerate(listed):
        own = {**clip, "name": clip["name"].strip().lower(), "id": clip.get("id") or next(unused)}
        clips.append(_checked_clip(Clip(**own), clips, f"{where}.clips[{place}]"))
    held = Weapon(**weapon) if weapon else None
    if weapon is None:  # an explicit null, whereas a missing field leaves the body its own weapon
        held = UNARMED
    only_clips = fields.pop("only_clips", False)
    all_clips = fields.pop("all_clips", False)
    if all_clips is True and "rig" not in fields:
        raise ChoreographyError(f"{where}.all_clips: it has no `rig` to take them from; give it one, or name a file")
    if only_clips and not all_clips and not any(clip.role for clip in clips):
        raise ChoreographyError(f"{where}.only_clips: none of its clips has a `role`; give them roles, or remove this")
    return Outfit(
        rig=fields.pop("rig", None),
        fitted_rig=fields.pop("fitted_rig", None),
        weapon=held,
        clips=tuple(clips),
        shield=_shield_from(shield),
        only_clips=only_clips,
        all_clips=all_clips,
    )


def _shield_from(given: bool | dict[str, Any]) -> Shield | None:
    if isinstance(given, dict):
        return Shield(**given)
    return Shield() if given else None


def with_files(outfit: Outfit, renamed: Callable[[str], str]) -> Outfit:
    def own(file: str | None) -> str | None:
        return file and renamed(file)

    weapon = outfit.weapon and replace(outfit.weapon, file=own(outfit.weapon.file))
    shield = outfit.shield and replace(outfit.shield, file=own(outfit.shield.file))
    clips = tuple(replace(clip, file=own(clip.file)) for clip in outfit.clips)
    all_clips = (
        renamed(outfit.all_clips) if outfit.all_clips and isinstance(outfit.all_clips, str) else outfit.all_clips
    )
    return replace(outfit, rig=own(outfit.rig), weapon=weapon, shield=shield, clips=clips, all_clips=all_clips)


def _checked_clip(clip: Clip, others: list[Clip], where: str) -> Clip:
    if not (clip.name.isprintable() and 0 < len(clip.name) <= LONGEST_NAME) or clip.name in (FREE, "any"):
        raise ChoreographyError(f"{where}: a move cannot be called {clip.name[:60]!r}; give it another name")
    for other in (other for other in others if clip.name == other.name or clip.id == other.id):
        raise ChoreographyError(f"{where}: it has the name or the id of the clip {other.name!r}; change that")
    if clip.loop and (clip.impact is not None or clip.part):
        raise ChoreographyError(f"{where}: an attack cannot loop; remove `loop`, or its `impact` and `part`")
    if clip.role not in (None, "attack") and (clip.impact is not None or clip.part):
        raise ChoreographyError(f"{where}: only an attack has an `impact` and a `part`; remove those, or its `role`")
    if clip.role and clip.loop is not None and clip.loop != (clip.role in LOOP_ROLES):
        does = "loops" if clip.role in LOOP_ROLES else "plays once"
        raise ChoreographyError(f"{where}: a clip with the role {clip.role!r} {does}; remove its `loop`")
    return clip
