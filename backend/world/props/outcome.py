"""What playing the props and the arrows has shown."""

from dataclasses import dataclass, field, replace

from ..take.props import Launch, PropMotion
from ..take.take import Contact
from .touching import Touched


@dataclass
class Outcome:
    first_frame: int
    launches: list[Launch]
    contacts: list[Contact]
    props: list[PropMotion] = field(default_factory=list)

    def note_touch(self, contact: Contact, touched: Touched) -> None:
        """Move a contact to where the prop or the arrow is seen to touch."""
        point, normal = tuple(touched.point.tolist()), tuple(touched.normal.tolist())
        self.contacts[self.contacts.index(contact)] = replace(contact, point=point, normal=normal)

    def note_flight(self, launch: Launch, track: int, arrival: int | None) -> None:
        """Say which of the props a launch has sent off, and on which row that first meets anything."""
        arrives = None if arrival is None else self.first_frame + arrival
        self.launches[self.launches.index(launch)] = replace(launch, track=track, arrives=arrives)
