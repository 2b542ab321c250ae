"""What happens when a property changes. That work needs the properties, so `registration` connects it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


def _nothing(*_: Any) -> None:
    pass


@dataclass
class _Callbacks:
    terrain: Callable[[Any, Any], None] = _nothing
    take: Callable[[Any], None] = _nothing
    auto: Callable[[], None] = _nothing
    name: Callable[[Any], None] = _nothing


callbacks = _Callbacks()
