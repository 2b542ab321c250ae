"""The stretches of a path on which a fighter is in the air."""

from collections.abc import Sequence

from ....backend.world.choreography.choreography import PathKey
from ....backend.world.choreography.paths import pinned_spans


def flights_of(path: Sequence[PathKey]) -> list[tuple[int, int]]:
    """Return each flight's frames, from the key on the ground before its fly keys to the one after them.

    Where the path has no such key, the flight begins or ends on a fly key.
    """
    flights = []
    for span in pinned_spans(path):
        take_off = None
        for place, key in enumerate(span):
            if key.fly and take_off is None:
                take_off = span[max(place - 1, 0)].frame
            if take_off is not None and (not key.fly or key is span[-1]):
                flights.append((take_off, key.frame))
                take_off = None
    return flights
