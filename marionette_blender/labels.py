"""Text in the viewport."""

from collections.abc import Iterable, Sequence
from typing import Any

import blf

_POINTS, _LINE_PIXELS, _CHARACTER_PIXELS = 11, 13, 6.2


def write(context: Any, labels: Iterable[tuple[Sequence[float], str]]) -> None:
    """Words at pixels, the most important first. One that would cover an earlier one is left out."""
    scale = context.preferences.system.ui_scale
    blf.size(0, _POINTS * scale)
    blf.color(0, 1.0, 1.0, 1.0, 1.0)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 0, 0.0, 0.0, 0.0, 1.0)
    blf.shadow_offset(0, 1, -1)
    taken: list[tuple[float, float, float]] = []
    for (x, y), words in labels:
        end, line = x + len(words) * _CHARACTER_PIXELS * scale, _LINE_PIXELS * scale
        if not any(abs(y - other) < line and x < right and left < end for left, right, other in taken):
            taken.append((x, end, y))
            blf.position(0, x, y, 0)
            blf.draw(0, words)
    blf.disable(0, blf.SHADOW)
