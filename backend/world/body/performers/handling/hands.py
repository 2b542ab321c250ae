"""Which hands a fighter has for props."""

from ...bodies import Body
from ...skeleton import Limb, Skeleton
from ..shields import can_carry
from ..weapons import weapon_arm


def has_hands(skeleton: Skeleton) -> bool:
    """Whether it stands upright, and has two arms that end in fists."""
    return can_carry(skeleton) and all(len(skeleton.children[arm.end]) for arm in skeleton.arms)


def is_left(skeleton: Skeleton, arm: Limb) -> bool:
    return bool(skeleton.rest[arm.end, 0] > 0)


def arm_on(skeleton: Skeleton, left: bool) -> Limb:
    return next(arm for arm in skeleton.arms if is_left(skeleton, arm) == left)


def usual_arm(skeleton: Skeleton) -> Limb:
    """The arm that takes a prop unless a key names one: the right, if no weapon is in it."""
    has_weapon_in_right = bool(skeleton.weapon_points) and not is_left(skeleton, weapon_arm(skeleton))
    return arm_on(skeleton, left=has_weapon_in_right and skeleton.shield_joint is None)


def fist_of(skeleton: Skeleton, arm: Limb) -> int:
    """The joint in the middle of that arm's closed hand."""
    return int(skeleton.children[arm.end][0])


def held_by(body: Body, arm: Limb, is_disarmed: bool) -> str | None:
    """What keeps an arm from taking a prop, in words, or None if it is free."""
    skeleton = body.skeleton
    if arm.middle == skeleton.shield_joint:
        return "its shield"
    if skeleton.weapon_points and not is_disarmed and (body.two_handed or arm == weapon_arm(skeleton)):
        return "its weapon"
    return None
