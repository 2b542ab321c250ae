# mypy: disable-error-code="valid-type"
"""Takes, and what holds for a range of frames."""

from collections.abc import Collection
from itertools import count
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty, StringProperty

from . import fields, menus


def free_take_name(wanted: str, taken: Collection[str]) -> str:
    """`wanted` if it is free, or else with a number after it. Without a name, a take is Take 1, Take 2 and so on."""
    named = bool(wanted.strip())
    if named and wanted not in taken:
        return wanted
    numbered = (f"{wanted} {number}" for number in count(2)) if named else (f"Take {number}" for number in count(1))
    return next(name for name in numbered if name not in taken)


def _on_take_name(slot: Any, context: Any) -> None:
    """Splices and scripts find a take by its name, and an empty name means the selected take."""
    others = {each.name for each in slot.id_data.marionette.takes if each != slot}
    if (free := free_take_name(slot.name, others)) != slot.name:
        slot.name = free


class TakeSlot(bpy.types.PropertyGroup):
    """A named take. Simulating replaces the data of the one that is selected."""

    name: StringProperty(
        name="Name", description="If another take has it, a number is added", update=_on_take_name, options=set()
    )
    holder: PointerProperty(type=bpy.types.Text)
    ghost: BoolProperty(name="Ghost", description="Show this take as a ghost beside the selected one", options=set())


class RangeSettings:
    """Mixed into what holds for some frames, and one fighter or all."""

    first: fields.frame("First")
    last: fields.frame("Last")
    body: EnumProperty(name="Fighter", description="Whom it holds for", items=menus.range_items, options=set())


class LockSettings(RangeSettings, bpy.types.PropertyGroup):
    """Its name is that of the take it was made from. It keeps that take's data even if the take changes or goes."""

    holder: PointerProperty(type=bpy.types.Text)


class RerollSettings(RangeSettings, bpy.types.PropertyGroup):
    seed: IntProperty(name="Seed", description="Of the free choices on these frames", soft_min=0, options=set())
