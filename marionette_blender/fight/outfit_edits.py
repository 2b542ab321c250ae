"""What the buttons for a fighter's weapon and clips do. An edit that cannot be played changes nothing."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...backend.errors import MarionetteError, suggest, warn
from ...backend.world.body.performers.outfit import FIRST_CLIP, Clip, Outfit, Weapon
from ...backend.world.body.performers.performer import outfitted
from ...backend.world.choreography.outfits import parse_outfit
from ..data import baking, outfits
from . import fighters, user_rigs
from .own import rig_actions, rig_clips, rig_fits
from .own.rig_imports import importing


def set_weapon(scene: Any, name: str, weapon: Weapon | None) -> None:
    """None is the body's own. One that has no length keeps the object that the fighter holds, and changes the grip."""
    entry = _entry(scene, name)
    objects = fighters.objects(entry)
    if (old := outfits.read(objects).weapon) and weapon and weapon.length is None:
        weapon = replace(old if old.length != 0 else Weapon(), two_handed=weapon.two_handed)
    change(entry, replace(outfits.read(objects), weapon=weapon))
    if not (weapon and weapon.fitted) and objects.outfit.holds_object:
        hidden = user_rigs.hide_held(scene, entry.name)
        objects.outfit.holds_object = False
        if hidden:
            warn(f"{', '.join(hidden)} is hidden, and no longer {entry.name}'s weapon")


def add_clip(
    scene: Any,
    name: str,
    action: Any,
    move: str = "",
    file: Path | None = None,
    impact: float | None = None,
    part: str | None = None,
    loop: bool = False,
) -> str:
    """Give a fighter a clip as a new move, and return the move's name.

    `action` is a Blender action, or the name of one in the scene or the `file`.
    A clip with the move's name is replaced, and its keys stay.
    """
    entry = _entry(scene, name)
    body = fighters.kind_named(entry.body)
    objects = fighters.objects(entry)
    if file:
        rig = None
        typed = getattr(action, "name", action)
        move = move or move_name(typed)  # some Blenders' importers add the armature's name to an action's
        rigs = filter(None, (user_rigs.target_of(scene, each) for each in (entry.name, *fighters.names_of(scene))))
        models = [rig_clips.rest_of(scene, each) for each in rigs]
        with importing(scene, file) as found:
            action = found.action(typed)
            title = action.name
            motion = rig_clips.read_imported(scene, body, action, found, models)
    else:
        action = _blender_action(action)
        title = action.name
        rig = rig_for(scene, objects, action)
        motion = rig_fits.read_action(scene, body, action, rig)
    outfit = outfits.read(objects)
    move = (move or move_name(title)).strip().lower()
    others = [clip for clip in outfit.clips if clip.name != move]
    identity = next(
        (clip.id for clip in outfit.clips if clip.name == move),
        max([FIRST_CLIP - 1, *(clip.id for clip in others)]) + 1,
    )
    clip = Clip(move, identity, None, title, impact, part or None, loop or None, motion.to_text())
    change(entry, replace(outfit, clips=tuple(sorted([*others, clip], key=lambda each: each.id))))
    source = objects.outfit.clips.get(clip.name) or objects.outfit.clips.add()
    source.name = clip.name
    source.action = action if rig else None
    source.rig = rig
    source.state = rig_fits.action_state(scene, action) if rig else ""
    return clip.name


def remove_clip(scene: Any, name: str, move: str) -> None:
    entry = fighters.find(scene, name)
    outfit = outfits.read(fighters.objects(entry))
    if move not in (names := [clip.name for clip in outfit.clips]):
        raise MarionetteError(
            f"{entry.name} has no clip {move!r}; {suggest(move, names) if names else 'add one first'}"
        )
    change(entry, replace(outfit, clips=tuple(clip for clip in outfit.clips if clip.name != move)))


def change(entry: Any, outfit: Outfit) -> None:
    objects, outfit = fighters.objects(entry), parse_outfit(outfit.to_json(), entry.name)
    new = outfitted(fighters.kind_named(entry.body), entry.name, fighters.scale_of(entry), outfit)
    user_rigs.check_keys(entry, new)
    outfits.write(objects, outfit)


def move_name(action: str) -> str:
    """For a Blender action of that name."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\.\d{3}$", "", action).rpartition("|")[2])
    return "_".join(re.findall(r"[^\W_]+", words)).lower()[:48]


def rig_for(scene: Any, objects: Any, action: Any) -> Any:
    """The armature that a Blender action was made for. The fighter's own comes first among equals."""
    rigs = [item for item in scene.objects if item.type == "ARMATURE"]

    def claim(rig: Any) -> tuple[float, bool, bool, bool]:
        is_own = rig == objects.target
        plays = action in baking.corrections(rig) or (is_own and action == objects.before_action)
        has_it = plays or rig_actions.has_slot(action, rig)
        return round(rig_actions.share_of(action, rig), 1), has_it, is_own, rig == objects.rig

    best = max(rigs, key=claim, default=None)
    if best is None or rig_actions.share_of(action, best) <= 0.5:
        raise MarionetteError(
            f"no armature in the scene has the bones that {action.name!r} moves; add the rig that it was made for"
        )
    return best


def _blender_action(action: Any) -> Any:
    if not isinstance(action, str):
        return action
    own = {each.name: each for each in bpy.data.actions if not each.get(baking.BAKED)}
    # Blender 4.2's glTF importer ends each name with that of its armature.
    endings = ["", *(f"_{item.name}" for item in bpy.data.objects if item.type == "ARMATURE")]
    moves = ((move_name(name.removesuffix(ending)), each) for ending in endings for name, each in own.items())
    found = own.get(action) or next((each for move, each in moves if move == move_name(action)), None)
    if found is None:
        raise MarionetteError(
            f"there is no Blender action {action!r}; {suggest(action, own) if own else 'import one first'}"
        )
    return found


def _entry(scene: Any, name: str) -> Any:
    entry = fighters.find(scene, name)
    if not fighters.takes_outfits(scene):
        raise MarionetteError(
            "this pack plays a monster and a hunter together, and neither can have another weapon or a clip; "
            "use the shipped pack, or train each with `marionette train --body`"
        )
    rig_fits.refresh_one(scene, entry)
    return entry
