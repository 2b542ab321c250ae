"""Gives one of an imported pack's actions a role, and measures it in that role."""

from dataclasses import replace

from ..errors import MarionetteError, suggest
from ..loading import load_dynamics
from ..pack import Pack
from ..renaming import with_body
from ..world.body.actions.action import ROLES
from ..world.body.actions.action_set import ActionSet
from ..world.body.bodies import Body
from .tokens import in_role, performed


def with_role(pack: Pack, body: int, key: str | int, role: str, seconds: float | None) -> Body:
    """The body with one action given a role, and measured in it."""
    own = pack.cast[body]
    if role not in ROLES:
        raise MarionetteError(f"no role {role!r}; {suggest(role, ROLES)}")
    action = in_role(own.actions.find(key), role, seconds)
    actions = tuple(action if each.id == action.id else each for each in own.actions)
    if not any(each.role == "idle" for each in actions):
        raise MarionetteError(f"the {own.name} needs an idle action; give that role to another one first")
    changed = with_body(pack, replace(own, actions=ActionSet(own.name, actions)))
    return performed(load_dynamics(changed, "cpu"), body, [action.id])
