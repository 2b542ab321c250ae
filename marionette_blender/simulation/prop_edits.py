"""What the Props panel does: objects join the list and leave it, and fighters carry them or lose their weapons."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from typing import Any

from ...backend.errors import ChoreographyError
from ...backend.world.body.performers.handling.hands import has_hands
from ...backend.world.choreography.file import parse_choreography
from ..fight import fighters, takes
from ..fight.fight_objects import frame_range
from ..fight.properties.note_settings import CARRY, DISARM
from ..props import enlisting, prop_list, showing
from ..timeline import note_edits, note_tracks
from ..timeline.channels import HIT_WITH, Channels
from ..timeline.keying import body_named, marker_of
from ..timeline.note_keys import Note, read_notes, write_notes

_ANY_BOX = {"at": (0, 0, 0), "size": (1, 1, 1)}  # a carry is checked by its prop's name alone


def add(scene: Any, item: Any, mass: float | None = None) -> str:
    """Make an object a prop, or change the mass of one that is. Returns its name."""
    name = prop_list.name_of(enlisting.add(scene, item, mass, frame_range(scene)[0]))
    if takes.selected_cast(scene):  # the selected take may have had it
        showing.show_take(scene, takes.load(scene), scene.marionette.take["id"])
    return name


def add_all(scene: Any, items: Iterable[Any]) -> None:
    """A child goes with its parent, if that is among them. One that cannot be a prop refuses them all."""
    chosen = set(items)
    tops = [item for item in chosen if not _has_parent_among(item, chosen)]
    new = sorted((item for item in tops if not prop_list.entry_of(scene, item)), key=lambda item: item.name)
    if not new:
        raise ChoreographyError("no object is selected that is not a prop yet; select one first")
    count = len(scene.marionette.props)
    try:
        for item in new:
            add(scene, item)
    except ChoreographyError:
        while len(scene.marionette.props) > count:
            enlisting.drop_entry(scene, scene.marionette.props[-1])
        raise


def selected_name(scene: Any) -> str:
    fight = scene.marionette
    if not 0 <= fight.prop_index < len(fight.props):
        raise ChoreographyError("no prop is selected; select an object, and click + beside the list of props")
    return prop_list.name_of(fight.props[fight.prop_index])


def remove(scene: Any, prop: Any) -> None:
    """Its object stays in the scene. A carry or a hit that uses it refuses this."""
    entry = prop_list.find(scene, prop)
    if uses := list(_uses_of(scene, entry)):
        raise ChoreographyError(f"{prop_list.name_of(entry)!r} is used by {' and '.join(uses)}; delete those first")
    for handle in filter(None, (fighters.objects(each).handle for each in fighters.entries(scene))):
        if handle.marionette.hit_with == prop_list.name_of(entry):
            handle.marionette.property_unset("hit_with")
    enlisting.drop_entry(scene, entry)


def carry(scene: Any, body: str, frames: tuple[int, int], prop: Any, hand: str | None = None) -> None:
    """It replaces the fighter's carry of that prop from the same frame. One that is refused changes nothing."""
    name = prop_list.name_of(prop_list.find(scene, prop))
    own = fighters.find(scene, body)
    if not has_hands(body_named(body).skeleton):
        raise ChoreographyError(f"{own.name} is a {own.body}, which has no hands; choose a fighter that has")
    cast = []
    for entry in fighters.listed(scene):
        carries = [asdict(each) for each in note_tracks.carries_of(scene, entry)]
        if entry == own:
            carries = [each for each in carries if (each["prop"], each["frames"][0]) != (name, frames[0])]
            carries.append({"frames": frames, "prop": name, "hand": hand})
        cast.append({"name": entry.name, "body": entry.body, "carries": carries})
    props = [{"name": prop_list.name_of(each), **_ANY_BOX} for each in prop_list.listed(scene)]
    parse_choreography({"frames": [1, 1], "fighters": cast, "props": props})
    note = Note(CARRY, int(frames[0]), int(frames[1]), prop=name)
    note_edits.add(scene, body, replace(note, hand=hand) if hand else note)


def disarm(scene: Any, body: str, frame: int) -> None:
    """The fighter's weapon leaves its hand on that frame. It replaces any other such key of the fighter's."""
    if not body_named(body).skeleton.weapon_points:
        raise ChoreographyError(f"{body} has no weapon to lose; give it one, or choose another fighter")
    frame = note_edits.checked(scene, body, disarmed=frame).disarmed or 0
    handle = marker_of(scene, body)
    write_notes(handle, (note for note in read_notes(handle) if note.kind != DISARM))
    note_edits.add(scene, body, Note(DISARM, frame, frame))


def _has_parent_among(item: Any, others: set[Any]) -> bool:
    return item.parent is not None and (item.parent in others or _has_parent_among(item.parent, others))


def _uses_of(scene: Any, entry: Any) -> Iterator[str]:
    """Words for each carry and hit that has the prop, those of removed fighters included."""
    for fighter in fighters.entries(scene):
        if handle := fighters.objects(fighter).handle:
            for note in read_notes(handle):
                if note.prop == prop_list.name_of(entry):
                    yield f"{fighter.name}'s carry on frame {note.first}"
            for frame, number in Channels(handle).keys(HIT_WITH).items():
                if round(number) == entry.number:
                    yield f"{fighter.name}'s hit on frame {frame}"
