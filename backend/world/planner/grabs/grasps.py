"""Which grip a grab has, and whether these two bodies allow it."""

from functools import lru_cache

from ....errors import ChoreographyError
from ...body.bodies import Body
from ...body.grips.by_hand import by_arm, by_collar, by_throat, by_waist
from ...body.grips.by_jaws import by_jaws
from ...body.grips.grasp import Grasp
from ...body.grips.seats import astride
from ...body.performers.handling.hands import has_hands, held_by, is_left
from ...body.skeleton import Limb
from ...choreography.grabs import ARM, COLLAR, JAWS, RIDE, THROAT, WAIST, Grab

_BY_HAND = {COLLAR: by_collar, THROAT: by_throat, ARM: by_arm, WAIST: by_waist}
_LEAST_MOUNT = 1.5  # times the mass of its rider


@lru_cache(maxsize=128)
def grasp_of(holder: Body, held: Body, grip: str, side: float, is_disarmed: bool) -> Grasp:
    """`side` is 1 for a holder that comes from the other's left, and -1 from its right."""
    if grip == RIDE:
        return astride(holder, held, side)
    if grip == JAWS:
        return by_jaws(holder, held, side)
    return _BY_HAND[grip](holder, held, free_arms(holder, is_disarmed), side)


def free_arms(body: Body, is_disarmed: bool) -> tuple[Limb, ...]:
    """The left first, so that a grip with one hand leaves the right to strike."""
    skeleton = body.skeleton
    arms = (arm for arm in skeleton.arms if has_hands(skeleton) and not held_by(body, arm, is_disarmed))
    return tuple(sorted(arms, key=lambda arm: not is_left(skeleton, arm)))


def checked_grip(grab: Grab, holder: Body, held: Body, is_disarmed: bool) -> str:
    """The grip that a grab names, or else the usual one. Raises ChoreographyError if the bodies forbid it."""
    where = f"grab on frame {grab.frames[0]}"
    is_handed = has_hands(holder.skeleton)
    grip = grab.grip or (COLLAR if is_handed else JAWS)
    if grip == JAWS and not holder.skeleton.is_long:
        raise ChoreographyError(
            f"{where}: {holder.name} has no jaws to hold with; choose one of: {', '.join(_BY_HAND)}"
        )
    if grip != JAWS and not is_handed:
        raise ChoreographyError(f"{where}: {holder.name} has no hands for the grip {grip!r}; choose {JAWS!r}")
    if grip in _BY_HAND and not free_arms(holder, is_disarmed):
        remedy = "disarm it before then, or give it no weapon or no shield"
        raise ChoreographyError(f"{where}: {holder.name} has no hand free; {remedy}")
    if grip == ARM and not held.skeleton.arms:
        raise ChoreographyError(f"{where}: {held.name} has no arms; choose another grip")
    if grip == RIDE and held.skeleton.volume < _LEAST_MOUNT * holder.skeleton.volume:
        raise ChoreographyError(f"{where}: {held.name} is too small to carry {holder.name}; give it a larger `scale`")
    if grab.to and not grab.is_ride and held.actions.reaction("knock_down") is None:
        raise ChoreographyError(f"{where}: {held.name} has no knock-down to be thrown in; remove the `to`")
    return grip
