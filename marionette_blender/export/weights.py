"""Skin weights as engines need them: only for bones that deform, and on every vertex."""

from collections.abc import Mapping
from typing import Any

from mathutils.kdtree import KDTree


def keep_groups(twin: Any, bones: Mapping[str, str]) -> bool:
    """Only the vertex groups in `bones` stay, under the names that it gives. Returns whether they weigh anything."""
    for group in [group for group in twin.vertex_groups if group.name not in bones]:
        twin.vertex_groups.remove(group)
    for group in [group for group in twin.vertex_groups if bones[group.name] != group.name]:
        group.name = bones[group.name]
    return any(each.weight for vertex in twin.data.vertices for each in vertex.groups)


def borrow_weights(twin: Any, lender: Any) -> None:
    """Each vertex gets the weights of the lender's nearest. Both meshes are in one space."""
    tree = KDTree(len(lender.data.vertices))
    for vertex in lender.data.vertices:
        tree.insert(vertex.co, vertex.index)
    tree.balance()
    twin.vertex_groups.clear()
    groups = [twin.vertex_groups.new(name=group.name) for group in lender.vertex_groups]
    for index, point in enumerate([vertex.co.copy() for vertex in twin.data.vertices]):
        for each in lender.data.vertices[tree.find(point)[1]].groups:
            groups[each.group].add([index], each.weight, "REPLACE")


def weigh_the_rest(twin: Any, root: str) -> None:
    """Vertices without a weight go with the root. The glTF exporter would add a second top bone for them."""
    if loose := [vertex.index for vertex in twin.data.vertices if not any(each.weight for each in vertex.groups)]:
        (twin.vertex_groups.get(root) or twin.vertex_groups.new(name=root)).add(loose, 1.0, "REPLACE")
