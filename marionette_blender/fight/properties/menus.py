"""Menus of the pack's and the scene's things. Keys store an item's number, so the numbers are a file format."""

import contextlib
from typing import Any

import bpy

from ....backend.errors import MarionetteError
from ....backend.observation.style import look_names
from ....backend.world.body.actions.action import FLY, FREE
from ....backend.world.body.bodies import Body
from ....backend.world.body.clip_names import KEYED
from ....backend.world.choreography.choreography import BOTH, NEAREST, REACTIONS, Hit
from ....backend.world.planner.hits import reaction_to
from ...data.rigs import shown_name
from ...props import prop_list
from ...service.preferences import current_pack
from .. import fighters

FREE_NUMBER = 0  # an action's key stores its id + 1
ANY = "any"  # a hit's attack, part or reaction that is left open; its stored number is 0
NO_PROP = " none"  # no prop's name begins with a space

_REACTION_WORDS = {
    "flinch": ("Flinch", "The target flinches just after the blow"),
    "guard": ("Guard", "The target has its guard up for the blow"),
    "miss": ("Near Miss", "The whole swing passes just clear of the target"),
    "stagger": ("Stagger", "The target is driven back some steps"),
    "knock_down": ("Knock Down", "The target falls, and gets up again"),
    "parry": ("Parry", "The target meets the blow with its weapon on this frame, and throws it aside"),
    "death": ("Death", "The target falls, and stays down"),
    "none": ("No Reaction", "The blow lands, and the target goes on with what it is doing"),
}
ROLE_WORDS = {
    KEYED: ("Keyed Only", "A free fighter never chooses it"),
    "idle": ("Idle", "A loop, for standing"),
    "travel": ("Travel", "A loop with steps. Its feet set its speed, and paths use it too"),
    "guard": ("Guard", "A loop, for standing with the guard up"),
    "turn": ("Turn", "Turns on the spot"),
    "attack": ("Attack", "Strikes, and can be keyed as a hit"),
    "dodge": ("Dodge", "Gets out of the way, as far as its hips travel"),
    "display": ("Display", "A taunt or a roar"),
    "reaction": ("Reaction", "Answers a blow. The first is the flinch, and the second the stagger"),
    "fall": ("Fall", "Is knocked down"),
    "rise": ("Rise", "Gets up from the ground"),
    "death": ("Death", "Falls, and stays down"),
    FLY: ("Fly", "A loop of the wings, for position keys in the air"),
}

Items = list[tuple[str, str, str, int]]
_items: dict[tuple[Any, ...], Items] = {}  # Blender keeps pointers into the items of a dynamic enum


def title(name: str) -> str:
    return name.replace("_", " ").title()


def _body(handle: Any, opponent: bool = False) -> Body | None:
    try:
        if (entry := fighters.owner_of(handle.id_data)) is None:
            return None if opponent else fighters.kind_named(handle.body)
        if opponent:
            entry = fighters.opponent_of(entry, handle.target if handle.hit_on == NEAREST else handle.hit_on)
        return entry and fighters.body_of(entry)
    except MarionetteError:
        return None  # a menu cannot report; Simulate does


def _kept(items: Items) -> Items:
    return _items.setdefault(tuple(items), items)


def action_items(handle: Any, context: Any) -> Items:
    items = [(FREE, "Free", "The model chooses", FREE_NUMBER)]
    for action in body.actions if (body := _body(handle)) else ():
        playing = "Holds until the next key" if action.loops else f"Plays once, for {action.seconds:.1f} s"
        items.append((action.name, title(action.name), playing, action.id + 1))
    return _kept(items)


def attack_items(handle: Any, context: Any) -> Items:
    attacks = body.actions.with_role("attack") if (body := _body(handle)) else []
    return _kept([(ANY, "None", "No attack is chosen", 0), *((a.name, title(a.name), "", a.id + 1) for a in attacks)])


def part_items(handle: Any, context: Any) -> Items:
    items = [(ANY, "Any Part", "Whatever is nearest", 0)]
    parts = parts_of(target) if (target := _body(handle, opponent=True)) else {}
    return _kept([*items, *((name, title(name), "", joint) for name, joint in parts.items())])


def parts_of(target: Body) -> dict[str, int]:
    """The joints that a hit can be aimed at."""
    return {target.skeleton.names[joint]: joint for joint in target.skeleton.flesh.tolist()}


def reactions_of(target: Body) -> list[str]:
    """Those that it has an action for."""
    known = []
    for name in REACTIONS:
        with contextlib.suppress(MarionetteError):
            reaction_to(Hit(0, "", "", reaction=name), target)
            known.append(name)
    return known


def reaction_items(handle: Any, context: Any) -> Items:
    known = reactions_of(target) if (target := _body(handle, opponent=True)) else []
    keyed = [(name, *_REACTION_WORDS[name], REACTIONS.index(name) + 1) for name in known]
    return _kept([(ANY, "Free Reaction", "The force of the blow, or the target's keys, decide", 0), *keyed])


def target_items(handle: Any, context: Any) -> Items:
    return _kept([(NEAREST, "Nearest Enemy", "It turns to whoever presses it", 0), *_others(handle)])


def victim_items(handle: Any, context: Any) -> Items:
    return _kept([(NEAREST, "Its Target", "Its keyed target, or the enemy that starts nearest", 0), *_others(handle)])


def other_items(note: Any, context: Any) -> Items:
    return _kept([(ANY, "Nobody", "No fighter is chosen", 0), *_others(note)])


def prop_items(owner: Any, context: Any) -> Items:
    """`owner` is a handle's settings, or one of its notes."""
    fighter = fighters.owner_of(owner.id_data)
    entries = fighter.id_data.marionette.props if fighter else ()
    named = ((prop_list.name_of(entry), entry.number) for entry in entries)
    return _kept([(NO_PROP, "No Prop", "No prop is chosen", 0), *((name, name, "", number) for name, number in named)])


def held_joints(body: Body) -> list[str]:
    """What is usually pinned: hands, feet and the jaw."""
    names = body.skeleton.names
    jaws = [name for name in names if name.startswith("jaw")][-1:]
    return [*(names[arm.end] for arm in body.skeleton.arms), *(names[leg.foot] for leg in body.skeleton.legs), *jaws]


def own_joint_items(note: Any, context: Any, typed: str) -> list[str]:
    body = _body(note.id_data.marionette)
    return list(dict.fromkeys((*held_joints(body), *body.skeleton.names[1:]))) if body else []


def own_part_items(note: Any, context: Any, typed: str) -> list[str]:
    body = _body(note.id_data.marionette)
    return list(parts_of(body)) if body else []


def selected_part_items(settings: Any, context: Any, typed: str) -> list[str]:
    try:
        return list(parts_of(fighters.body_of(fighters.find(settings.id_data, settings.id_data.marionette.fighter))))
    except MarionetteError:
        return []


def other_joint_items(note: Any, context: Any, typed: str) -> list[str]:
    try:
        return list(fighters.body_of(fighters.find(bpy.context.scene, note.on)).skeleton.names[1:])
    except MarionetteError:
        return []


def range_items(owner: Any, context: Any) -> Items:
    """`owner` belongs to a scene, or is an operator."""
    scene = _scene_of(owner)
    every = "Both" if len(fighters.listed(scene)) == 2 else "All"
    return _kept([(BOTH, every, "Every fighter", 0), *map(_item, fighters.entries(scene))])


def fighter_items(owner: Any, context: Any) -> Items:
    """Numbered by place, and so not for storing."""
    return _kept([(*_item(entry)[:3], place) for place, entry in enumerate(fighters.listed(_scene_of(owner)))])


def team_items(fighter: Any, context: Any, typed: str) -> list[str]:
    return sorted({entry.team for entry in fighters.listed(fighter.id_data)} - {""})


def _scene_of(owner: Any) -> Any:
    return owner.id_data if isinstance(getattr(owner, "id_data", None), bpy.types.Scene) else bpy.context.scene


def _others(handle: Any) -> Items:
    own = fighters.owner_of(handle.id_data)
    return [_item(entry) for entry in fighters.entries(own.id_data) if entry != own] if own else []


def _item(entry: Any) -> tuple[str, str, str, int]:
    return entry.name, shown_name(entry.name) + " (removed)" * entry.removed, "", entry.number


def body_items(settings: Any, context: Any, typed: str) -> list[str]:
    try:
        return sorted(current_pack().kinds)
    except MarionetteError:
        return []


def look_items(settings: Any, context: Any, typed: str) -> list[str]:
    try:
        return look_names(current_pack().painter_folder)
    except MarionetteError:
        return []
