"""Keys for one fighter holding, throwing or riding another. Places are in Blender's world."""

from dataclasses import dataclass

COLLAR, THROAT, ARM, WAIST, JAWS, RIDE = GRIPS = ("collar", "throat", "arm", "waist", "jaws", "ride")
SHOVE, HIP_THROW, TACKLE, TOSS = THROWS = ("shove", "hip_throw", "tackle", "toss")


@dataclass(frozen=True)
class Grab:
    """With the grip RIDE, `by` is the rider, and `to` is where it comes down."""

    frames: tuple[int, int]  # on which it seizes, and on which it lets go
    by: str
    on: str
    grip: str | None = None  # one of GRIPS. Default: the collar for a holder with hands, and otherwise its jaws
    to: tuple[float, ...] | None = None  # where the thrown one's hips come down: (x, y), or (x, y, z) to pick a floor
    throw: str | None = None  # one of THROWS. Default: by the grip, and by the side on which `to` lies

    @property
    def is_ride(self) -> bool:
        return self.grip == RIDE

    @property
    def carried(self) -> str:
        """The one of the two that goes where the other takes it."""
        return self.by if self.is_ride else self.on

    @property
    def carrier(self) -> str:
        return self.on if self.is_ride else self.by
