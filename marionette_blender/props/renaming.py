"""A take or a choreography with its props called by other names."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from ...backend.world.choreography.choreography import Choreography
from ...backend.world.take.props import PropKind
from ...backend.world.take.take import Take
from . import prop_list

_Item = TypeVar("_Item")


def names_now(scene: Any, choreography: Choreography) -> tuple[str, ...]:
    """What the scene calls each of its props. One that the scene lacks keeps its name."""
    names = [prop.name for prop in choreography.props]
    entries = prop_list.matching(scene, names)
    return tuple(prop_list.name_of(entry) if entry else name for entry, name in zip(entries, names, strict=True))


def renamed_choreography(choreography: Choreography, names: tuple[str, ...]) -> Choreography:
    new = _by_old_name(choreography, names)
    for place, track in enumerate(choreography.tracks):
        if track.carries:
            choreography = choreography.with_track(place, carries=_renamed(track.carries, "prop", new))
    props = _renamed(choreography.props, "name", new)
    return replace(choreography, props=props, hits=_renamed(choreography.hits, "prop", new))


def renamed_take(take: Take, names: tuple[str, ...]) -> Take:
    new = _by_old_name(take.choreography, names)
    motions = (replace(each, name=new[each.name]) if each.kind == PropKind.BOX else each for each in take.props)
    return replace(
        take,
        choreography=renamed_choreography(take.choreography, names),
        props=tuple(motions),
        contacts=_renamed(take.contacts, "item", new),
        launches=_renamed(take.launches, "prop", new),
    )


def _by_old_name(choreography: Choreography, names: tuple[str, ...]) -> dict[str, str]:
    return {prop.name: name for prop, name in zip(choreography.props, names, strict=True)}


def _renamed(items: tuple[_Item, ...], field: str, new: Mapping[str, str]) -> tuple[_Item, ...]:
    def changed(item: Any) -> Any:
        return replace(item, **{field: new[getattr(item, field)]}) if getattr(item, field) in new else item

    return tuple(map(changed, items))
