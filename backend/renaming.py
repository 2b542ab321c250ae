"""Gives one of a pack's actions another name. Keys in a .blend store its id, so they keep their meaning."""

import re
from dataclasses import replace

from .errors import MarionetteError, suggest
from .pack import Pack, save_pack
from .world.body.actions.action import FREE, numbered
from .world.body.actions.action_set import ActionSet
from .world.body.bodies import Body
from .world.state import BODIES

_NAME = re.compile(r"[^\W\d]\w{0,39}")


def renamed(pack: Pack, body: str, action: str, name: str) -> Body:
    """Return the body with one action given this `name`. `action` is its present name or its number."""
    if body not in BODIES:
        raise MarionetteError(f"no body {body!r}; {suggest(body, BODIES)}")
    if not pack.senses:
        raise MarionetteError(f"{pack.folder} is not an imported pack; name a trained pack's moves before training")
    own = pack.cast[BODIES.index(body)]
    name = name.strip().lower().replace(" ", "_")
    old = own.actions.find(int(action) if re.fullmatch(r"\s*[0-9]{1,9}\s*", action) else action)
    if not _NAME.fullmatch(name):
        raise MarionetteError(f"{name!r} is no name for an action; use up to 40 letters and digits, a letter first")
    if name in (FREE, "any") or any(name in (each.name, numbered(each.id)) for each in own.actions if each is not old):
        raise MarionetteError(f"the {body} already has {name!r}; choose another name")
    return replace(own, actions=ActionSet(body, tuple(replace(a, name=name) if a is old else a for a in own.actions)))


def with_body(pack: Pack, body: Body) -> Pack:
    return replace(pack, cast=tuple(body if each.name == body.name else each for each in pack.cast))


def rename_action(pack: Pack, body: str, action: str, name: str) -> None:
    save_pack(with_body(pack, renamed(pack, body, action, name)))
