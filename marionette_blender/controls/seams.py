"""Leads new values into the curves that are kept before and after them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...backend.world.geometry.arrays import Array
from ...backend.world.geometry.rotations import smoothstep
from . import key_writing
from .stage import Channel
from .tracks import QUATERNION, Track

_TURN = 2 * np.pi


@dataclass(frozen=True)
class Seams:
    """The frames that are worked on. The first or the last may be one that is kept, and only leads into the others."""

    frames: Array
    curves: dict[Channel, Any]  # the F-curves that are there already
    keeps_before: bool
    keeps_after: bool
    blend: int  # frames inside a kept end, over which the new motion eases out of the old

    @property
    def is_kept(self) -> Array:
        flags = np.zeros(len(self.frames), bool)
        flags[0] |= self.keeps_before
        flags[-1] |= self.keeps_after
        return flags

    @property
    def is_eased(self) -> Array:
        """The frames (F,) that do not play the take alone."""
        return sum(self._weights().values(), np.zeros(len(self.frames))) > 0

    def joined(self, track: Track) -> Track:
        """Return the track with the old values on the kept frames, and its rotations written as the old ones are."""
        if not all(channel in self.curves for channel in track.channels):
            return track
        values = track.values
        rotation = slice(track.location_count, None)
        for row in self._weights():
            if row == 0 or not self.keeps_before:
                factor, shift = _rewriting(track, values[row, rotation], self._old(track, row)[rotation])
                values[:, rotation] = factor * values[:, rotation] + shift
        changes = np.zeros_like(values)
        for row, weights in self._weights().items():
            old = self._old(track, row)
            factor, shift = _rewriting(track, old[rotation], values[row, rotation])
            old[rotation] = factor * old[rotation] + shift
            changes += weights[:, None] * (old - values[row])
        return track.with_values(values + changes)

    def later_rewritings(self, track: Track) -> dict[Channel, tuple[float, float]]:
        """Return the factor and the shift that make each kept curve after the track go on from it without a flip.

        They change how a rotation is written, and not the rotation.
        """
        if not (self.keeps_after and all(channel in self.curves for channel in track.channels)):
            return {}
        rotation = slice(track.location_count, None)
        factor, shifts = _rewriting(track, self._old(track, -1)[rotation], track.values[-1, rotation])
        return {channel: (factor, shift) for channel, shift in zip(track.channels[rotation], shifts, strict=True)}

    def _weights(self) -> dict[int, Array]:
        """Return how much (F,) of the difference at each kept end is on each frame, by that end's row."""
        count = len(self.frames)
        reach = min(self.blend + 1, max(count // 2, 1))
        fading = 1 - smoothstep(np.arange(count) / reach)
        ends = ((0, fading, self.keeps_before), (-1, fading[::-1], self.keeps_after))
        return {row: weights for row, weights, is_kept in ends if is_kept}

    def _old(self, track: Track, row: int) -> Array:
        return np.array([key_writing.value_on(self.curves[each], self.frames[row]) for each in track.channels])


def _rewriting(track: Track, rotation: Array, like: Array) -> tuple[float, Array]:
    """Return the factor and the shifts that write the same rotation with the numbers nearest to `like`."""
    if track.mode == QUATERNION:
        return (-1.0 if rotation @ like < 0 else 1.0), np.zeros(len(rotation))
    return 1.0, _TURN * np.round((like - rotation) / _TURN)
