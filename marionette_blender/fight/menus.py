"""The menus whose items come from the pack. Keys store an item's number, so the numbers are a file format."""

from typing import Any

from ...backend.errors import MarionetteError
from ...backend.observation.style import look_names
from ...backend.world.body.actions import FREE
from ...backend.world.body.bodies import Body
from ...backend.world.choreography.choreography import REACTIONS
from ...backend.world.state import BODIES
from ..service.preferences import current_pack

FREE_NUMBER = 0  # an action's key stores its id + 1
ANY = "any"  # a hit's attack, part or reaction that is left open; its stored number is 0

Items = list[tuple[str, str, str, int]]
_items: dict[tuple[Any, ...], Items] = {}  # Blender keeps pointers into the items of a dynamic enum


def title(name: str) -> str:
    return name.replace("_", " ").title()


def _body(handle: Any, opponent: bool = False) -> Body | None:
    try:
        return current_pack().cast[BODIES.index(handle.body) ^ opponent]
    except (MarionetteError, ValueError):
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
    return [name for name in REACTIONS if name != "guard" or target.actions.with_role("guard")]


def reaction_items(handle: Any, context: Any) -> Items:
    known = reactions_of(target) if (target := _body(handle, opponent=True)) else []
    words = {
        "flinch": ("Flinch", "The target flinches just after the blow"),
        "guard": ("Guard", "The target has its guard up for the blow"),
        "miss": ("Near Miss", "The whole swing passes just clear of the target"),
    }
    keyed = [(name, *words[name], REACTIONS.index(name) + 1) for name in known]
    return _kept([(ANY, "Free Reaction", "The model, or the target's keys, decide", 0), *keyed])


def look_items(settings: Any, context: Any, typed: str) -> list[str]:
    try:
        return look_names(current_pack().painter_folder)
    except MarionetteError:
        return []
