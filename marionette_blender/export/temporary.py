"""Data that exists, and settings that hold, only while one file is written."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy


class Temporary:
    def __init__(self, changes: ExitStack, names: ExitStack) -> None:
        self._changes, self._names = changes, names
        self.made: dict[Any, str] = {}  # with the name that each is to have

    def own(self, block: Any, name: str = "") -> Any:
        self.made[block] = name
        return block

    def change(self, owner: Any, name: str, value: Any) -> None:
        self._changes.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)

    def take_names(self) -> None:
        """Blender's exporters write each datablock's own name, so the originals lend theirs."""
        among = {"OBJECT": bpy.data.objects, "MESH": bpy.data.meshes, "SCENE": bpy.data.scenes}
        among |= {"ARMATURE": bpy.data.armatures, "CAMERA": bpy.data.cameras, "LIGHT": bpy.data.lights}
        for number, (block, name) in enumerate(self.made.items()):
            holder = among[block.id_type].get((name, None)) if name else None
            if holder and holder not in self.made:
                self._names.callback(setattr, holder, "name", name)
                holder.name = f"Marionette Held {number}"
            block.name = name or block.name


@contextmanager
def temporary() -> Iterator[Temporary]:
    with ExitStack() as names:
        changes = ExitStack()
        kept = Temporary(changes, names)
        try:
            with changes:
                yield kept
        finally:
            bpy.data.batch_remove(list(kept.made))


def change_settings(undo: ExitStack, owner: Any, **values: Any) -> None:
    """Change settings until `undo` closes.

    They are set in order, and back in the same order: an image format needs its media type to be set first.
    """
    names = [name for name in values if hasattr(owner, name)]
    for name in reversed(names):
        old = getattr(owner, name)
        undo.callback(setattr, owner, name, old[:] if isinstance(old, bpy.types.bpy_prop_array) else old)
    for name in names:
        setattr(owner, name, values[name])
