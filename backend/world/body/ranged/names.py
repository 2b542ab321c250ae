"""The actions that no network has learned: shooting a bow, and throwing or swinging a prop. Keys store their ids."""

from ..actions.action import Action

SHOOT, THROW, OFF_HAND_THROW, SWING = "shoot", "throw", "off_hand_throw", "swing"
IDS = {SHOOT: 100_050, THROW: 100_051, OFF_HAND_THROW: 100_052, SWING: 100_053}
ARROW = "arrow"  # what a contact or an event calls one


def names_action(key: str | int, *names: str) -> bool:
    """Whether a key's action, which is a name or an id, is one of these."""
    return key.strip().lower() in names if isinstance(key, str) else any(key == IDS[name] for name in names)


def is_ranged(action: Action) -> bool:
    """Whether its impact is the moment at which something leaves the hand, and no blow."""
    return IDS[SHOOT] <= action.id <= IDS[OFF_HAND_THROW]
