# mypy: disable-error-code="valid-type"
"""A prop in the list."""

from typing import Any

import bpy
from bpy.props import FloatProperty, IntProperty, PointerProperty, StringProperty

from ....backend.world.choreography.props import PROP_MASSES
from ...props import enlisting, prop_list, showing


def _can_replace(entry: Any, candidate: Any) -> bool:
    return enlisting.can_be_prop(candidate) and prop_list.entry_of(entry.id_data, candidate) is None


def _on_item(entry: Any, context: Any) -> None:
    if entry.carrier and entry.item:
        showing.attach_objects(entry.id_data)
    else:
        showing.stop_showing(entry)


class PropSettings(bpy.types.PropertyGroup):
    item: PointerProperty(
        name="Object",
        description="With its children. Pick another to put that in its place, with the same carries and hits",
        type=bpy.types.Object,
        poll=_can_replace,
        update=_on_item,
    )
    mass: FloatProperty(
        name="Mass (kg)",
        description="At 0 it is that of a piece of furniture of its size",
        min=0,
        max=PROP_MASSES[1],
        soft_max=100,
        options=set(),
    )
    number: IntProperty(description="What keys store to refer to it", options={"HIDDEN"})
    known_as: StringProperty(description="The names that takes may have for it, one a line", options={"HIDDEN"})
    carrier: PointerProperty(description="The empty that has the take's keys", type=bpy.types.Object)
