"""Copies a property group to plain values, which a custom property can hold, and back."""

from collections.abc import Collection
from typing import Any

import bpy


def values_of(group: Any, skipped: Collection[str] = ()) -> dict[str, Any]:
    """`skipped` names the properties to leave out, at any depth."""
    found: dict[str, Any] = {}
    for name, kind in group.bl_rna.properties.items():
        if name == "rna_type" or name in skipped or (value := getattr(group, name)) is None:
            continue
        if kind.type == "COLLECTION":
            found[name] = {str(number): values_of(item, skipped) for number, item in enumerate(value)}
        elif isinstance(value, bpy.types.PropertyGroup):
            found[name] = values_of(value, skipped)
        else:
            found[name] = value
    return found


def fill(group: Any, values: Any) -> None:
    for name, kind in group.bl_rna.properties.items():
        value = values.get(name)
        if value is None or (kind.type == "ENUM" and not value):  # a menu reads as empty if its item is gone
            continue
        if kind.type == "COLLECTION":
            for number in range(len(value)):
                fill(getattr(group, name).add(), value[str(number)])
        elif isinstance(getattr(group, name), bpy.types.PropertyGroup):
            fill(getattr(group, name), value)
        elif getattr(group, name) != value:
            setattr(group, name, value)
