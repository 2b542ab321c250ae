"""A take's contacts in the animator's terms: names, scene frames and Blender's world."""

from dataclasses import dataclass

from ..geometry import axes
from ..take.take import Take


@dataclass(frozen=True)
class ContactResult:
    frame: float  # it falls between frames
    by: str
    on: str
    part: str  # the struck fighter's joint
    point: tuple[float, ...]  # metres
    normal: tuple[float, ...]  # out of the struck surface
    speed: float  # metres a second
    outcome: str


def contacts_of(take: Take) -> list[ContactResult]:
    """In order of time. The steps reach a little beyond the frames, and what happens there is left out."""
    found = []
    for contact in sorted(take.contacts, key=lambda contact: contact.step):
        frame = round(take.choreography.frame_at(contact.step), 3)
        if take.frames[0] <= frame <= take.frames[-1]:
            point, normal = map(tuple, axes.to_blender([contact.point, contact.normal]).round(4).tolist())
            names = take.names[contact.by], take.names[contact.on], contact.part
            found.append(ContactResult(frame, *names, point, normal, round(contact.speed, 3), contact.outcome))
    return found
