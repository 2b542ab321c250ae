"""What the buttons for a fighter's weapon, shield and clips do. An edit that cannot be played changes nothing."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...backend.errors import MarionetteError, suggest, warn
from ...backend.world.body.actions.action import LOOP_ROLES
from ...backend.world.body.performers.outfit import ANY_PART, FIRST_CLIP, Clip, Outfit, Shield, Weapon
from ...backend.world.body.performers.performer import outfitted
from ...backend.world.body.rigs.libraries import Library, free_name
from ...backend.world.choreography.outfits import parse_outfit
from ...backend.world.exchange.true_rest import RestPose
from ..data import baking, held, outfits
from . import fighters, user_rigs
from .fight_objects import in_scene
from .own import rig_actions, rig_clips, rig_fits, rig_libraries, rig_shields
from .own.rig_imports import importing


def set_weapon(scene: Any, name: str, weapon: Weapon | None, is_new: bool = False) -> None:
    """None is the body's own.

    Unless it `is_new`, one that has no length keeps what the fighter holds, and changes its grip and its kind.
    """
    entry = _entry(scene, name)
    objects = fighters.objects(entry)
    if (old := outfits.read(objects).weapon) and weapon and weapon.length is None and not is_new:
        weapon = replace(old if old.length != 0 else Weapon(), two_handed=weapon.two_handed, kind=weapon.kind)
    change(entry, replace(outfits.read(objects), weapon=weapon))
    if not (weapon and weapon.fitted) and objects.outfit.holds_object:
        hidden = user_rigs.hide_held(scene, entry.name)
        objects.outfit.holds_object = False
        if hidden:
            warn(f"{', '.join(hidden)} is hidden, and no longer {entry.name}'s weapon")


def set_shield(scene: Any, name: str, has_shield: bool) -> None:
    """Give the fighter a generated shield, or none. An object that was its shield is hidden."""
    entry = _entry(scene, name)
    objects = fighters.objects(entry)
    change(entry, replace(outfits.read(objects), shield=Shield() if has_shield else None))
    if item := rig_shields.attached(scene, objects):
        for each in (item, *item.children_recursive):
            each.hide_viewport = each.hide_render = True
        warn(f"{item.name} is hidden, and no longer {entry.name}'s shield")
    objects.outfit.holds_shield = False
    rig_fits.accept(scene, objects)
    show_shield(scene, name)


def attach_shield(scene: Any, name: str, item: Any) -> None:
    """Put an object on the fighter's free forearm, with its bulge outwards and its wider end up."""
    entry = _entry(scene, name)
    objects = fighters.objects(entry)
    if not held.can_be_held(item):
        raise MarionetteError(f"{entry.name} cannot carry that; select a shield's object")
    item.hide_viewport = item.hide_render = False
    bpy.context.view_layer.update()
    place = rig_shields.on_arm(scene, item)
    before = outfits.read(objects)
    change(entry, replace(before, shield=Shield(fitted=rig_shields.fitted(item, place).to_text())))
    try:
        rig_shields.attach(scene, entry, item, place)
    except MarionetteError:
        outfits.write(objects, before)
        raise
    objects.outfit.state = "old"
    rig_fits.refresh_one(scene, entry)
    show_shield(scene, name)


def show_shield(scene: Any, name: str) -> None:
    """Show the shield that the fighter has now, without waiting for a take."""
    entry = fighters.find(scene, name)
    if fighters.outfit_of(entry).shield:
        rig_shields.show(scene, fighters.objects(entry), fighters.body_of(entry))
    else:
        rig_shields.remove_stand_ins(fighters.objects(entry))


def add_clip(
    scene: Any,
    name: str,
    action: Any,
    move: str = "",
    file: Path | None = None,
    impact: float | None = None,
    part: str | None = None,
    loop: bool = False,
    role: str | None = None,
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
        # Some Blenders' importers add the armature's name to an action's.
        move = move or free_name(move_name(typed), fighters.body_of(entry), [])
        models = _rest_poses(scene, entry)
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
    move = (move or free_name(move_name(title), fighters.body_of(entry), [])).strip().lower()
    is_new = move not in [clip.name for clip in outfit.clips]
    if is_new and move in [each.name for each in fighters.body_of(entry).actions]:
        raise MarionetteError(f"{entry.name} has an action called {move!r} already; give the clip another name")
    others = [clip for clip in outfit.clips if clip.name != move]
    identity = next(
        (clip.id for clip in outfit.clips if clip.name == move),
        max([FIRST_CLIP - 1, *(clip.id for clip in others)]) + 1,
    )
    clip = Clip(move, identity, None, title, impact, part or None, loop or None, motion.to_text(), role)
    change(entry, _with_clips(outfit, sorted([*others, clip], key=lambda each: each.id)))
    _follow(scene, objects, clip.name, action if rig else None, rig)
    return clip.name


def add_all_clips(scene: Any, name: str, rig: Any = None, file: Path | None = None) -> Library:
    """Give a fighter all the Blender actions of an armature, by default its own, or of a `file`, with suggested roles.

    Those that it has already stay as they are.
    """
    entry = _entry(scene, name)
    body = fighters.kind_named(entry.body)
    objects = fighters.objects(entry)
    if file:
        models = _rest_poses(scene, entry)
        with importing(scene, file) as found:
            motions = rig_libraries.from_file(scene, body, found, models)
    else:
        rig = rig or user_rigs.target_of(scene, entry.name)
        if getattr(rig, "type", None) != "ARMATURE" or not in_scene(scene, rig):
            raise MarionetteError(f"{entry.name} has no rig of yours; give it one, or choose an armature or a file")
        motions = rig_libraries.from_scene(scene, body, rig)
    outfit = outfits.read(objects)
    library = rig_libraries.library_for(body, entry.name, fighters.scale_of(entry), outfit, motions)
    change(entry, _with_clips(outfit, [*outfit.clips, *library.clips]))
    actions = {} if file else rig_libraries.actions_of(rig)
    for clip in library.clips:
        _follow(scene, objects, clip.name, actions.get(clip.action or ""), None if file else rig)
    return library


def set_role(scene: Any, name: str, move: str, role: str | None) -> None:
    """Without a role a clip is only keyed. It then goes on looping, or striking, as it did."""
    entry = _entry(scene, name)
    outfit = outfits.read(fighters.objects(entry))
    old = _clip_named(entry, outfit, move)
    if role is None and old.role == "attack":
        new = replace(old, role=None, part=old.part or ANY_PART)
    elif role is None:
        new = replace(old, role=None, loop=True if old.role in LOOP_ROLES else old.loop)
    elif role == "attack":
        new = replace(old, role=role, loop=None)
    else:
        new = replace(old, role=role, loop=None, impact=None, part=None)
    change(entry, _with_clips(outfit, [new if clip is old else clip for clip in outfit.clips]))


def set_only_clips(scene: Any, name: str, on: bool) -> None:
    entry = _entry(scene, name)
    outfit = outfits.read(fighters.objects(entry))
    if on and not any(clip.role for clip in outfit.clips):
        raise MarionetteError(f"none of {entry.name}'s clips has a role; add its actions, or give a clip a role")
    change(entry, replace(outfit, only_clips=bool(on)))


def remove_clip(scene: Any, name: str, move: str) -> None:
    entry = fighters.find(scene, name)
    outfit = outfits.read(fighters.objects(entry))
    gone = _clip_named(entry, outfit, move)
    change(entry, _with_clips(outfit, [clip for clip in outfit.clips if clip is not gone]))


def remove_all_clips(scene: Any, name: str) -> None:
    entry = fighters.find(scene, name)
    change(entry, _with_clips(outfits.read(fighters.objects(entry)), []))


def change(entry: Any, outfit: Outfit) -> None:
    objects, outfit = fighters.objects(entry), parse_outfit(outfit.to_json(), entry.name)
    kind = fighters.kind_named(entry.body)
    new = outfitted(kind, entry.name, fighters.scale_of(entry), outfit, fighters.has_props(entry.id_data))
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


def _clip_named(entry: Any, outfit: Outfit, move: str) -> Clip:
    clips = {clip.name: clip for clip in outfit.clips}
    if move not in clips:
        remedy = suggest(move, clips) if clips else "add one first"
        raise MarionetteError(f"{entry.name} has no clip {move!r}; {remedy}")
    return clips[move]


def _with_clips(outfit: Outfit, clips: list[Clip]) -> Outfit:
    """Only Own Clips goes off with the last clip that has a role."""
    return replace(outfit, clips=tuple(clips), only_clips=outfit.only_clips and any(clip.role for clip in clips))


def _follow(scene: Any, objects: Any, move: str, action: Any, rig: Any) -> None:
    """Remember where in the scene a clip comes from, so that it is read again when that changes."""
    source = objects.outfit.clips.get(move) or objects.outfit.clips.add()
    source.name = move
    source.action = action
    source.rig = rig
    source.state = rig_fits.action_state(scene, action) if action else ""


def _rest_poses(scene: Any, entry: Any) -> list[RestPose]:
    """Of the fighters' own rigs, that of `entry` first."""
    rigs = (user_rigs.target_of(scene, each) for each in (entry.name, *fighters.names_of(scene)))
    return [rig_clips.rest_of(scene, each) for each in rigs if each]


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
