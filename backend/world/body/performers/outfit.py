"""What a choreography says of a fighter's own rig, weapon and clips.

Only Blender reads their files. What it found travels beside each file's name, as text that `packed` has made.
"""

from dataclasses import asdict, dataclass, field
from typing import Any

from ..actions import Action, Playing

# The least ids of the actions that no network knows, far above any body's own: unarmed strikes, and clips.
FIRST_MOVE, FIRST_CLIP = 100_000, 100_100
MAX_CLIPS = 10_000
ANY_PART = "any"  # in place of an attack's part: the weapon, or else whatever is quickest
WEAPON_LENGTHS = (0.05, 20.0)  # metres


@dataclass(frozen=True)
class Weapon:
    length: float | None = None  # metres from end to end
    file: str | None = None
    object: str | None = None  # in that file
    two_handed: bool | None = None  # default: if it is nearly as long as the fighter is tall
    fitted: str | None = field(default=None, repr=False)


UNARMED = Weapon(length=0.0)


@dataclass(frozen=True)
class Clip:
    """A Blender action as a move."""

    name: str
    id: int
    file: str | None = None  # default: the rig's
    action: str | None = None  # default: the clip's name
    impact: float | None = None  # a frame of the Blender action
    part: str | None = None
    loop: bool | None = None
    motion: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Outfit:
    rig: str | None = None
    fitted_rig: str | None = field(default=None, repr=False)
    weapon: Weapon | None = None  # default: the body's own
    clips: tuple[Clip, ...] = ()

    @property
    def files(self) -> list[str]:
        named = self.rig, self.weapon.file if self.weapon else None, *(clip.file for clip in self.clips)
        return [file for file in named if file]

    def to_json(self) -> dict[str, Any]:
        """The fields of a fighter in a choreography's file."""
        data = _given(vars(self) | {"clips": [_given(asdict(clip)) for clip in self.clips] or None})
        if self.weapon:
            data["weapon"] = None if self.weapon == UNARMED else _given(asdict(self.weapon))
        return data


NO_OUTFIT = Outfit()


def is_clip(action: Action) -> bool:
    """Whether it is played back as it is, and not by the networks."""
    return action.id >= FIRST_MOVE


def plays_clip(now: Playing) -> bool:
    return sum(share for each, share in now.layers if is_clip(each.action)) > 0.5


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
