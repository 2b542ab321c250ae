"""Crowds: many extras, who are directed as one. Places are in Blender's world, in metres."""

from dataclasses import asdict, dataclass
from typing import Any

from ..body.performers.outfit import NO_OUTFIT, Outfit
from .story import MannerKey

MAX_CAST = 500  # named fighters and extras together
MAX_CROWDS = MAX_OUTFITS = 16
MAX_AVOIDED = 64  # for one crowd


@dataclass(frozen=True)
class Avoided:
    """A circle that extras keep out of, on every floor."""

    at: tuple[float, ...]
    radius: float


@dataclass(frozen=True)
class Leaver:
    """An extra that has become a named fighter. It is never shown, and the others meet it up to this frame."""

    number: int  # from 1, as in its name
    frame: int


@dataclass(frozen=True)
class Crowd:
    name: str
    body: str
    count: int
    area: tuple[tuple[float, ...], ...]  # two opposite corners: (x, y), or (x, y, z) to pick a floor
    id: int = 0  # its extras' traits follow this, and so survive a change of name or order
    team: str | None = None  # default: one of its own
    scale: float = 1.0
    avoid: tuple[Avoided, ...] = ()
    manners: tuple[MannerKey, ...] = ()
    outfits: tuple[Outfit, ...] = (NO_OUTFIT,)  # the extras take these in turn
    leavers: tuple[Leaver, ...] = ()

    @property
    def shown(self) -> list[int]:
        """The numbers of those who are still extras."""
        gone = {each.number for each in self.leavers}
        return [number for number in range(1, self.count + 1) if number not in gone]

    def name_of(self, number: int) -> str:
        return f"{self.name} {number}"

    def outfit_of(self, number: int) -> Outfit:
        return self.outfits[(number - 1) % len(self.outfits)]

    def to_json(self) -> dict[str, Any]:
        """Without the fields that are at their defaults."""
        data: dict[str, Any] = {"name": self.name, "id": self.id, "body": self.body, "count": self.count}
        data["area"] = [list(corner) for corner in self.area]
        optional = {
            "team": self.team,
            "scale": None if self.scale == 1 else self.scale,
            "avoid": [{"at": list(each.at), "radius": each.radius} for each in self.avoid],
            "manners": [_given(asdict(key)) for key in self.manners],
            "leavers": [asdict(each) for each in self.leavers],
        }
        data |= {name: value for name, value in optional.items() if value}
        if len(self.outfits) == 1:
            return data | self.outfits[0].to_json()
        return data | {"outfits": [outfit.to_json() for outfit in self.outfits]}


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
