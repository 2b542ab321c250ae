"""Sizes of one body's two networks. Its file in a pack states its own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NetworkSize:
    layers: int
    width: int
    heads: int
    window: int  # steps that each layer looks back over
    knots_per_second: int

    def __post_init__(self) -> None:
        if (
            not all(isinstance(each, int) and 0 < each <= 4096 for each in vars(self).values())
            or self.width % self.heads
        ):
            raise ValueError("a network's sizes do not fit together")


@dataclass(frozen=True)
class BodyConfig:
    action: NetworkSize = NetworkSize(2, 96, 4, 8, 20)
    pose: NetworkSize = NetworkSize(2, 160, 4, 8, 30)
