"""What a choreography says of a fighter's own rig, weapon and clips.

Only Blender reads their files. What it found travels beside each file's name, as text that `packed` has made.
"""

from dataclasses import asdict, dataclass, field
from typing import Any

from ..actions.action import Action
from ..actions.playing import Playing

# The least ids of the punches and kicks, and of clips. Both are far above the ids of a body's other actions.
FIRST_MOVE, FIRST_CLIP = 100_000, 100_100
MAX_CLIPS = 10_000
LONGEST_NAME = 48  # characters, of a clip
ANY_PART = "any"  # in place of an attack's part: the weapon, or else whatever is quickest
WEAPON_LENGTHS = (0.05, 20.0)  # metres
SHIELD_SIZES = (0.05, 20.0)  # metres


@dataclass(frozen=True)
class Weapon:
    length: float | None = None  # metres from end to end
    file: str | None = None
    object: str | None = None  # in that file
    two_handed: bool | None = None  # default: if it is nearly as long as the fighter is tall
    fitted: str | None = field(default=None, repr=False)
    kind: str | None = None  # one of WEAPON_KINDS. Default: by its shape


UNARMED = Weapon(length=0.0)


@dataclass(frozen=True)
class Shield:
    """Without a file it is a generated one."""

    file: str | None = None
    object: str | None = None  # in that file
    fitted: str | None = field(default=None, repr=False)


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
    role: str | None = None  # with one, a free fighter chooses the clip


@dataclass(frozen=True)
class Outfit:
    rig: str | None = None
    fitted_rig: str | None = field(default=None, repr=False)
    weapon: Weapon | None = None  # default: the body's own
    clips: tuple[Clip, ...] = ()
    shield: Shield | None = None
    only_clips: bool = False  # a free fighter chooses no learned action of a role that one of its clips has
    all_clips: bool | str = False  # a file, or True for the rig's, whose Blender actions are still to be added as clips

    @property
    def files(self) -> list[str]:
        held = [each.file for each in (self.weapon, self.shield) if each]
        library = self.all_clips if isinstance(self.all_clips, str) else None
        return [file for file in (self.rig, *held, library, *(clip.file for clip in self.clips)) if file]

    def to_json(self) -> dict[str, Any]:
        """The fields of a fighter in a choreography's file."""
        data = _given(vars(self) | {"clips": [_given(asdict(clip)) for clip in self.clips] or None})
        if self.weapon:
            data["weapon"] = None if self.weapon == UNARMED else _given(asdict(self.weapon))
        if self.shield:
            data["shield"] = _given(asdict(self.shield)) or True
        for name in ("only_clips", "all_clips"):
            if not data[name]:
                del data[name]
        return data


NO_OUTFIT = Outfit()


def is_clip(action: Action) -> bool:
    """Whether it is played back as it is, and not by the networks. Punches are, for a body that has learned none."""
    return action.id >= FIRST_MOVE and not action.performances


def plays_clip(now: Playing) -> bool:
    return sum(share for each, share in now.layers if is_clip(each.action)) > 0.5


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
