"""Which hidden objects stay out of an export."""

from collections.abc import Sequence
from typing import Any

from .attachments import skinned_to

_SURFACES = ("MESH", "CURVE", "SURFACE", "FONT", "META")


def left_out(items: Sequence[Any], rig: Any = None) -> set[Any]:
    """Of a character's objects, or without a `rig` of the terrain's: those hidden in renders or in the viewport.

    If that would leave no skin or no ground, it was only hidden to work on, and the stricter tests give way.
    """
    surfaces = [item for item in items if item.type in _SURFACES or item.instance_collection]
    essential = {item for item in surfaces if rig is None or rig in skinned_to(item)}
    unrendered = {item for item in surfaces if _is_unrendered(item)}
    hidden = unrendered | {item for item in surfaces if not item.visible_get()}
    if not essential or essential - hidden:
        return hidden
    if essential - unrendered:
        return unrendered
    return unrendered - essential


def _is_unrendered(item: Any) -> bool:
    return item.hide_render or all(collection.hide_render for collection in item.users_collection)
