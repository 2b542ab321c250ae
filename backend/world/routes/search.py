"""A* over the spots of a region.

The loop compiles `cheapest_way`. The planner also runs in Blender, and calls it as it is. So it calls no helper.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from ..geometry.arrays import Array

_GREED = 1.03  # times the least that the rest of a way can cost. Over 1, it spares trying many ways of one length
_DIAGONAL = math.sqrt(2) - 1  # that a diagonal move adds to a straight one
_WRONG_FLOOR = 2.0  # times the difference in height, for how near a spot is to a goal that cannot be reached


class Graph(NamedTuple):
    """N spots on a grid of cells. Those of neighbouring cells are joined if their heights are within a step."""

    firsts: Array  # (W, H) each cell's first spot
    counts: Array  # (W, H)
    cells: Array  # (N, 2)
    heights: Array  # metres
    costs: Array  # of walking a metre there
    jump_firsts: Array  # (N + 1,) where each spot's landings begin
    jump_landings: Array  # spots


class Query(NamedTuple):
    start: int  # a spot
    goal: int  # a spot, or -1 if there is none at the place below
    across: float  # the goal's cell
    along: float
    height: float
    cell: float  # metres
    step: float
    jump_cost: float  # metres; infinite to stay on foot


def cheapest_way(graph: Graph, query: Query) -> tuple[Array, int, float]:
    """Each reached spot's predecessor, the goal or else the nearest spot to it, and the most that a tried way cost."""
    firsts, counts, cells, heights, costs, jump_firsts, jump_landings = graph
    width, depth = counts.shape
    spent = np.full(len(heights), math.inf)
    is_settled = np.zeros(len(heights), np.bool_)
    before = np.full(len(heights), -1)
    spent[query.start] = 0.0
    queue = [(0.0, query.start)]
    nearest, least_miss, dearest = query.start, math.inf, 0.0
    while queue:
        estimate, spot = heapq.heappop(queue)
        if is_settled[spot]:
            continue
        is_settled[spot] = True
        dearest = max(dearest, estimate)
        if spot == query.goal:
            return before, spot, dearest

        across, along = int(cells[spot, 0]), int(cells[spot, 1])
        height = heights[spot]
        miss = query.cell * math.sqrt((across - query.across) ** 2 + (along - query.along) ** 2)
        miss += _WRONG_FLOOR * abs(height - query.height)
        if miss < least_miss:
            nearest, least_miss = spot, miss

        jumps = jump_landings[jump_firsts[spot] : jump_firsts[spot + 1]]
        moves = [(int(landing), query.jump_cost) for landing in jumps]
        for x in range(max(across - 1, 0), min(across + 2, width)):
            for z in range(max(along - 1, 0), min(along + 2, depth)):
                for other in range(firsts[x, z], firsts[x, z] + counts[x, z]):
                    if not is_settled[other] and abs(heights[other] - height) <= query.step:
                        moves.append((int(other), 0.0))
        for other, extra in moves:
            x, z = int(cells[other, 0]), int(cells[other, 1])
            metres = query.cell * math.sqrt((x - across) ** 2 + (z - along) ** 2)
            total = spent[spot] + extra + metres * costs[other]
            if total < spent[other]:
                spent[other] = total
                before[other] = spot
                wide, deep = abs(x - query.across), abs(z - query.along)
                rest = query.cell * (max(wide, deep) + _DIAGONAL * min(wide, deep))
                heapq.heappush(queue, (total + _GREED * rest, other))
    return before, nearest, dearest
