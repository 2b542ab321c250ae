"""Finds the datablocks that a scene is made of."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import bpy


def used_by(scene: Any) -> Iterator[Any]:
    """The scene and every datablock that it leads to, such as materials, node trees and its world."""
    uses = defaultdict(list)
    for block, users in bpy.data.user_map().items():
        for user in users:
            uses[user].append(block)
    found, waiting = {scene}, [scene]
    while waiting:
        block = waiting.pop()
        embedded = getattr(block, "node_tree", None)
        for other in filter(None, (embedded, *uses[block])):
            if other not in found and not isinstance(other, bpy.types.Scene):
                found.add(other)
                waiting.append(other)
        yield block
