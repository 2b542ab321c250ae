"""What one fighter's poses must do on a run of frames. A step of the loop is a run of one.

A constraint's softness says how far it yields to the others, and to the wish to change the pose little.
"""

import math
from typing import NamedTuple

import numpy as np

from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from .vectors import Vec

FIRM = 1e-4  # met to a fraction of a millimetre
LOOSE = 1e-2  # met unless something firm forbids it. A softer constraint also yields to smoothness
FREE = math.inf  # no constraint at all

STRIKING = 0.0  # the firmness of a cone that deals a blow: it stops at any surface
UNYIELDING = math.inf  # that of one which never gives way
INTANGIBLE = -1.0  # that of another fighter's cone which nothing gives way to

FOOT = np.dtype(
    [
        ("turn", float, 4),  # in the world
        ("place", float, 3),
        ("softness", float),  # of both those
        ("clearance", float),  # metres that the sole should stay over the ground, as far as smoothness allows
    ]
)


class Pin(NamedTuple):
    """A joint must be at a place."""

    frame: int
    joint: int
    place: Vec  # in the world or, with a `base`, in that joint's frame
    softness: float
    base: int = ROOT


class Look(NamedTuple):
    """The head must face a point. Only the joints above `base` turn for that."""

    frame: int
    head: int
    target: Vec
    base: int


PIN = np.dtype([("frame", int), ("joint", int), ("place", float, 3), ("softness", float), ("base", int)])
LOOK = np.dtype([("frame", int), ("head", int), ("target", float, 3), ("base", int)])
NO_PINS = np.zeros(0, PIN)
NO_LOOKS = np.zeros(0, LOOK)
NO_WALLS = np.zeros((0, 3, 3))
NO_PAIRS = np.zeros((0, 2), np.int64)


class Constraints(NamedTuple):
    """For F frames of a figure with P joints and S cones."""

    freedom: Array  # (F, P) from 0, for a joint that is held as it is, to 1. The root's is that of the hips' place
    feet: Array  # (F, legs) of FOOT
    pins: Array  # of PIN
    looks: Array  # of LOOK
    centre_heights: Array  # (F,) of the centre of mass, in a flight; otherwise NaN
    ground: bool  # whether the body stays out of it
    walls: Array  # (F, K, 3, 3) triangles to stay out of, or (1, K, 3, 3) if they are the same on all frames
    firmness: Array  # (F, S) a cone stays out of any obstacle that is firmer
    obstacles: Array  # (F, C) the other fighters' cones. A STRIKING cone must touch one of those that are marked
    own_pairs: Array  # (N, 2) its own cones that stay out of each other, with pairs of the same two bones together


def free_feet(*shape: int) -> Array:
    feet = np.zeros(shape, FOOT)
    feet["softness"] = FREE
    return feet


def feet_held_at(prints: Array, softness: Array | float) -> Array:
    """Constraints that hold the feet where these footprints have them."""
    feet = np.zeros(prints.shape, FOOT)
    feet["turn"] = prints["turn"]
    feet["place"] = prints["place"]
    feet["softness"] = softness
    return feet
