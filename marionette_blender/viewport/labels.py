"""Text in the viewport."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import blf

_POINTS, _LINE_PIXELS, _CHARACTER_PIXELS = 11, 13, 6.2


Labels = Iterable[tuple[Sequence[float], str]]  # words at pixels


def without_overlaps(context: Any, labels: Labels) -> Labels:
    """Leave out the labels that are off screen or would cover an earlier one. Give the most important first."""
    scale = context.preferences.system.ui_scale
    kept = []
    taken: dict[int, list[tuple[float, float, float]]] = defaultdict(list)  # by line of the screen
    for (x, y), words in labels:
        end = x + len(words) * _CHARACTER_PIXELS * scale
        line = y / (_LINE_PIXELS * scale)
        near = (box for row in range(int(line) - 1, int(line) + 2) for box in taken[row])
        visible = end > 0 and x < context.region.width and 0 < y < context.region.height
        if visible and not any(abs(line - other) < 1 and x < right and left < end for left, right, other in near):
            taken[int(line)].append((x, end, line))
            kept.append(((x, y), words))
    return kept


def write(context: Any, labels: Labels) -> None:
    blf.size(0, _POINTS * context.preferences.system.ui_scale)
    blf.color(0, 1.0, 1.0, 1.0, 1.0)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 0, 0.0, 0.0, 0.0, 1.0)
    blf.shadow_offset(0, 1, -1)
    for (x, y), words in labels:
        blf.position(0, x, y, 0)
        blf.draw(0, words)
    blf.disable(0, blf.SHADOW)
