"""The kinds of shot, and the ways to set up a camera for each. Every setup is tried from all round the fighters."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

import numpy as np


class Kind(StrEnum):
    WIDE = "wide"
    MEDIUM = "medium"
    SHOULDER = "over_the_shoulder"
    LOW = "low"
    CLOSE = "close"


class Framing(Enum):
    """What a setup holds in its frame."""

    EVERYONE = auto()
    EXCHANGE = auto()  # the exchange's fighters
    SHOULDER = auto()  # the head and shoulders of one of the pair, and beyond them the other
    SINGLE = auto()  # one of the pair
    IMPACT = auto()  # where the decisive blow lands


@dataclass(frozen=True)
class Setup:
    kind: Kind
    framing: Framing
    pitch: float  # degrees by which it looks down
    degrees: float  # the field of view across the picture's shorter side
    fill: float  # the share of the frame's width or height that its subjects take up
    last_resort: float = 0.0  # the cost a second of a setup that is only for cramped places
    featured: int = 0  # which of the pair a single is of, or a shot over the shoulder looks at


SETUPS = (
    Setup(Kind.WIDE, Framing.EVERYONE, pitch=13, degrees=32, fill=0.68),
    Setup(Kind.WIDE, Framing.EVERYONE, pitch=12, degrees=58, fill=0.8, last_resort=0.6),
    Setup(Kind.WIDE, Framing.EVERYONE, pitch=40, degrees=45, fill=0.75, last_resort=0.7),
    Setup(Kind.MEDIUM, Framing.EXCHANGE, pitch=4, degrees=28, fill=0.88),
    Setup(Kind.MEDIUM, Framing.EXCHANGE, pitch=10, degrees=58, fill=0.88, last_resort=0.6),
    Setup(Kind.MEDIUM, Framing.EXCHANGE, pitch=32, degrees=42, fill=0.85, last_resort=0.9),
    Setup(Kind.MEDIUM, Framing.EXCHANGE, pitch=62, degrees=55, fill=0.85, last_resort=2.0),
    Setup(Kind.SHOULDER, Framing.SHOULDER, pitch=7, degrees=32, fill=0.88, featured=0),
    Setup(Kind.SHOULDER, Framing.SHOULDER, pitch=7, degrees=32, fill=0.88, featured=1),
    Setup(Kind.LOW, Framing.EXCHANGE, pitch=-13, degrees=48, fill=0.9),
    Setup(Kind.MEDIUM, Framing.SINGLE, pitch=3, degrees=28, fill=0.78, featured=0),
    Setup(Kind.MEDIUM, Framing.SINGLE, pitch=3, degrees=28, fill=0.78, featured=1),
    Setup(Kind.LOW, Framing.SINGLE, pitch=-17, degrees=48, fill=0.85, featured=0),
    Setup(Kind.LOW, Framing.SINGLE, pitch=-17, degrees=48, fill=0.85, featured=1),
    Setup(Kind.CLOSE, Framing.IMPACT, pitch=2, degrees=28, fill=0.9),
    Setup(Kind.CLOSE, Framing.IMPACT, pitch=-18, degrees=42, fill=0.9, last_resort=0.4),
    Setup(Kind.CLOSE, Framing.IMPACT, pitch=25, degrees=42, fill=0.9, last_resort=0.8),
)

# Where a camera stands, as a yaw from its subject. These are fixed in the world, so no camera swings round as the
# fighters circle. The edit cuts to another instead.
BEARINGS = np.radians(np.arange(0, 360, 15))

# A candidate camera is a setup on a bearing. This has each one's place in SETUPS.
SETUP_OF = np.repeat(np.arange(len(SETUPS)), len(BEARINGS))
