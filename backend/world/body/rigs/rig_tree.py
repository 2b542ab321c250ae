"""The bones of someone else's rig, as a tree."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...geometry.arrays import Array


@dataclass(frozen=True, eq=False)
class Rig:
    """At rest, in metres and the state's axes. Parents come before children."""

    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for none
    heads: Array  # (B, 3)
    tails: Array
    fleshy: frozenset[str] | None = None  # the bones that move a mesh, if that is known
    flesh: Mapping[str, Array] = field(default_factory=dict)  # by bone: the middle of the flesh that it moves most

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.names]
        for bone, parent in enumerate(self.parents):
            if parent >= 0:
                children[parent].append(bone)
        return children

    @cached_property
    def size(self) -> float:
        """Metres along its longest side."""
        return float(np.ptp(self.heads, axis=0).max())

    def line(self, bone: int) -> list[int]:
        """From the top down to `bone`."""
        line = []
        while bone >= 0:
            line.append(int(bone))
            bone = self.parents[bone]
        return line[::-1]

    def below(self, top: int, bone: int) -> list[int]:
        """From just under `top` down to `bone`; empty if it does not hang there."""
        line = self.line(bone)
        return line[line.index(top) + 1 :] if top in line else []

    def fork(self, one: int, other: int) -> int:
        return max(set(self.line(one)) & set(self.line(other)), default=-1)

    def subtree(self, top: int) -> list[int]:
        bones = [top]
        for bone in bones:
            bones += self.children[bone]
        return bones

    def with_ancestors(self, bones: Iterable[int]) -> set[int]:
        return {above for bone in bones for above in self.line(bone)}

    def turned(self, turn: Array) -> "Rig":
        flesh = {name: turn @ middle for name, middle in self.flesh.items()}
        return replace(self, heads=self.heads @ turn.T, tails=self.tails @ turn.T, flesh=flesh)

    def with_bone(self, name: str, parent: int, head: Array, tail: Array) -> "Rig":
        heads = np.vstack([self.heads, head])
        tails = np.vstack([self.tails, tail])
        return replace(self, names=(*self.names, name), parents=(*self.parents, parent), heads=heads, tails=tails)

    def only(self, bones: Iterable[int]) -> "Rig":
        """Return the rig with only these bones, in this order. They must include their ancestors."""
        order = list(bones)
        numbers = {-1: -1} | {bone: number for number, bone in enumerate(order)}
        names = tuple(self.names[bone] for bone in order)
        parents = tuple(numbers[self.parents[bone]] for bone in order)
        return replace(self, names=names, parents=parents, heads=self.heads[order], tails=self.tails[order])

    def with_parents(self, parents: Sequence[int]) -> "Rig":
        """The bones are put in order again."""
        moved = replace(self, parents=tuple(parents))
        return moved.only(sorted(range(len(parents)), key=lambda bone: len(moved.line(bone))))


def middles_of(names: Sequence[str], points: Array, owners: Array) -> dict[str, Array]:
    """For `Rig.flesh`. `owners` has the number of the bone that moves each point most."""
    flesh = {names[bone]: points[owners == bone] for bone in np.unique(owners).tolist()}
    return {name: (own.min(0) + own.max(0)) / 2 for name, own in flesh.items()}
