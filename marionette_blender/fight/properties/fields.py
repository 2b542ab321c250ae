"""Kinds of property that several groups have. None of them can be keyed."""

from typing import Any

from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty


def frame(name: str, default: int = 1, **more: Any) -> Any:
    words = f"The range's {name.lower()} frame"
    return IntProperty(
        name=name, description=words, default=default, min=-1_048_574, max=1_048_574, options=set(), **more
    )


def rule(name: str, description: str) -> Any:
    return BoolProperty(name=name, description=description, default=True, options=set())


def switch(name: str, description: str) -> Any:
    return BoolProperty(name=name, description=description, options=set())


def text(name: str, description: str = "", **options: Any) -> Any:
    return StringProperty(name=name, description=description, options=set(), **options)


def share(name: str, description: str) -> Any:
    return FloatProperty(name=name, description=description, default=1.0, min=0, max=1, subtype="FACTOR", options=set())
