"""Keeps a fighter's rig, weapon and clips in the .blend, as they were last read."""

import json
from collections import OrderedDict
from typing import Any

from ...backend.errors import ChoreographyError
from ...backend.world.body.performers.outfit import NO_OUTFIT, Outfit
from ...backend.world.body.performers.packed import digest
from ...backend.world.choreography.outfits import parse_outfit

_KEPT_IN_MEMORY = 64
_known: OrderedDict[str, Outfit] = OrderedDict()  # by digest, since every menu asks


def read(objects: Any) -> Outfit:
    if not (key := objects.outfit.digest):
        return NO_OUTFIT
    if key not in _known:
        try:
            _known[key] = parse_outfit(json.loads(objects.outfit.stored), "the fighter")
        except ValueError as error:
            raise ChoreographyError(
                "a fighter's stored rig is damaged; remove the fighter, and add it again"
            ) from error
        while len(_known) > _KEPT_IN_MEMORY:
            _known.popitem(last=False)
    return _known[key]


def write(objects: Any, outfit: Outfit) -> None:
    text = json.dumps(outfit.to_json()) if outfit != NO_OUTFIT else ""
    if (key := text and digest(text)) != objects.outfit.digest:
        objects.outfit.stored, objects.outfit.digest = text, key
    for place, name in reversed(list(enumerate(objects.outfit.clips.keys()))):
        if name not in [clip.name for clip in outfit.clips]:
            objects.outfit.clips.remove(place)


def replace(objects: Any, outfit: Outfit) -> None:
    """With a choreography's. A rig or a weapon that the fighter has in the scene is read again, and overrules it."""
    if (old := read(objects)) != outfit:
        objects.outfit.state, objects.outfit.holds_object = "", False
        objects.outfit.holds_shield = False
        for clip in (clip for clip in outfit.clips if clip not in old.clips and clip.name in objects.outfit.clips):
            objects.outfit.clips.remove(objects.outfit.clips.find(clip.name))
        write(objects, outfit)
