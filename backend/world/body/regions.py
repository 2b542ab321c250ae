"""The regions of a body that answer a wound each in its own way."""

from enum import Enum, auto

from .neck import neck_of
from .skeleton import Skeleton

_GUT_TOP = 0.7  # of an upright body's height


class Region(Enum):
    LEG = auto()
    GUT = auto()
    HEAD = auto()
    OTHER = auto()


def region_of(skeleton: Skeleton, joint: int) -> Region:
    """The region of a joint. The neck counts as the head, and only an upright body has a gut to fold over."""
    if any(skeleton.ancestry[joint, leg.upper] for leg in skeleton.legs):
        return Region.LEG
    if skeleton.ancestry[joint, neck_of(skeleton).neck_and_head].any() and joint in skeleton.torso:
        return Region.HEAD
    is_low = skeleton.rest[joint, 1] < _GUT_TOP * skeleton.height
    return Region.GUT if is_low and joint in skeleton.torso and not skeleton.is_long else Region.OTHER
